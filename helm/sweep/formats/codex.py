"""Codex's rollouts: bare items, envelopes, and paginated envelopes.

Talk is written twice, as an event and as an item for the model. Only the event shows that a person sent it, so items
count as talk only while a file has had no such event. A fork copies its parent under new times, so an entry is known
by its turn, or else its first ancestor, and by the talk that led up to it there.
"""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from helm.memory.words import TOOL_TRAFFIC, Command, Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority, id_of
from helm.sweep.formats.reader import (
    Entry,
    Record,
    RecordReader,
    Unreadable,
    arguments_text,
    blocks,
    label,
    moment,
    text_of,
)
from helm.sweep.formats.wrappers import inside, peel

ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
WRAPPERS = (
    *("environment_context", "user_instructions", "INSTRUCTIONS", "skill", "turn_aborted", "subagent_notification"),
    *("goal_context", "codex_internal_context", "recommended_plugins", "hook_prompt", "user_action", "heartbeat"),
)
HARNESS_OPENINGS = ("# AGENTS.md instructions", "# AGENTS.md\n", "PLEASE IMPLEMENT THIS PLAN:")
EDITOR_OPENINGS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
REQUEST = "## My request for Codex:"
SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell_call")
CWD = re.compile(r"\s*<environment_context>.*?(?:<cwd>|Current working directory: )([^<\r\n]+)", re.DOTALL)
UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
COPYING = 2  # seconds in which a fork is taken to write its copy, where no turn id says so
OPEN_CALLS = 50


class Codex(RecordReader):
    NAME = "codex"

    thread: str | None = None
    folder: str | None = None
    author: Authority = Authority.OPERATOR  # of the prompts
    began: float | None = None
    root: str | None = None  # the first ancestor, or this thread
    root_author: Authority = Authority.OPERATOR
    copying: bool = False  # still within the copy of an ancestor
    first_own: int = 0  # the ordinal at which a subagent's copy ends
    stream: Literal["events", "items"] | None = None
    held: tuple[Record, int | None] | None = None  # a prompt's item, until it is seen whether its event follows
    reviewing: bool = False  # the next prompt is the one that /review composes
    turn: str | None = None
    talk: str = ""  # a digest of this turn's messages
    traffic: int = 0  # calls and results since the last of them
    last_item: str = ""  # a digest of the last message, if it was taken from an item
    instant: tuple[float, int] = (0, 0)  # the last time, and how many entries have had it
    calls: dict[str, Literal["shell", "question"]] = {}  # noqa: RUF012

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if record.get("type") in ENVELOPES:
            return isinstance(record.get("payload"), dict)
        return record.get("record_type") == "state" or ("instructions" in record and _is_bare_header(record))

    @property
    def settled(self) -> bool:
        return self.held is None

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        kind, payload = record.get("type"), record.get("payload")
        if "payload" not in record and kind not in ENVELOPES:
            kind, payload = "session_meta" if _is_bare_header(record) else "response_item", record
            self.stream = self.stream or ("items" if kind == "session_meta" or "role" in record else None)
        if kind not in ENVELOPES:
            return
        if not isinstance(payload, dict):
            raise Unreadable("its `payload` is not an object")
        if kind == "session_meta":
            self._open(payload, _time(payload) or _time(record))
            return
        self._advance(kind, payload, _time(record))
        if (self.copying and self.author is Authority.ASSISTANT) or record.get("ordinal", 1e18) < self.first_own:
            return  # a subagent's copy is abridged, so it would not be known for the parent's
        if kind == "event_msg":
            yield from self._placed(record, self._event(payload))
        elif kind == "compacted":
            yield from self._placed(record, [Entry(System, Authority.HARNESS, payload.get("message") or "")])
        elif kind == "response_item":
            yield from self._item(record, payload, line)

    def _open(self, meta: Record, at: datetime | None) -> None:
        if not isinstance(thread := meta.get("id"), str):
            raise Unreadable("its session has no `id`")
        if self.thread is None:
            self.thread, self.root = thread, str(meta.get("forked_from_id") or thread)
            self.author = self.root_author = _author(meta)
            self.began = _minted(thread) or (at.timestamp() if at else None)
            self.first_own = int(meta.get("subagent_history_start_ordinal") or 0)
            self._settle_in(meta.get("cwd"))
        elif thread != self.thread and not self.talk:
            self.root, self.root_author, self.copying = thread, _author(meta), not self.first_own

    def _settle_in(self, folder: object) -> None:
        self.folder = self.folder or (folder if isinstance(folder, str) else None)

    def _advance(self, kind: str, payload: Record, at: datetime | None) -> None:
        """A turn's id holds the time when it really ran, which a copy does not change."""
        if kind == "turn_context":
            self._settle_in(payload.get("cwd"))
        opens = kind == "turn_context" or payload.get("type") in ("task_started", "turn_started", "item_completed")
        if opens and (ran := _minted(payload.get("turn_id"))) and payload["turn_id"] != self.turn:
            self.turn, self.talk, self.traffic = payload["turn_id"], "", 0
            self.copying = self.root != self.thread and ran < (self.began or 0)
        elif self.copying and not self.turn:
            self.copying = bool(at and self.began and at.timestamp() < self.began + COPYING)

    def _placed(self, record: Record, entries: Iterable[Entry]) -> Iterator[Entry]:
        at, scope = _time(record), self.turn or self.root
        if self.copying and self.turn:
            at = moment(_minted(self.turn))
        for entry in entries:
            if not entry.checked().text.strip():
                continue
            words = entry.kind.TYPE, entry.text.strip()
            if entry.kind is Message:
                self.talk, self.traffic = id_of(self.talk, words), 0
            self.traffic += entry.kind in TOOL_TRAFFIC
            alias: tuple[object, ...] | None = None
            if entry.message_id:
                alias = scope, entry.message_id, *words
            elif at and not self.copying:  # outlasts an edit earlier in the file
                self.instant = at.timestamp(), self.instant[1] + 1 if self.instant[0] == at.timestamp() else 0
                alias = self.thread, *self.instant, *words
            identity = (scope, self.talk, self.traffic, *words) if scope else None
            conversation = self.root if self.copying else self.thread
            yield replace(entry, identity=identity, alias=alias, at=at, conversation=conversation, folder=self.folder)

    def _event(self, event: Record) -> Iterator[Entry]:
        item = event["item"] if event.get("type") == "item_completed" else event
        match item.get("type"):
            case "user_message" | "UserMessage":
                composed = self.reviewing or item.get("kind") in ("user_instructions", "environment_context")
                entries = list(self._input(item, Authority.HARNESS if composed else self._prompter))
            case "agent_message" | "AgentMessage" | "Plan":
                entries = [Entry(Message, Authority.ASSISTANT, text_of(_content(item)))]
            case "entered_review_mode" | "EnteredReviewMode":
                self.reviewing = True
                return
            case "exited_review_mode" | "ExitedReviewMode" | "turn_aborted" | "task_complete":
                self.reviewing = False
                return
            case _:
                return
        if self.held and item["type"] not in ("user_message", "UserMessage"):
            yield from self._release()
        # An old file that a newer Codex resumes gains events, and the first repeats the item before it.
        repeated = self.last_item == id_of(entries[-1].text.strip())
        self.stream, self.held, self.reviewing, self.last_item = "events", None, False, ""
        yield from (replace(entry, message_id=item.get("id")) for entry in entries if not repeated)

    def _item(self, record: Record, item: Record, line: int | None) -> Iterator[Entry]:
        kind = str(item.get("type"))
        if kind == "message" and label(item.get("role")) == "user":
            *context, prompt = self._input(item, self._prompter)
            if self.stream != "items":  # the event has the editor's context too
                context = [entry for entry in context if not entry.text.startswith(EDITOR_OPENINGS)]
            yield from self._placed(record, context)
            if prompt.text.strip() and self.stream is None:
                self.held = {"timestamp": record.get("timestamp"), "text": prompt.text}, line
            elif self.stream == "items":
                yield from self._placed(record, self._only_copy(prompt))
            return
        replies = kind == "message" and label(item.get("role")) == "assistant"
        if self.stream is None and (replies or kind.endswith("_call")):
            self.stream = "items"
            if self.held:
                yield from self._placed(self.held[0], self._release())
        if not replies:
            yield from self._placed(record, self._traffic(kind, item))
        elif self.stream == "items":
            reply = Entry(Message, Authority.ASSISTANT, text_of(_content(item)))
            yield from self._placed(record, self._only_copy(reply))

    def _release(self) -> list[Entry]:
        held, self.held = self.held, None
        return self._only_copy(Entry(Message, self._prompter, held[0]["text"], line=held[1])) if held else []

    def _only_copy(self, entry: Entry) -> list[Entry]:
        self.last_item = id_of(entry.text.strip())
        return [entry]

    @property
    def _prompter(self) -> Authority:
        return self.root_author if self.copying else self.author

    def _input(self, item: Record, author: Authority) -> Iterator[Entry]:
        """Whatever else a prompt held, and last its author's words."""
        spoken = []
        for block in blocks(_content(item)):
            if cwd := CWD.match(text := text_of(block)):
                self._settle_in(cwd[1].strip())
            wrapped, text = peel(text, WRAPPERS)
            yield Entry(System, Authority.HARNESS, wrapped)
            if text.lstrip().startswith(EDITOR_OPENINGS):
                # The last heading, since a selection can quote an earlier one.
                context, _, request = text.rpartition(REQUEST) if REQUEST in text else (text, "", "")
                wrapped, text = peel(request.strip(), WRAPPERS)
                yield Entry(System, Authority.HARNESS, f"{context}{wrapped}".strip())
            if author is Authority.HARNESS or text.lstrip().startswith(HARNESS_OPENINGS):
                yield Entry(System, Authority.HARNESS, text)
            elif text.lstrip().startswith("<user_shell_command>") and item["type"] == "message":
                yield Entry(Message, author, "!" + inside(text, "command"))
                yield Entry(Output, Authority.TOOL, text.partition("<result>")[2].rpartition("</result>")[0].strip())
            elif not re.fullmatch(r"</?image(?: name=[^>]*)?>", text):
                spoken.append(text)
        yield Entry(Message, author, "\n\n".join(filter(None, spoken)))

    def _traffic(self, kind: str, item: Record) -> Iterator[Entry]:
        call = str(item.get("call_id"))
        match kind:
            case "message":
                yield Entry(System, Authority.HARNESS, text_of(_content(item)))
            case "agent_message":
                yield Entry(Message, Authority.ASSISTANT, text_of(_content(item)))
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" | "tool_search_call":
                name = item.get("name") or kind
                given = _parsed(item.get("arguments") or item.get("input") or item.get("action") or "")
                self.calls = {known: role for known, role in list(self.calls.items())[-OPEN_CALLS:] if known != call}
                if name in SHELLS:
                    self.calls[call] = "shell"
                    yield Entry(Command, Authority.ASSISTANT, _command(given))
                    return
                if name == "request_user_input":
                    self.calls[call] = "question"
                yield Entry(ToolCall, Authority.ASSISTANT, f"{name}\n{arguments_text(given)}")
            case "function_call_output" | "custom_tool_call_output" | "local_shell_call_output":
                role, output = self.calls.get(call), item["output"]
                match _parsed(output):
                    case {"answers": dict(answers)} if role == "question" and self._prompter is Authority.OPERATOR:
                        chosen = (one.removeprefix("user_note: ") for to in answers.values() for one in to["answers"])
                        yield Entry(Message, Authority.OPERATOR, "\n\n".join(chosen))
                        return
                    case {"output": str(shown), "metadata": _} | {"content": str(shown), "success": _}:
                        output = shown
                yield Entry(Output if role == "shell" else ToolResult, Authority.TOOL, text_of(output))


def _is_bare_header(record: Record) -> bool:
    return {"id", "timestamp"} <= record.keys() and not record.keys() & {"type", "role", "content", "messages"}


def _author(meta: Record) -> Authority:
    source = meta.get("source")
    if (isinstance(source, dict) and "subagent" in source) or meta.get("thread_source") == "subagent":
        return Authority.ASSISTANT
    scripted = isinstance(source, dict) or source in ("exec", "mcp") or meta.get("thread_source") == "automation"
    scripted |= str(meta.get("originator")).startswith(("codex_exec", "codex_sdk"))
    return Authority.EXTERNAL if scripted else Authority.OPERATOR


def _content(item: Record) -> object:
    content = item.get("message", item.get("content", item.get("text")))
    if not isinstance(content, str | list):
        raise Unreadable("its message has no text")
    return content


def _time(record: Record) -> datetime | None:
    """A spoilt time does not cost the words, which are kept as undated."""
    with suppress(Unreadable):
        return moment(record.get("timestamp"))
    return None


def _minted(uuid: object) -> float | None:
    return int(parts[1] + parts[2], 16) / 1000 if (parts := UUID7.fullmatch(str(uuid))) else None


def _parsed(value: object) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    return value


def _command(arguments: object) -> str:
    match arguments:
        case {"command": [_, "-lc" | "-c", str(line)] | str(line)} | {"cmd": str(line)}:
            return line
        case {"command": list(words)}:
            return shlex.join(map(str, words))
    return arguments_text(arguments)

"""Gemini CLI's sessions: one JSON object that is rewritten whole, or a log of edits to that object.

What was said stays said, so rewinds and removals are passed over, and a message that comes again adds what is new in it.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from helm.memory.words import Command, Message, Output, System, ToolCall, ToolResult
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

WRAPPERS = ("session_context", "hook_context", "state_snapshot", "scratchpad", "loaded_context")
HARNESS_OPENINGS = (
    *(
        "This is the Gemini CLI. We are setting up",
        "- **Workspace Directories:**",
        "User has manually exited Plan Mode",
    ),
    *("Here is the user's editor context", "Here is a summary of changes in the user's editor context"),
    *("Background execution update:", "User hints:", "User steering update:", "I ran the following shell command:"),
)
HARNESS_PROMPTS = ("Please continue.", "System: Please continue.")
HARNESS_REPLIES = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
FILES = re.compile(r"^--- Content from referenced files ---", re.MULTILINE)
SHELL_LINE = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)```",
    re.DOTALL,
)
CWD = re.compile(r"(?:Workspace Directories:\*\*\s+- |currently working in the directory: )([^\r\n]+)")
SHELL = "run_shell_command"
REMEMBERED = 200  # messages


class Gemini(RecordReader):
    NAME = "gemini-cli"

    session: str | None = None
    folder: str | None = None
    author: Authority = Authority.OPERATOR  # of the prompts
    # Digests of the latest messages. Compression lists those that it keeps again, under new ids.
    said: list[str] = []  # noqa: RUF012
    reply: tuple[str, str] | None = None  # the last one's id and time, which a patch does not repeat

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if "sessionId" in record and ("projectHash" in record or {"startTime", "messages"} <= record.keys()):
            return True
        return record.get("type") == "gemini" and "id" in record

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        match record:
            case {"$patch": dict(patch)}:
                for update in (patch, *patch.get("updates", ())):
                    yield from self._patched(update)
            case {"$set": dict(fields)}:
                yield from self._session(fields, relisted=True)
            case {"$patch": _} | {"$set": _}:
                raise Unreadable("its edit is not an object")
            case {"type": _}:
                yield from self._message(record)
            case {"sessionId": _}:
                yield from self._session(record, relisted=False)

    def _session(self, fields: Record, relisted: bool) -> Iterator[Entry]:
        if self.session is None and fields.get("sessionId"):
            self.session = str(fields["sessionId"])
        if fields.get("kind") == "subagent":
            self.author = Authority.ASSISTANT
        if not isinstance(messages := fields.get("messages", []), list):
            raise Unreadable("its `messages` is not a list")
        known, spoilt = frozenset(self.said if relisted else ()), []
        for number, message in enumerate(messages, 1):
            try:
                yield from self._message(message, known)
            except (Unreadable, LookupError, TypeError, AttributeError):  # the rest of the session is still good
                spoilt.append(number)
        if spoilt:
            raise Unreadable(f"{len(spoilt)} of its messages cannot be read, starting with number {spoilt[0]}")

    def _patched(self, update: Record) -> Iterator[Entry]:
        """Nobody retypes a prompt in place, so a patch to one holds the harness's version of it."""
        if self.reply and self.reply[0] == update.get("id"):
            yield from self._message({"content": "", **update, "type": "gemini", "timestamp": self.reply[1]})
        else:
            yield from self._placed(update, self._tools(update))

    def _message(self, message: Record, known: frozenset[str] = frozenset()) -> Iterator[Entry]:
        kind, content = label(message["type"]), message.get("content")
        if kind not in ("user", "gemini", "info", "warning", "error"):
            return
        if not isinstance(content, str | list | dict) and not message.keys() & {"toolCalls", "displayContent"}:
            raise Unreadable("its message has no `content`")
        if kind == "user":
            entries = list(self._input(content))
        else:
            text = "".join(map(text_of, blocks(content))).strip()  # a reply is cut into parts as it streams
            own = kind == "gemini" and text not in HARNESS_REPLIES
            entries = [Entry(Message, Authority.ASSISTANT, text) if own else Entry(System, Authority.HARNESS, text)]
        if kind == "gemini":
            self.reply = str(message.get("id")), str(message.get("timestamp") or "")
        digest = id_of(kind, *(entry.text for entry in entries if entry.kind is Message))[:12]
        self.said = [*(other for other in self.said[-REMEMBERED:] if other != digest), digest]
        if kind == "user" and text_of(message.get("displayContent")).strip():
            shown = [entry for entry in self._input(message["displayContent"]) if entry.kind is Message]
            entries = [*(entry for entry in entries if entry.kind is not Message), *shown]
        if digest in known:
            entries = [entry for entry in entries if entry.kind is not Message]
        yield from self._placed(message, (*entries, *self._tools(message)))

    def _placed(self, message: Record, entries: Iterable[Entry]) -> Iterator[Entry]:
        at, given = None, message.get("id")
        with suppress(Unreadable):  # a spoilt time does not cost the words, which are kept as undated
            at = moment(message.get("timestamp"))
        for entry in entries:
            name = entry.identity or (given and (given, entry.kind.TYPE, entry.text))
            identity = (self.session, *name) if name else None
            alias = (at.timestamp(), given, *name) if name and at else None  # an import gets a new session id
            yield replace(
                entry,
                identity=identity,
                alias=alias,
                at=at,
                conversation=self.session,
                message_id=given,
                folder=self.folder,
            )

    def _input(self, content: object) -> Iterator[Entry]:
        parts, spoken = list(blocks(content)), []
        beside_result = any("functionResponse" in part for part in parts)
        for n, part in enumerate(parts):
            # Older writers joined the parts into one string, so the heading may not open its block.
            files = FILES.search(whole := text_of(part))
            wrapped, text = peel(whole[: files.start() if files else None].strip(), WRAPPERS)
            yield Entry(System, Authority.HARNESS, wrapped)
            if wrapped.startswith("<session_context>") and (cwd := CWD.search(wrapped)):
                self.folder = self.folder or cwd[1].strip()
            if text.startswith("User steering update:") and (hint := inside(text, "user_input")):
                spoken.append(peel(hint)[1])
            elif beside_result:
                yield Entry(ToolResult, Authority.TOOL, text)
            elif shell := SHELL_LINE.fullmatch(text):
                spoken.append("!" + shell[1])
                yield Entry(Output, Authority.TOOL, shell[2].strip())
            elif text in HARNESS_PROMPTS or text.startswith(HARNESS_OPENINGS):
                yield Entry(System, Authority.HARNESS, text)
            else:
                spoken.append(text)
            if files:
                yield Entry(ToolResult, Authority.TOOL, text_of([whole[files.start() :], *parts[n + 1 :]]))
                break
        yield Entry(Message, self.author, "\n\n".join(filter(None, spoken)))

    def _tools(self, message: Record) -> Iterator[Entry]:
        """Known by the call's id alone: newer writers store each twice, and later mask old results."""
        parts = list(blocks(message.get("content")))
        for call in (
            *(part["functionCall"] for part in parts if "functionCall" in part),
            *blocks(message.get("toolCalls")),
        ):
            match call:
                case {"name": name, "args": {"command": str(command)}} if name == SHELL:
                    yield Entry(Command, Authority.ASSISTANT, command, _of_call(call, "call"))
                case {"name": name}:
                    text = f"{name}\n{arguments_text(call.get('args') or '')}"
                    yield Entry(ToolCall, Authority.ASSISTANT, text, _of_call(call, "call"))
            results = list(blocks(call.get("result")))
            responses = [part["functionResponse"] for part in results if "functionResponse" in part]
            for response in responses or [{"response": text_of(results)}]:
                yield self._result({**call, **response})
        yield from (self._result(part["functionResponse"]) for part in parts if "functionResponse" in part)

    def _result(self, result: Record) -> Entry:
        response, identity = result.get("response") or "", _of_call(result, "result")
        if isinstance(response, dict) and response.keys() == {"output"}:
            response = response["output"]
        if result.get("name") == "ask_user" and self.author is Authority.OPERATOR:
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # a dismissed question has no answers
                return Entry(Message, self.author, "\n\n".join(json.loads(response)["answers"].values()), identity)
        kind = Output if result.get("name") == SHELL else ToolResult
        return Entry(kind, Authority.TOOL, arguments_text(response), identity)


def _of_call(call: Record, side: str) -> tuple[object, ...] | None:
    return (side, call["id"]) if call.get("id") else None

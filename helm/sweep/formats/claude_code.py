"""Claude Code's session logs. Most records typed `user` are not the human, and some of the human's words are elsewhere."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from helm.memory.words import Command, Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.reader import Entry, Record, RecordReader, arguments_text, blocks, moment, text_of
from helm.sweep.formats.wrappers import inside, peel

WRAPPERS = (
    *("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook"),
    *("local-command-caveat", "session-start-hook"),
)
OUTPUT_OPENINGS = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
HARNESS_OPENINGS = (
    *("<task-notification>", "<teammate-message", "<bash-notification>", "<agent-notification>"),
    *("[Request interrupted", "Stop hook feedback:", "Implement the following plan"),
    *("This session is being continued from a previous", "Caveat: The messages below were generated"),
)
REFUSAL = re.compile(r"The user doesn't want to .{0,400}?(?:the user said:|reason for the rejection:)(.+)", re.DOTALL)
ANSWERED = re.compile(r"(?:User has answered your question|Your questions? ha(?:s|ve) been answered|The user answered)")
ANSWER = re.compile(r'"="(.*?)"(?=, "|\. |\.?$| user notes:)', re.DOTALL)
LONGEST_QUEUE = 50  # replies that may pass before a queued prompt is taken to have no later copy


class ClaudeCode(RecordReader):
    NAME = "claude-code"

    folder: str | None = None  # the first one: an agent that changes directory stays in its project
    # A queued prompt usually comes again as a record of its own. If it does not, the queue held its only copy.
    queued: list[Record] = []  # noqa: RUF012
    shells: list[str] = []  # noqa: RUF012  # ids of the commands that await their output

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if "parentUuid" in record or ("uuid" in record and "message" in record and "type" in record):
            return True
        if record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict):
            return True
        bookkeeping = ("file-history-snapshot", "queue-operation", "summary", "user", "assistant")
        return record.get("type") in bookkeeping and any(k in record for k in ("sessionId", "leafUuid", "snapshot"))

    @property
    def settled(self) -> bool:
        return not any(waiting["typed"] for waiting in self.queued)

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        self.folder = self.folder or record.get("cwd")
        match record:
            case {"type": "user", "message": {"content": content}}:
                yield from self._placed(record, self._input(record, content))
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt} as attachment}:
                yield from self._placed(record, self._input({**record, **attachment}, prompt))
            case {"type": "assistant", "message": {"content": content}}:
                yield from self._release()
                yield from self._placed(record, self._reply(record, content))
            case {"type": "system", "subtype": "local_command", "content": str(content)}:
                yield from self._placed(record, self._input(record, content))
            case {"type": "queue-operation", "operation": "enqueue"}:
                # A notification has no typed words but holds its place, or its leaving would be taken for a prompt's.
                typed = _typed(self._input(record, record.get("content")))
                moment(
                    record.get("timestamp")
                )  # a bad time is this record's fault, not that of the one that releases it
                place = {name: record.get(name) for name in ("timestamp", "sessionId")}
                self.queued.append({**place, "typed": typed, "line": line, "replies": 0})
            case {"type": "queue-operation", "operation": "remove" | "dequeue" | "popAll" as operation}:
                held = [waiting for waiting in self.queued if waiting["replies"] < LONGEST_QUEUE]
                for waiting in held if operation == "popAll" else held[:1]:
                    waiting["replies"] = LONGEST_QUEUE

    def finish(self) -> Iterable[Entry]:
        return [self._only_copy(waiting) for waiting in self.queued]

    def _release(self) -> Iterator[Entry]:
        for waiting in self.queued:
            waiting["replies"] += 1
        yield from (self._only_copy(waiting) for waiting in self.queued if waiting["replies"] > LONGEST_QUEUE)
        self.queued = [waiting for waiting in self.queued if waiting["replies"] <= LONGEST_QUEUE]

    def _only_copy(self, waiting: Record) -> Entry:
        entry = Entry(Message, Authority.OPERATOR, waiting["typed"], _queue_identity(waiting), line=waiting["line"])
        at, session = moment(waiting.get("timestamp")), waiting.get("sessionId")
        return replace(entry, at=at, conversation=session, folder=self.folder)

    def _placed(self, record: Record, entries: Iterable[Entry]) -> Iterator[Entry]:
        at, uuid, session = moment(record.get("timestamp")), record.get("uuid"), record.get("sessionId")
        if record.get("isSidechain"):
            session = f"{session}/{record.get('agentId')}"
        for n, entry in enumerate(entries):
            # Compaction replays a record under a new uuid, with its old time.
            alias: tuple[object, ...] | None = (at, record.get("parentUuid"), n, entry.text) if at else None
            for waiting in self.queued if entry.text and entry.authority is Authority.OPERATOR else ():
                if waiting["typed"] == entry.text:
                    self.queued.remove(waiting)
                    alias = _queue_identity(waiting)
                    break
            identity = (uuid, n, entry.text if entry.kind is Message else "") if uuid else alias
            yield replace(
                entry, identity=identity, alias=alias, at=at, conversation=session, message_id=uuid, folder=self.folder
            )

    def _reply(self, record: Record, content: object) -> Iterator[Entry]:
        if record.get("isApiErrorMessage") or record["message"].get("model") == "<synthetic>":
            yield Entry(System, Authority.HARNESS, text_of(content))
            return
        yield Entry(Message, Authority.ASSISTANT, text_of(content))
        for block in blocks(content):
            match block:
                case {"type": "tool_use", "name": "Bash", "input": {"command": str(command)}}:
                    self.shells = [*self.shells[-50:], str(block.get("id"))]
                    yield Entry(Command, Authority.ASSISTANT, command)
                case {"type": "tool_use", "name": str(name)}:
                    yield Entry(ToolCall, Authority.ASSISTANT, f"{name}\n{arguments_text(block.get('input'))}")

    def _input(self, record: Record, content: object) -> Iterator[Entry]:
        author, spoken = _author(record), []
        for block in blocks(content):
            if block.get("type") == "tool_result":
                result = text_of(block.get("content"))
                yield Entry(Output if block.get("tool_use_id") in self.shells else ToolResult, Authority.TOOL, result)
                spoken += _words_in_result(result, block, record) if author is Authority.OPERATOR else []
                continue
            wrapped, text = peel(text_of(block), WRAPPERS)
            yield Entry(System, Authority.HARNESS, wrapped)
            if text.lstrip().startswith(OUTPUT_OPENINGS):
                yield Entry(Output, Authority.TOOL, text)
            elif author is Authority.HARNESS or text.lstrip().startswith(HARNESS_OPENINGS):
                yield Entry(System, Authority.HARNESS, text)
            else:
                spoken.append(_as_typed(text))
        yield Entry(Message, author, "\n\n".join(filter(None, spoken)))


def _author(record: Record) -> Authority:
    origin = (record.get("origin") or {}).get("kind")
    if record.get("isMeta") or record.get("isCompactSummary") or origin not in (None, "human"):
        return Authority.HARNESS
    if record.get("promptSource") == "system" or record.get("commandMode") == "task-notification":
        return Authority.HARNESS
    if record.get("isSidechain"):
        return Authority.ASSISTANT
    return Authority.EXTERNAL if record.get("promptSource") == "sdk" and not origin else Authority.OPERATOR


def _as_typed(text: str) -> str:
    opening = text.lstrip()
    if opening.startswith(("<command-name>", "<command-message>", "<command-args>")):
        name = inside(text, "command-name") or inside(text, "command-message")
        return f"/{name.lstrip('/')} {inside(text, 'command-args')}".strip()
    if opening.startswith("<bash-input>"):
        return "!" + inside(text, "bash-input")
    return inside(text, "user-memory-input") if opening.startswith("<user-memory-input>") else text


def _words_in_result(result: str, block: Record, record: Record) -> list[str]:
    """A command that merely prints these openings succeeds, and has its output beside it in `toolUseResult`."""
    details = record.get("toolUseResult")
    if block.get("is_error") is False or (isinstance(details, dict) and details.keys() & {"file", "url"}):
        return []
    if refusal := REFUSAL.match(result):
        return [peel(refusal[1].strip(), WRAPPERS)[1]]
    if not ANSWERED.match(result):
        return []
    if isinstance(details, dict) and isinstance(details.get("answers"), dict):
        return [arguments_text(answer) for answer in details["answers"].values()]
    return ANSWER.findall(result)


def _typed(entries: Iterable[Entry]) -> str:
    return next((entry.text for entry in entries if entry.authority is Authority.OPERATOR), "")


def _queue_identity(waiting: Record) -> tuple[object, ...]:
    return "queued", waiting.get("timestamp") or (waiting.get("sessionId"), waiting["line"]), waiting["typed"]

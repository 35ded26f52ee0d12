"""OpenClaw's and pi's sessions, as logs or in SQLite. The gateway wraps what people say, and prompts itself too."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from helm.memory.words import Command, Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.openclaw_gateway import WRAPPERS, name_of, unwrap
from helm.sweep.formats.reader import (
    DatabaseReader,
    Entry,
    Record,
    Unreadable,
    arguments_text,
    blocks,
    columns_of,
    label,
    moment,
    text_of,
)
from helm.sweep.formats.wrappers import peel
from helm.sweep.json_stream import LARGEST_RECORD, TOO_LARGE, parse_line

if TYPE_CHECKING:
    import apsw

HARNESS_OPENINGS = (
    *("Read HEARTBEAT.md", "[OpenClaw heartbeat poll]", "Pre-compaction memory flush", "A new session was started via"),
    *(
        "A scheduled reminder has been triggered",
        "An async command you ran earlier",
        "[System Message]",
        "GatewayRestart:",
    ),
    *("You are running a boot check", "OpenClaw runtime context", "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"),
    "The conversation history before this point was compacted",
)
AGENT_OPENINGS = ("[Inter-session message]", "[Subagent Context]", "[Subagent Task]")
NOISE = ("HEARTBEAT_OK", "NO_REPLY", "ANNOUNCE_SKIP", "REPLY_SKIP")
SHELLS = ("bash", "exec")
SCHEDULED = re.compile(r"Current time: \w+day, .* \([\w/+-]+\)(?: / .* UTC)?")
QUEUED = re.compile(r"\n---\nQueued #\d+[^\n]*\n")
SKILL = re.compile(r'<skill name="([^"\n]+)" location="')


class OpenClaw(DatabaseReader):
    NAME = "openclaw"
    TABLES = frozenset({"transcript_events"})

    session: str | None = None
    folder: str | None = None
    # Where entries have no ids, only their order tells apart those of one instant.
    instant: float | None = None
    tick: int = 0

    @classmethod
    def recognises(cls, record: Record) -> bool:
        match record:
            case {"type": "session", "id": str(), "timestamp": _}:
                return "cwd" in record or "version" in record
            case {"type": "message", "message": {"role": str()}}:
                return "uuid" not in record and "role" not in record
        return False

    @staticmethod
    def records(db: "apsw.Connection", after: int) -> Iterator[tuple[int, Record | Unreadable]]:
        """Sessions interleave in the table, so each row brings what is known of its own."""
        packed = "event_zstd" if "event_zstd" in set(columns_of(db, "transcript_events")) else "NULL"
        events = f"SELECT rowid, session_id, created_at, CAST(event_json AS BLOB), {packed} FROM transcript_events"
        session_of = lru_cache(1000)(partial(_session, db, events))
        for rowid, session, created, plain, zstd in db.execute(f"{events} WHERE rowid > ? ORDER BY rowid", (after,)):
            event = _event(plain, zstd)
            if isinstance(event, dict):
                event["stored"] = {**session_of(session), "at": created}
            yield rowid, event

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        stored = record.get("stored") or {}
        if stored:
            self.session, self.folder = stored["id"], stored["cwd"]
        match record:
            case {"type": "session"} if not stored:
                self.session, self.folder = record.get("id"), self.folder or record.get("cwd")
            case {"type": "message", "message": {"role": str()} as message}:
                yield from self._placed(record, message, _entries(message, stored))
            case {"type": "message"}:
                raise Unreadable("it has no `message` with a `role`")
            case {"type": "compaction" | "branch_summary" | "custom_message"}:
                text = text_of(record.get("summary") or record.get("content"))
                yield from self._placed(record, {}, [Entry(System, Authority.HARNESS, text)])

    def _placed(self, record: Record, message: Record, entries: Iterable[Entry]) -> Iterator[Entry]:
        # An early fork writes its copies under new times, and leaves the message's own time as it was.
        written, said = moment(record.get("timestamp")), moment(message.get("timestamp"))
        instant, given = first.timestamp() if (first := said or written) else None, record.get("id")
        self.tick, self.instant = self.tick + 1 if instant == self.instant else 0, instant
        at = written or said or moment(record.get("stored", {}).get("at"))
        for n, entry in enumerate(entries):
            identity: tuple[object, ...] | None = None
            alias: tuple[object, ...] | None = None
            if instant is not None:
                identity = (given or self.tick, instant, n, entry.text)  # a fork keeps these and changes the session
                alias = (self.session, instant, self.tick, n, entry.text)  # an upgrade gives early entries ids
            elif given:
                identity = (self.session, given, n, entry.text)
            yield replace(
                entry,
                identity=identity,
                alias=alias,
                at=at,
                conversation=self.session,
                message_id=given,
                folder=self.folder,
            )


def _entries(message: Record, stored: Record) -> Iterator[Entry]:
    text = text_of(message.get("content"))
    match label(message["role"]):
        case "user":
            if "content" not in message:
                raise Unreadable("its message has no `content`")
            yield from _input(message, stored)
        case "assistant":
            text = re.sub(r"\A\s*\[\[\s*reply_to[^\]\n]*\]\]\s*", "", text)
            if message.get("model") in ("delivery-mirror", "gateway-injected"):
                yield Entry(System, Authority.HARNESS, text)
            elif text.strip() not in NOISE:
                yield Entry(Message, Authority.ASSISTANT, text)
            for block in blocks(message.get("content")):
                match block:
                    case {"type": "toolCall", "name": name, "arguments": {"command": str(command)}} if name in SHELLS:
                        yield Entry(Command, Authority.ASSISTANT, command)
                    case {"type": "toolCall", "name": str(name)}:
                        yield Entry(
                            ToolCall, Authority.ASSISTANT, f"{name}\n{arguments_text(block.get('arguments', {}))}"
                        )
        case "toolresult":
            yield Entry(Output if message.get("toolName") in SHELLS else ToolResult, Authority.TOOL, text)
        case "bashexecution":
            yield Entry(
                Message, Authority.OPERATOR, ("!!" if message.get("excludeFromContext") else "!") + message["command"]
            )
            yield Entry(Output, Authority.TOOL, text_of(message.get("output")))
        case "system" | "custom" | "hookmessage" | "branchsummary" | "compactionsummary":
            yield Entry(System, Authority.HARNESS, text or text_of(message.get("summary")))


def _input(message: Record, stored: Record) -> Iterator[Entry]:
    parts = [peel(text_of(block), WRAPPERS) for block in blocks(message["content"])]
    wrapped, text = ("\n\n".join(filter(None, (part[side] for part in parts))) for side in (0, 1))
    if skill := SKILL.match(wrapped):
        text = f"/skill:{skill[1]} {text}".strip()
    yield Entry(System, Authority.HARNESS, wrapped)
    flags = message.get("__openclaw") or {}
    known = {"group": stored.get("group"), "id": flags.get("senderId"), "name": flags.get("senderName")}
    around, words = unwrap(text, known)
    turns = [(around, words, known)]
    if words.startswith("[Queued messages while agent was busy]") and QUEUED.search(words):
        turns = [(around, "", known)]
        for queued in QUEUED.split(words)[1:]:
            # One sender can type a divider, so a turn that names nobody is never more trusted than the last.
            sender = {"group": turns[-1][2].get("group") or name_of(turns[-1][2])}
            turns.append((*unwrap(queued, sender), sender))
    for around, words, sender in turns:
        # Two turns of a queue may be two people's, and the owner's flag is about one of them.
        owner = flags.get("senderIsOwner") if len(turns) == 1 or not flags.get("senderIsOwner") else None
        author = _machine(message, stored, words)
        if author is None:
            doubted = sender.get("group") or name_of(sender) or owner is False
            author = Authority.PERSON if doubted and owner is not True else Authority.OPERATOR
        speaker = name_of(sender) if author is Authority.PERSON else None
        yield Entry(System, Authority.HARNESS, around)
        yield Entry(System if author is Authority.HARNESS else Message, author, words, speaker=speaker)


def _machine(message: Record, stored: Record, words: str) -> Authority | None:
    """Who wrote a prompt, if no human did."""
    origin, key = (message.get("provenance") or {}).get("kind"), set(str(stored.get("key")).split(":")[2:])
    if origin not in (None, "external_user"):
        return Authority.ASSISTANT if origin == "inter_session" else Authority.HARNESS
    if words.startswith(HARNESS_OPENINGS):
        return Authority.HARNESS
    if "subagent" in key or words.startswith(AGENT_OPENINGS):
        return Authority.ASSISTANT
    if key & {"cron", "hook"} or words.startswith(("[cron:", "[hook:")):
        return Authority.EXTERNAL
    return Authority.HARNESS if SCHEDULED.fullmatch(words.rpartition("\n")[2][:200]) else None


def _session(db: "apsw.Connection", events: str, session: str) -> Record:
    *_, plain, zstd = db.execute(f"{events} WHERE session_id = ? ORDER BY seq LIMIT 1", (session,)).get or (None, None)
    header, key, chat = _event(plain, zstd), "", None
    for table in ("session_windows", "sessions"):
        if not key and {"session_id", "session_key"} <= (columns := set(columns_of(db, table))):
            query = f"SELECT session_key, {'chat_type' if 'chat_type' in columns else 'NULL'} FROM {table} WHERE session_id = ?"
            key, chat = db.execute(f"{query} LIMIT 1", (session,)).get or ("", None)
    group = bool({chat, *str(key).split(":")[2:]} & {"group", "channel"})
    return {"id": session, "cwd": header.get("cwd") if isinstance(header, dict) else None, "key": key, "group": group}


def _event(plain: bytes | None, zstd: object) -> Record | Unreadable:
    if not plain and isinstance(zstd, bytes):
        import zstandard

        with suppress(zstandard.ZstdError), zstandard.ZstdDecompressor().stream_reader(zstd) as stream:
            plain = stream.read(LARGEST_RECORD + 1)
        if not plain:
            return Unreadable("its compressed event is damaged")
    if len(plain or b"") > LARGEST_RECORD:
        return Unreadable(TOO_LARGE)
    event = parse_line(plain or b"")
    return event if isinstance(event, dict | Unreadable) else Unreadable("it is not a JSON object")

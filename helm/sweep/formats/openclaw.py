"""OpenClaw's and pi's sessions, as logs or in SQLite. The gateway wraps what people say, and prompts itself too."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from helm.memory.words import Command, Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.reader import (
    DatabaseReader,
    Entry,
    Record,
    Unreadable,
    arguments_text,
    blocks,
    label,
    moment,
    text_of,
)
from helm.sweep.formats.wrappers import peel
from helm.sweep.json_stream import LARGEST_RECORD, TOO_LARGE, parse_line

if TYPE_CHECKING:
    import apsw

WRAPPERS = ("active_memory_plugin", "relevant-memories", "system-reminder", "skill", "file")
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
OWN_CLIENTS = (
    "openclaw-control-ui",
    "openclaw-tui",
    "openclaw-macos",
    "openclaw-ios",
    "gateway-client",
    "webchat-ui",
    "cli",
)
CHANNELS = "Telegram|WhatsApp|Discord|Slack|Signal|iMessage|BlueBubbles|Matrix|Teams|Google Chat|LINE|Mattermost|IRC"

HEADER = re.compile(
    r"""\s*(?:
      \[[A-Z][a-z]{2}\ \d{4}-\d\d-\d\d\ \d\d:\d\d[^\]\n]{0,40}\]
    | System(?:\ \(untrusted\))?:\ \[\d{4}-\d\d-\d\d[^\n]*(?:\nSystem(?:\ \(untrusted\))?:[^\n]*)*
    | \[media\ attached[^\n]*\](?:\nTo\ send\ an\ image\ back[^\n]*)?
    | Note:\ The\ previous\ agent\ run\ was\ aborted[^\n]*
    | <<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>
    | \[Chat\ messages\ since\ your\ last\ reply.*\n\[Current\ message\ -\ respond\ to\ this\]
    | (?:Context|Untrusted\ context\ \([^)\n]*\)):(?=\n<active_memory_plugin>)
    | (?P<label>[^\n]{1,200}?):?\ (?:\(untrusted[^)\n]{1,100}\):|⟦openclaw:ctx⟧)\n
      (?:```json\n(?P<json>.*?)\n```|.*?(?:\n\n|\Z))
    )""",
    re.VERBOSE | re.DOTALL,
)
ENVELOPE = re.compile(rf"\s*\[(?:{CHANNELS}) (?=[^\]\n]*(?:\d{{4}}-\d\d-\d\d|id:|\+\d|#))([^\]\n]{{1,300}})\] ")
GROUP = re.compile(r"id:-|@g\.us|(?:^|\s)#|\b(?:group|guild|channel|room)\b", re.IGNORECASE)
DATED = re.compile(r" (?:\+\d+[smhd]\b|(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d)")
GROUP_SENDER = re.compile(r"([^\n:]{1,120}?)(?: \(([^()\n]{1,80})\))?: ")
TAIL = re.compile(r"\s\[(?:message_id: [^\]\n]+|from: (?P<sender>[^\]\n]+))\]\Z")
TRAILER = re.compile(
    r"\n(?:Context: ⟦openclaw:ctx⟧\n|Untrusted context \(metadata[^\n]*\n|\[Replying to [^\n]* id:\S+\]\n)"
)
# The operator can reword a heartbeat, but the scheduler still signs it with the time.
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
        packed = "event_zstd" if "event_zstd" in _columns(db, "transcript_events") else "NULL"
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
    around, words = _unwrap(text, known)
    turns = [(around, words, known)]
    if words.startswith("[Queued messages while agent was busy]") and QUEUED.search(words):
        turns = [(around, "", known)]
        for queued in QUEUED.split(words)[1:]:
            # One sender can type a divider, so a turn that names nobody is never more trusted than the last.
            sender = {"group": turns[-1][2].get("group") or _name(turns[-1][2])}
            turns.append((*_unwrap(queued, sender), sender))
    for around, words, sender in turns:
        # Two turns of a queue may be two people's, and the owner's flag is about one of them.
        owner = flags.get("senderIsOwner") if len(turns) == 1 or not flags.get("senderIsOwner") else None
        author = _machine(message, stored, words)
        if author is None:
            doubted = sender.get("group") or _name(sender) or owner is False
            author = Authority.PERSON if doubted and owner is not True else Authority.OPERATOR
        speaker = _name(sender) if author is Authority.PERSON else None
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


def _name(sender: Record) -> str | None:
    """An id is preferred, since anyone can take the operator's display name."""
    name = sender.get("id") or sender.get("e164") or sender.get("username") or sender.get("name") or sender.get("label")
    return None if not name or name in OWN_CLIENTS else str(name)


def _unwrap(text: str, sender: Record) -> tuple[str, str]:
    """The gateway's text and the words inside it. What it says of the sender is added to what is known."""
    around: list[str] = []
    while True:
        wrapped, text = peel(text, WRAPPERS)
        around.append(wrapped)
        if header := ENVELOPE.match(text):
            end = _envelope(header, sender)
        elif header := HEADER.match(text):
            end = header.end()
            if header["label"] in ("Conversation info", "Sender") and header["json"]:
                _metadata(header["label"], parse_line(header["json"].encode(errors="replace")), sender)
        else:
            break
        around.append(text[:end].strip())
        text = text[end:]
    text = text.strip()
    while tail := TAIL.search(text, max(0, len(text) - 300)):
        if tail["sender"] and any(around):
            named = re.search(r"(?:\(|id:)([^\s()]+)\)?\Z", tail["sender"])
            sender.update(group=True, id=sender.get("id") or (named[1] if named else tail["sender"]))
        elif tail["sender"]:
            break
        around.append(tail[0].strip())
        text = text[: tail.start()].rstrip()
    if any(around) and (trailer := TRAILER.search(text)):
        around.append(text[trailer.start() :].strip())
        text = text[: trailer.start()].rstrip()
    return "\n".join(filter(None, around)), text


def _envelope(header: re.Match[str], sender: Record) -> int:
    """Where the words begin after `[Telegram Ada id:7 2026-01-05 09:00 UTC]`, which in a group names the room."""
    if not GROUP.search(header[1]):
        named = re.search(r"id:(\S+)", header[1])
        _learn(sender, {"id": named[1] if named else DATED.split(header[1])[0]})
        return header.end()
    label = GROUP_SENDER.match(header.string, header.end())
    _learn(sender, {"group": True, "name": label and label[1], "id": label and label[2]})
    return label.end() if label else header.end()


def _metadata(label: str, details: object, sender: Record) -> None:
    if not isinstance(details, dict):
        sender["group"] = True  # somebody is named, and there is no telling who
    elif label == "Sender":
        _learn(sender, details)
    else:
        named = details.get("sender")
        group = any(details.get(name) for name in ("is_group_chat", "group_subject", "group_channel"))
        _learn(
            sender, {"id": details.get("sender_id"), "group": group or details.get("chat_type") in ("group", "channel")}
        )
        _learn(sender, named if isinstance(named, dict) else {"name": named})


def _learn(sender: Record, details: Record) -> None:
    """The first word stands: the gateway writes before the sender, who can type a header too."""
    sender.update({name: value for name, value in details.items() if value and not sender.get(name)})


def _columns(db: "apsw.Connection", table: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _session(db: "apsw.Connection", events: str, session: str) -> Record:
    *_, plain, zstd = db.execute(f"{events} WHERE session_id = ? ORDER BY seq LIMIT 1", (session,)).get or (None, None)
    header, key, chat = _event(plain, zstd), "", None
    for table in ("session_windows", "sessions"):
        if not key and {"session_id", "session_key"} <= (columns := _columns(db, table)):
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

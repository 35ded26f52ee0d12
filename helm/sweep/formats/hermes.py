"""Hermes Agent's `state.db`, its older logs, and its sessions as JSON. A session's source says who its user is."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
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
    columns_of,
    label,
    moment,
    text_of,
)
from helm.sweep.formats.wrappers import peel
from helm.sweep.json_stream import NOT_UTF8

if TYPE_CHECKING:
    import apsw

STRUCTURED = "\0json:"
SHELL = "terminal"
TURNS = ("user", "assistant", "tool")
AT_THE_KEYBOARD = ("cli", "tui", "local", "acp")
WITH_A_LOGIN = ("desktop", "dashboard", "webui")
SCRIPTED = ("cron", "kanban", "webhook", "api_server", "batch", "tool", "homeassistant")
# Other columns hold reasoning, or `api_content`, which repeats a message with what was injected into it.
MESSAGE_COLUMNS = ("session_id", "role", "content", "timestamp", "tool_calls", "tool_call_id", "tool_name", "observed")
SESSION_COLUMNS = ("source", "user_id", "chat_type", "cwd", "model_config")

HARNESS_OPENINGS = (
    *("[CONTEXT COMPACTION", "[CONTEXT SUMMARY", "[Your active task list", "[SYSTEM:", "[System:", "[IMPORTANT:"),
    *("[System note:", "[ASYNC DELEGATION", "[INTERNAL NOTIFICATION", "[Background process"),
    "You've reached the maximum number of tool-calling iterations",
)
SUMMARY = re.compile(r"\s*\[CONTEXT (?:COMPACTION|SUMMARY)(?:.*\n--- END OF CONTEXT SUMMARY[^\n]*|.*)", re.DOTALL)
PREAMBLE = re.compile(
    r"""\s*(?:
      \[(?:System\ note:|Replying\ to|Triggering\ message\ id:|The\ user\ sent\ an?\ (?:image|document)).*?\]\n\n
    | \[(?:Recent\ channel\ messages|Context\ around\ the\ replied-to|Messages\ prefixed\ with).*\n\[New\ message\]\n
    | Gateway\ message\ origin\ \(JSON.*?\n\n
    )""",
    re.VERBOSE | re.DOTALL,
)
SKILL = re.compile(r'\[(?:SYSTEM|IMPORTANT): The user has invoked the "([^"\n]+)" skill')
INSTRUCTION = "\nThe user has provided the following instruction alongside the skill invocation: "
STEERING = re.compile(r"\[OUT-OF-BAND USER MESSAGE[^\]]*\](.*)\[/OUT-OF-BAND USER MESSAGE\]", re.DOTALL)
SENDER = re.compile(r"\[([^\]\n]{1,80})\] ")


class Hermes(DatabaseReader):
    NAME = "hermes"
    TABLES = frozenset({"messages"})

    header: Record = {}  # noqa: RUF012  # what the first line of a log says of its session

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if isinstance(record.get("messages"), list):
            session = record["session"] if isinstance(record.get("session"), dict) else record
            if {"id", "source", "started_at"} <= session.keys():
                return True
            return "session_id" in record and (
                "session_start" in record or str(record.get("producer")).startswith("hermes")
            )
        row = {"session_id", "role", "timestamp"} <= record.keys()
        return record.get("role") == "session_meta" or (
            row and bool(record.keys() & {"active", "observed", "tool_name"})
        )

    @staticmethod
    def records(db: "apsw.Connection", after: int) -> Iterator[tuple[int, Record | Unreadable]]:
        """Inactive rows are read too: what was compacted or undone was still said."""
        names, about = _columns(db, "messages", MESSAGE_COLUMNS), _columns(db, "sessions", ("id", *SESSION_COLUMNS))
        if not {"session_id", "role", "content", "timestamp"} <= set(names):
            raise Unreadable("it is not a database of any tool that Helm knows")
        # As bytes, so that one badly encoded row does not end the query.
        listed = ", ".join(name if name == "timestamp" else f"CAST({name} AS BLOB)" for name in names)
        sessions: dict[str, tuple[Record, int]] = {}
        for rowid, *values in db.execute(
            f"SELECT rowid, {listed} FROM messages WHERE rowid > ? ORDER BY rowid", (after,)
        ):
            try:
                row = {name: v.decode() if isinstance(v, bytes) else v for name, v in zip(names, values, strict=True)}
                session, turns = sessions.get(row["session_id"]) or _stored_session(db, about, row["session_id"], rowid)
            except UnicodeDecodeError:
                yield rowid, Unreadable(NOT_UTF8)
                continue
            sessions[row["session_id"]] = session, turns + (row["role"] in TURNS)
            yield rowid, {**row, "id": rowid, "session": session, "turn": turns}

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        if record.get("role") == "session_meta":
            self.header = self.header if "session" in record else _session(record)
        elif "messages" in record:
            yield from _whole(record)
        elif "role" in record:
            yield from _placed(record, record.get("session") or self.header, record.get("turn"))
        elif "content" in record:
            raise Unreadable("it has no `role`")


def _columns(db: "apsw.Connection", table: str, wanted: tuple[str, ...]) -> list[str]:
    return [name for name in columns_of(db, table) if name in wanted]


def _stored_session(db: "apsw.Connection", names: list[str], session: str, before: int) -> tuple[Record, int]:
    """A session, and how many turns it had before a row."""
    found = db.execute(f"SELECT {', '.join(names)} FROM sessions WHERE id = ?", (session,)) if "id" in names else ()
    described = _session(dict(zip(names, next(iter(found), ()), strict=False)))
    earlier = f"SELECT count(*) FROM messages WHERE session_id = ? AND rowid < ? AND role IN {TURNS}"
    return described, db.execute(earlier, (session, before)).get


def _session(record: Record) -> Record:
    config = _decoded(record.get("model_config"))
    config = config if isinstance(config, dict) else {}
    return {
        "id": record.get("session_id") or record.get("id"),
        "source": "subagent" if config.get("_delegate_from") else record.get("source") or record.get("platform"),
        "user": record.get("user_id"),
        "chat": record.get("chat_type"),
        "cwd": record.get("cwd") or record.get("repository_cwd") or config.get("cwd"),
    }


def _whole(record: Record) -> Iterator[Entry]:
    """One bad message does not cost the rest of its session."""
    described = record.get("session") or record
    session, began = _session(described), moment(described.get("session_start") or described.get("started_at"))
    turns, fault = 0, None
    for number, message in enumerate(record["messages"], 1):
        try:
            if not isinstance(message, dict) or "role" not in message:
                raise Unreadable("it has no `role`")
            turn, turns = turns, turns + (label(message["role"]) in TURNS)
            yield from (replace(entry, at=entry.at or began) for entry in _placed(message, session, turn))
        except Unreadable as error:
            fault = fault or Unreadable(f"in message {number}, {error}")
    if fault:
        raise fault


def _placed(message: Record, session: Record, turn: int | None) -> Iterator[Entry]:
    at, given = moment(message.get("timestamp")), message.get("message_id") or message.get("id")
    conversation, role = message.get("session_id") or session.get("id"), label(message["role"])
    for n, entry in enumerate(_entries(message, session)):
        # Compaction copies rows under new ids, also into a child session, and keeps their times.
        timed = (round(at.timestamp(), 3), role, message.get("tool_call_id"), n, entry.text) if at else None
        # A snapshot has no times, and only its order in common with the database.
        counted = (conversation, turn, role, n, entry.text) if conversation and turn is not None else None
        entry = replace(entry, identity=timed or counted, alias=counted if timed else None, at=at)
        yield replace(entry, conversation=conversation, message_id=given and str(given), folder=session.get("cwd"))


def _entries(message: Record, session: Record) -> Iterator[Entry]:
    content = message.get("content", message.get("text"))
    if isinstance(content, str) and content.startswith(STRUCTURED):
        content = _structure(content.removeprefix(STRUCTURED), "content")
    text = text_of(content)
    match label(message["role"]):
        case "user":
            around, words = _unwrap(content)
            author, speaker, words = _author(message, session, words)
            yield Entry(System, Authority.HARNESS, around)
            yield Entry(Message, author, words, speaker=speaker)
        case "assistant":
            end = summary.end() if (summary := SUMMARY.match(text)) else 0
            reply = re.sub(r"\A\s*<(think|REASONING_SCRATCHPAD)>.*?(?:</\1>|\Z)", "", text[end:], flags=re.DOTALL)
            yield Entry(System, Authority.HARNESS, text[:end])
            yield Entry(Message, Authority.ASSISTANT, reply.strip())
            calls = message.get("tool_calls") or None
            yield from map(_call, blocks(_structure(calls, "tool_calls") if isinstance(calls, str) else calls))
        case "tool":
            kind = Output if (message.get("tool_name") or message.get("name")) == SHELL else ToolResult
            result = _decoded(text)
            yield Entry(kind, Authority.TOOL, arguments_text(result) if isinstance(result, dict) else text)
            for block in blocks(message.get("tool_results")):
                yield Entry(kind, Authority.TOOL, text_of(block.get("output_preview")))
        case "system" | "developer":
            yield Entry(System, Authority.HARNESS, text)


def _call(call: Record) -> Entry:
    call = call["function"] if isinstance(call.get("function"), dict) else call
    name, arguments = (
        call.get("name") or call.get("tool_name"),
        _decoded(call.get("arguments") or call.get("arguments_json")),
    )
    if not name:
        raise Unreadable("a tool call has no name")
    if name == SHELL and isinstance(arguments, dict) and isinstance(arguments.get("command"), str):
        return Entry(Command, Authority.ASSISTANT, arguments["command"])
    return Entry(ToolCall, Authority.ASSISTANT, f"{name}\n{arguments_text(arguments or '')}")


def _unwrap(content: object) -> tuple[str, str]:
    """The harness's text, and the words among it."""
    around, spoken = [], []
    for text in map(text_of, blocks(content)):
        while True:
            wrapped, text = peel(text, ("memory-context",))
            around.append(wrapped)
            if not (preamble := SUMMARY.match(text) or PREAMBLE.match(text)):
                break
            around.append(preamble[0].strip())
            text = text[preamble.end() :]
        text = text.strip()
        if skill := SKILL.match(text):
            body, _, instruction = text.rpartition(INSTRUCTION) if INSTRUCTION in text else (text, "", "")
            instruction = instruction.partition("\n\n[Runtime note:")[0]
            around.append(body)
            spoken.append(f"/{skill[1]} {peel(instruction)[1]}".strip())
        elif text.startswith(HARNESS_OPENINGS):
            around.append(text)
        else:
            spoken.append(steering[1].strip() if (steering := STEERING.fullmatch(text)) else text)
    return "\n\n".join(filter(None, around)), "\n\n".join(filter(None, spoken))


def _author(message: Record, session: Record, words: str) -> tuple[Authority, str | None, str]:
    """Whose the words are, that person's name, and the words without it."""
    source, user = session.get("source"), message.get("user_id") or session.get("user")
    if source == "subagent":
        return Authority.ASSISTANT, None, words
    if source in SCRIPTED or str(message.get("session_id") or session.get("id")).startswith("cron_"):
        return Authority.EXTERNAL, None, words
    overheard = message.get("observed") not in (None, 0, "0")
    if not overheard and (source in AT_THE_KEYBOARD or (not user and source in (None, *WITH_A_LOGIN))):
        return Authority.OPERATOR, None, words
    # A shared session's `user_id` is only whoever opened it.
    if session.get("chat") != "dm" and (sender := SENDER.match(words)):
        return Authority.PERSON, sender[1], words[sender.end() :]
    return Authority.PERSON, None if overheard else str(user or source), words


def _decoded(value: object) -> object:
    """JSON inside a string, or else the value as it is: a model's arguments need not be valid."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _structure(text: str, column: str) -> object:
    if (value := _decoded(text)) is text:
        raise Unreadable(f"its `{column}` is not valid JSON")
    return value

"""Open WebUI's chat export. The tree in `history` is read; the flat `messages` repeat its main line."""

import html
import re
from collections.abc import Iterable, Iterator

from helm.memory.words import Artifact, Message, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.branches import Node, Tree, boilerplate, id_of, listed, typed
from helm.sweep.formats.reader import Entry, Record, RecordReader, Unreadable, arguments_text, blocks, label, text_of

REASONING = re.compile(
    r'^<details type="reasoning".*?(?:</details>|\Z)|^<(think|thinking)>.*?(?:</\1>|\Z)', re.M | re.S
)
TOOL_USE = re.compile(r'^<details type="(?:tool_calls|code_interpreter)"(.*?)(?:</details>|\Z)', re.M | re.S)


class OpenWebUi(RecordReader):
    NAME = "open-webui"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        match record:
            case {"history": {"messages": dict()}} | {"chat": {"history": dict()} | {"messages": list()}}:
                return True
        return isinstance(record.get("chat"), dict) and {"meta", "created_at"} <= record.keys()

    def read(self, record: Record, line: int | None) -> Iterator[Entry]:
        chat = record["chat"] if isinstance(record.get("chat"), dict) else record
        nodes, current = _nodes(chat)
        if not nodes:
            return
        conversation = id_of(record.get("id")) or id_of(chat.get("id")) or next(iter(nodes))
        match chat:
            case {"params": {"system": str(prompt)}} | {"system": str(prompt)}:
                yield boilerplate(prompt)
        yield from Tree(conversation, nodes, current, record.get("created_at") or chat.get("timestamp")).entries(
            _entries
        )


def _nodes(chat: Record) -> tuple[dict[str, Node], str | None]:
    match chat:
        case {"history": {"messages": dict(messages)} as history} if messages or not chat.get("messages"):
            return {key: _node(key, message) for key, message in messages.items()}, id_of(history.get("currentId"))
        case {"messages": list(flat)}:
            return listed(flat, "id", "parentId", "timestamp"), None
    raise Unreadable("it has neither a `history` nor `messages`")


def _node(key: str, message: object) -> Node:
    fields = message if isinstance(message, dict) else {}
    return Node(id_of(fields.get("parentId")), message, id_of(fields.get("id")) or key, fields.get("timestamp"))


def _entries(message: Record) -> Iterator[Entry]:
    text = text_of(message.get("content"))
    match label(message.get("role")):
        case "user":
            yield from typed(text)
            yield from _documents(message.get("files") or ())
        case "assistant":
            yield from _reply(text) if text.strip() else _output(message.get("output"))
        case "system":
            yield boilerplate(text)
        case "tool":
            yield Entry(ToolResult, Authority.TOOL, text)
        case _:
            raise Unreadable("its `role` is none of user, assistant, system and tool")


def _reply(text: str) -> Iterator[Entry]:
    text = REASONING.sub("", text)
    yield Entry(Message, Authority.ASSISTANT, TOOL_USE.sub("", text).strip())
    for use in TOOL_USE.findall(text):
        yield Entry(ToolResult, Authority.TOOL, html.unescape(use).strip())


def _output(output: object) -> Iterator[Entry]:
    yield from _reply(
        text_of([text_of(i.get("content")) for i in blocks(output) if i.get("type") in ("message", None)])
    )
    for item in blocks(output):
        if item.get("type") == "function_call":
            yield Entry(ToolCall, Authority.ASSISTANT, f"{item.get('name')}\n{arguments_text(item.get('arguments'))}")
        elif item.get("type") == "function_call_output":
            yield Entry(ToolResult, Authority.TOOL, text_of(item.get("output")))


def _documents(files: Iterable[Record]) -> Iterator[Entry]:
    for file in files:
        match file:
            case {"file": {"data": {"content": str(document)}}} | {"content": str(document)} if document.strip():
                yield Entry(Artifact, Authority.EXTERNAL, f"{file.get('name') or ''}\n{document}".strip())

"""ChatGPT's data export. Custom instructions have the role `user` too, and tool calls the role `assistant`."""

import re
from collections.abc import Iterable, Iterator

from helm.memory.words import Artifact, Message, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.branches import Node, Tree, boilerplate, id_of, typed
from helm.sweep.formats.reader import Entry, Record, RecordReader, Unreadable, label, text_of

REASONING = ("thoughts", "reasoning_recap")
REASONING_TOOL = "a8km123"  # the first reasoning models' summaries were filed as this tool's output
CONTEXT = ("user_editable_context", "model_editable_context", "system_error")
TEXT_FIELDS = ("title", "url", "text", "result", "user_profile", "user_instructions", "model_set_context")
# A reply's only mention of a name can be inside its placeholder.
ENTITY = re.compile(r'\ue200(?:entity|product_entity)\ue202\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
CITATION = re.compile(r" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]| ?【\d[\d:]*†[^【】]*】")


class ChatGpt(RecordReader):
    NAME = "chatgpt"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if isinstance(mapping := record.get("mapping"), dict) and mapping:
            return any(isinstance(node, dict) and "message" in node for node in mapping.values())
        marks = {"mapping", "current_node", "conversation_id", "create_time", "update_time"}
        return len(record.keys() & marks) > 1 and not record.keys() & {"messages", "role"}

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        if record.get("is_do_not_remember"):
            return ()
        if not isinstance(mapping := record.get("mapping"), dict):
            raise Unreadable("it has no `mapping` of messages")
        began = record.get("create_time")
        given = id_of(record.get("conversation_id")) or id_of(record.get("id"))
        conversation = given or f"{began}-{next(iter(mapping), '')}"
        nodes = {key: _node(node) for key, node in mapping.items()}
        return Tree(conversation, nodes, id_of(record.get("current_node")), began, conversation).entries(_entries)


def _node(node: object) -> Node:
    if not isinstance(node, dict):
        return Node(None, node)
    message = node.get("message")
    fields = message if isinstance(message, dict) else {}
    return Node(id_of(node.get("parent")), message, id_of(fields.get("id")), fields.get("create_time"))


def _entries(message: Record) -> Iterator[Entry]:
    author, content, metadata = message["author"], message.get("content") or {}, message.get("metadata") or {}
    shape, recipient = content.get("content_type", "text"), message.get("recipient") or "all"
    if shape in REASONING or author.get("name") == REASONING_TOOL:
        return
    text = text_of([*filter(None, _parts(content)), *(content[name] for name in TEXT_FIELDS if content.get(name))])
    hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    match label(author["role"]):
        case "tool":
            yield Entry(ToolResult, Authority.TOOL, text, speaker=author.get("name"))
        case "assistant" if recipient != "all":
            yield Entry(ToolCall, Authority.ASSISTANT, f"{recipient}\n{text}")
        case "assistant" if message.get("channel") == "analysis":
            return
        case role if role in ("system", "developer") or hidden or shape in CONTEXT:
            yield boilerplate(text)
        case "assistant":
            yield Entry(Message, Authority.ASSISTANT, _uncited(text))
        case "user" if shape in ("text", "multimodal_text"):
            yield from typed(text)
        case "user":
            yield Entry(Artifact, Authority.EXTERNAL, text)
        case _:
            raise Unreadable("its role is none of user, assistant, system and tool")


def _parts(content: Record) -> list[object]:
    parts = content.get("parts")
    return parts if isinstance(parts, list) else [parts]


def _uncited(text: str) -> str:
    return CITATION.sub("", ENTITY.sub(r"\1", text))

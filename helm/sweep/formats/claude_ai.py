"""Claude.ai's data export. A message's flat `text` can include thinking, so its blocks are read where it has any."""

import re
from collections.abc import Iterable, Iterator

from helm.memory.words import Artifact, Message, ToolCall, ToolResult
from helm.store.events import Authority
from helm.sweep.formats.branches import Tree, id_of, listed, typed
from helm.sweep.formats.reader import Entry, Record, RecordReader, Unreadable, arguments_text, blocks, label, text_of

UNSAID = re.compile(
    r"<antThinking>.*?(?:</antThinking>|\Z)|</?antml:cite\b[^<>]*>"
    r"|```\nThis block is not supported on your current device yet\.\n```",
    re.DOTALL,
)


class ClaudeAi(RecordReader):
    NAME = "claude-ai"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "chat_messages" in record

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        if not isinstance(messages := record.get("chat_messages"), list):
            raise Unreadable("it has no list of `chat_messages`")
        nodes, began = listed(messages, "uuid", "parent_message_uuid", "created_at"), record.get("created_at")
        conversation = id_of(record.get("uuid")) or f"{began}-{next(iter(nodes), '')}"
        return Tree(conversation, nodes, id_of(record.get("current_leaf_message_uuid")), began).entries(_entries)


def _entries(message: Record) -> Iterator[Entry]:
    content = list(blocks(message.get("content") or None))
    text = text_of([block for block in content if block.get("type") in ("text", "voice_note")])
    match label(message.get("sender")):
        case "human":
            yield from typed(text or message.get("text") or "")
        case "assistant":
            if not text and all(block.get("type") == "text" for block in content):
                text = message.get("text") or ""
            yield Entry(Message, Authority.ASSISTANT, UNSAID.sub("", text).strip())
        case _:
            raise Unreadable("its `sender` is neither human nor assistant")
    for block in content:
        if block.get("type") == "tool_use":
            yield Entry(ToolCall, Authority.ASSISTANT, f"{block.get('name')}\n{arguments_text(block.get('input'))}")
        elif block.get("type") == "tool_result":
            yield Entry(ToolResult, Authority.TOOL, text_of(block.get("content")), speaker=block.get("name"))
    for attachment in message.get("attachments") or ():
        if document := attachment.get("extracted_content"):
            yield Entry(Artifact, Authority.EXTERNAL, f"{attachment.get('file_name') or ''}\n{document}".strip())

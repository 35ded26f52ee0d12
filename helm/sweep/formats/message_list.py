"""Plain lists of `{role, content, name?, id?, timestamp?}`. One file is one conversation."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from helm.memory.words import Message, Output, System, ToolCall, ToolResult
from helm.store.events import Authority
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
from helm.sweep.formats.wrappers import peel

OUTPUT_OPENINGS = ("<returncode>", "<tool_response>", "<tool_result>", "<function_results>", "OBSERVATION:")


class MessageList(RecordReader):
    NAME = "message-list"

    scripted: bool = False  # a harness has been seen using the `user` role for output
    commanded: bool = False  # the last reply held a block for that harness to run

    @classmethod
    def recognises(cls, record: Record) -> bool:
        first = _messages(record)[0]
        return isinstance(first, dict) and {"role", "content"} <= _folded(first).keys()

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        """One bad message does not cost the rest of its list."""
        messages, faults = _messages(record), []
        for number, item in enumerate(messages, 1):
            try:
                message = _folded(item) if isinstance(item, dict) else {}
                at, given = moment(message.get("timestamp")), message.get("id")
                for entry in self._entries(message):
                    yield replace(entry, at=at, message_id=None if given is None else str(given))
            except Unreadable as error:
                faults.append(str(error) if item is record else f"in message {number}, {error}")
        if faults:
            raise Unreadable(faults[0] + (f" (and {len(faults) - 1:,} more)" if faults[1:] else ""))

    def _entries(self, message: Record) -> Iterator[Entry]:
        if not message.keys() & {"content", "tool_calls"}:
            raise Unreadable("it has no `content`")
        content, name = message.get("content"), str(message.get("name") or "").strip() or None
        text = text_of(content)
        match label(message.get("role")):
            case "user" | "human":
                self.scripted |= (output := text.lstrip().startswith(OUTPUT_OPENINGS))
                if output or (self.scripted and self.commanded):
                    yield Entry(Output, Authority.TOOL, text)
                else:
                    wrapped, words = peel(text, ("system-reminder",))
                    yield Entry(System, Authority.HARNESS, wrapped)
                    yield Entry(Message, Authority.PERSON if name else Authority.OPERATOR, words, speaker=name)
            case "assistant" | "model" | "ai":
                self.commanded = text.rstrip().endswith("```")
                yield Entry(Message, Authority.ASSISTANT, text, speaker=name)
            case "system" | "developer":
                yield Entry(System, Authority.HARNESS, text)
            case "tool" | "function":
                yield Entry(ToolResult, Authority.TOOL, text, speaker=name)
            case _:
                raise Unreadable("its `role` is none of user, assistant, system, developer and tool")
        for block in (*blocks(content), *blocks(message.get("tool_calls"))):
            match block:
                case {"function": {"name": tool, "arguments": given}} | {"name": tool, "input": given}:
                    yield Entry(ToolCall, Authority.ASSISTANT, f"{tool}\n{arguments_text(given)}")
                case {"type": "tool_result"}:
                    yield Entry(ToolResult, Authority.TOOL, text_of(block.get("content")))


def _messages(record: Record) -> list[object]:
    listed = _folded(record).get("messages")
    return listed if listed and isinstance(listed, list) else [record]


def _folded(message: Record) -> Record:
    return {label(key): value for key, value in message.items()}

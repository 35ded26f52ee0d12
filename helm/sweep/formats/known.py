"""Every reader, the most particular first."""

from helm.sweep.formats.claude_code import ClaudeCode
from helm.sweep.formats.message_list import MessageList
from helm.sweep.formats.reader import RecordReader

RECORD_READERS: tuple[type[RecordReader], ...] = (ClaudeCode, MessageList)

"""Every reader, the most particular first."""

from helm.sweep.formats.aider import Aider
from helm.sweep.formats.chatgpt import ChatGpt
from helm.sweep.formats.claude_ai import ClaudeAi
from helm.sweep.formats.claude_code import ClaudeCode
from helm.sweep.formats.codex import Codex
from helm.sweep.formats.gemini import Gemini
from helm.sweep.formats.hermes import Hermes
from helm.sweep.formats.markdown import LabelledMarkdown
from helm.sweep.formats.message_list import MessageList
from helm.sweep.formats.notes import Notes
from helm.sweep.formats.open_webui import OpenWebUi
from helm.sweep.formats.openclaw import OpenClaw
from helm.sweep.formats.reader import DatabaseReader, RecordReader, TextReader

DATABASE_READERS: tuple[type[DatabaseReader], ...] = (OpenClaw, Hermes)
RECORD_READERS: tuple[type[RecordReader], ...] = (
    *(ClaudeCode, Codex, Gemini, ChatGpt, ClaudeAi, OpenWebUi),
    *DATABASE_READERS,
    MessageList,
)
TEXT_READERS: tuple[type[TextReader], ...] = (Aider, LabelledMarkdown, Notes)

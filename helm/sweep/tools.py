"""Where AI tools keep their transcripts. Helm looks only at whether these places exist."""

import os
from pathlib import Path

# A tool's name, the variable that moves its folder, that folder, and the transcripts within it.
_PLACES = [
    ("claude-code", "CLAUDE_CONFIG_DIR", ".claude", ["projects"]),
    ("codex", "CODEX_HOME", ".codex", ["sessions", "archived_sessions"]),
    ("gemini", "", ".gemini", ["tmp"]),
    ("openclaw", "OPENCLAW_STATE_DIR", ".openclaw", ["agents/*/sessions", "agents/*/agent/openclaw-agent.sqlite"]),
    ("pi", "", ".pi", ["agent/sessions"]),
    ("hermes", "HERMES_HOME", ".hermes", ["state.db", "profiles/*/state.db", "sessions"]),
]


def tools_found() -> dict[str, list[Path]]:
    found = {}
    for name, _, _, patterns in _PLACES:
        if paths := [path.resolve() for pattern in patterns for path in sorted(tool_folder(name).glob(pattern))]:
            found[name] = paths
    return found


def tool_folder(tool: str) -> Path:
    [(variable, folder)] = [(variable, folder) for name, variable, folder, _ in _PLACES if name == tool]
    return Path(os.environ.get(variable) or Path.home() / folder).expanduser().absolute()


def transcript_folders(tool: str) -> list[Path]:
    """Where a tool whose places are plain folders will write, whether or not it has yet."""
    return [tool_folder(tool) / place for name, _, _, places in _PLACES if name == tool for place in places]

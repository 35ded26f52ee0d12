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
    for name, variable, folder, patterns in _PLACES:
        root = Path(os.environ.get(variable) or Path.home() / folder).expanduser()
        if paths := [path.resolve() for pattern in patterns for path in sorted(root.glob(pattern))]:
            found[name] = paths
    return found

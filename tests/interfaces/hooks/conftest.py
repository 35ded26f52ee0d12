import os

import pytest
from platformdirs import user_cache_path


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A home folder of the test's own, in which no coding agent has run."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(user_cache_path())))
    (user := tmp_path / "a user").mkdir()
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(user / "codex"))
    return user

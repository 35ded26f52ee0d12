"""Connecting a coding agent, and undoing that. All is worked out first, so that it can be shown, or refused whole."""

import difflib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.home.paths import Home, write_private
from helm.home.service import installed_command
from helm.home.tokens import Caller, identify, issue, revoke
from helm.interfaces.hooks import json_text, relay
from helm.interfaces.hooks.entries import Entries, Hooks, Server, TomlServer
from helm.store.ledger import Store
from helm.sweep import sources
from helm.sweep.tools import tool_folder, transcript_folders

CLAUDE_CODE = "claude-code"
AGENTS = (CLAUDE_CODE, "codex", "gemini")
HOOK_CALLER = Caller("claude-code hooks", "assistant")
LARGEST = 50 << 20  # bytes of a settings file
_BLANK = "{}\n"


class Connection(Struct):
    """What `connect` made, so that `disconnect` takes away no more. It holds nothing of the tool's settings."""

    files: list[str]
    made: dict[str, list[tuple[str, ...]]] = {}  # a file's containers; the empty one is the file itself
    watched: list[str] = []


class Edit(NamedTuple):
    path: Path
    before: str | None  # None is no file
    after: str | None

    @property
    def diff(self) -> str:
        """Without the lines around a change, which may hold other servers' keys."""
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
        return "\n".join(line for line in lines if not line.startswith("@@"))


class Plan(NamedTuple):
    agent: str
    edits: list[Edit]
    folders: list[str]  # to watch, or to stop watching
    connection: Connection | None  # as it will be


def connected(home: Home) -> list[str]:
    return [agent for agent in AGENTS if _record(home, agent).exists()]


def plan_connecting(store: Store, agent: str) -> Plan:
    files = [str(path) for path in _files(agent)]
    connection = _connection(store.home, agent) or Connection(files)
    if connection.files != files:
        raise BadInput(f"{agent} is connected through {connection.files[0]}; run `helm disconnect {agent}` first.")
    edits = [_edit(entries, connection, adding=True) for entries in _entries(store.home, agent, files)]
    watched = [watch.path for watch in sources.watches(store)]
    folders = [str(sources.watchable(store, folder)) for folder in transcript_folders(agent)]
    folders = [folder for folder in folders if not any(Path(folder).is_relative_to(path) for path in watched)]
    connection.watched = sorted({*connection.watched, *folders})
    return Plan(agent, [edit for edit in edits if edit.before != edit.after], folders, connection)


def plan_disconnecting(store: Store, agent: str) -> Plan:
    files = [str(path) for path in _files(agent)]
    connection = _connection(store.home, agent) or Connection(files)
    edits = [_edit(entries, connection, adding=False) for entries in _entries(store.home, agent, connection.files)]
    folders = [watch.path for watch in sources.watches(store) if watch.path in connection.watched]
    return Plan(agent, [edit for edit in edits if edit.before != edit.after], folders, None)


def carry_out(store: Store, plan: Plan) -> None:
    """The record is written first and removed last, so that either command finishes what a crash left."""
    home, record = store.home, _record(store.home, plan.agent)
    for edit in plan.edits:
        if _read(edit.path) != edit.before:
            raise HelmError(f"{edit.path} changed meanwhile, so nothing was done. Run the command again.")
    if plan.connection:
        write_private(record, msgspec.json.encode(plan.connection).decode())
    for edit in plan.edits:
        _write(edit)
    for folder in map(Path, plan.folders):
        sources.watch(store, folder, awaited=True) if plan.connection else sources.unwatch(store, folder)
    if plan.agent == CLAUDE_CODE:
        _set_token(home, wanted=plan.connection is not None)
    if not plan.connection:
        record.unlink(missing_ok=True)


def _set_token(home: Home, wanted: bool) -> None:
    path = home.root / relay.TOKEN
    if wanted and path.exists() and identify(home, path.read_text(encoding="utf-8")) == HOOK_CALLER:
        return
    path.unlink(missing_ok=True)
    with suppress(BadInput):
        revoke(home, HOOK_CALLER.name)
    if wanted:
        write_private(path, issue(home, HOOK_CALLER))


def _files(agent: str) -> list[Path]:
    if agent not in AGENTS:
        raise BadInput(f"Helm connects to {', '.join(AGENTS)}; it does not know {agent!r}.")
    folder = tool_folder(agent)
    if agent == CLAUDE_CODE:  # it reads no MCP server from settings.json
        beside = folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        return [folder / "settings.json", beside / ".claude.json"]
    return [folder / ("config.toml" if agent == "codex" else "settings.json")]


def _entries(home: Home, agent: str, files: list[str]) -> list[Entries]:
    server = (TomlServer if agent == "codex" else Server)(Path(files[-1]), home, str(installed_command()))
    return [*(Hooks(Path(file), home) for file in files[:-1]), server]


def _edit(entries: Entries, connection: Connection, adding: bool) -> Edit:
    path, before = entries.path, _read(entries.path)
    blank = "" if isinstance(entries, TomlServer) else _BLANK
    text = before if before and before.strip() else blank
    made = connection.made.setdefault(str(path), [])
    try:
        if adding:
            missing = [keys for keys in entries.containers() if entries.at(text, keys) is None]
            made += [keys for keys in ([()] if before is None else []) + missing if keys not in made]
            entries.parsed(after := entries.added(text))
            return Edit(path, before, after)
        after = entries.removed(text)
        for keys in sorted(filter(None, made), key=len, reverse=True):
            if entries.at(after, keys) in ({}, []):
                after = json_text.without_member(after, keys)
        entries.parsed(after)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"Helm cannot safely edit {path} ({error}), so nothing was changed.") from error
    return Edit(path, before, None if () in made and after == blank else before if after == text else after)


def _read(path: Path) -> str | None:
    try:
        if path.stat().st_size > LARGEST or not path.is_file():
            raise BadInput(f"{path} is not a file of under {LARGEST >> 20} MB, so nothing was changed.")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(
            f"Helm cannot read {path} ({getattr(error, 'strerror', 'not UTF-8')}); nothing was changed."
        ) from error


def _write(edit: Edit) -> None:
    """Through a link, and with the mode that the file had."""
    target = edit.path.resolve()
    draft = target.with_name(f".{target.name}.helm")
    try:
        if edit.after is None:
            target.unlink()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        write_private(draft, edit.after)
        if edit.before is not None:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise HelmError(f"Helm cannot write {target} ({error.strerror}); put that right and run this again.") from error


def _record(home: Home, agent: str) -> Path:
    return home.root / f"connected-{agent}.json"


def _connection(home: Home, agent: str) -> Connection | None:
    path = _record(home, agent)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Connection) if path.exists() else None
    except msgspec.DecodeError as error:
        raise HelmError(f"{path} is damaged; delete it, and run this again.") from error

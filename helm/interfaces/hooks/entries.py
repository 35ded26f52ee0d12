"""Helm's entries in another tool's settings. Each is known by the home that it names, so no other is ever touched."""

import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from helm.home.paths import Home
from helm.interfaces.hooks import json_text, relay

SERVER = "helm"
# An event, its matcher, and the seconds that the hook waits. A resumed conversation still holds its capsule.
HOOKS = (("SessionStart", "startup|clear|compact", 5), ("UserPromptSubmit", None, 1), ("PreCompact", None, 5))

_HEADER = rf"""[ \t]*\[mcp_servers\.["']?{SERVER}["']?[.\]]"""
_TABLE = re.compile(rf"(?:\r?\n)?^{_HEADER}.*(?:\n(?:(?={_HEADER})|(?![ \t]*\[)).*)*\n?", re.MULTILINE)
_REMARK = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Entries:
    """Those of one file. Its methods raise ValueError for a text that they cannot safely change."""

    path: Path
    home: Home

    def containers(self) -> list[tuple[str, ...]]:
        """What holds them, outermost first."""
        raise NotImplementedError

    def added(self, text: str) -> str:
        raise NotImplementedError

    def removed(self, text: str) -> str:
        raise NotImplementedError

    def parsed(self, text: str) -> Any:
        return json_text.parsed(text)

    def at(self, text: str, keys: tuple[str, ...]) -> Any:
        value = self.parsed(text)
        for key in keys:
            if not isinstance(value, dict):
                raise ValueError(f"what should hold `{key}` is not an object")
            if key not in value:
                return None
            value = value[key]
        return value

    def holding(self, text: str, keys: tuple[str, ...], kind: type) -> str:
        if (value := self.at(text, keys)) is None:
            return json_text.with_member(text, keys[:-1], keys[-1], kind())
        if not isinstance(value, kind):
            raise ValueError(f"`{'.'.join(keys)}` is not {'a list' if kind is list else 'an object'}")
        return text


class Hooks(Entries):
    def containers(self) -> list[tuple[str, ...]]:
        return [("hooks",), *(("hooks", event) for event, _, _ in HOOKS)]

    def added(self, text: str) -> str:
        wanted = {event: self._command(seconds) for event, _, seconds in HOOKS}
        if {keys[1]: command for keys, command in self._own(text)} == wanted:
            return text
        text = self.holding(self.removed(text), ("hooks",), dict)
        for event, matcher, seconds in reversed(HOOKS):
            handler = {"type": "command", "command": wanted[event], "timeout": seconds + 2}
            group = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
            text = json_text.with_member(self.holding(text, ("hooks", event), list), ("hooks", event), None, group)
        return text

    def removed(self, text: str) -> str:
        while own := next(self._own(text), None):
            _, event, group, *_ = keys = own[0]
            alone = len(self.parsed(text)["hooks"][event][group]["hooks"]) == 1
            text = json_text.without_member(text, keys[:3] if alone else keys)
        return text

    def _command(self, seconds: int) -> str:
        """Python exits 2 if Helm has been uninstalled, and that would block every prompt."""
        words = sys.executable, "-I", "-S", relay.__file__, str(self.home.root), str(seconds)
        return f"{shlex.join(words)} 2>/dev/null || true"

    def _own(self, text: str) -> Iterator[tuple[json_text.Keys, str]]:
        mark = re.compile(rf"hooks/relay\.py'? {re.escape(shlex.quote(str(self.home.root)))} ")
        for event, _, _ in HOOKS:
            for g, group in enumerate(_listed(self.at(text, ("hooks", event)))):
                for h, handler in enumerate(_listed(group.get("hooks") if isinstance(group, dict) else None)):
                    if isinstance(handler, dict) and mark.search(command := str(handler.get("command"))):
                        yield ("hooks", event, g, "hooks", h), command


@dataclass(frozen=True)
class Server(Entries):
    program: str
    SERVERS = "mcpServers"

    def containers(self) -> list[tuple[str, ...]]:
        return [(self.SERVERS,)]

    def added(self, text: str) -> str:
        old = self.at(text, (self.SERVERS, SERVER))
        if old is not None and not self._is_own(text):
            raise ValueError(f"it already has an MCP server named `{SERVER}` that is not this Helm's")
        if old and old.get("command") == self.program:
            return text
        entry = {"args": ["mcp"], "env": {"HELM_HOME": str(self.home.root)}} | (old or {})
        entry.pop("command", None)
        return self._with(self.removed(text), {"command": self.program} | entry)

    def removed(self, text: str) -> str:
        return self._without(text) if self._is_own(text) else text

    def _is_own(self, text: str) -> bool:
        return bool(self.at(text, (self.SERVERS, SERVER, "env", "HELM_HOME")) == str(self.home.root))

    def _with(self, text: str, entry: dict[str, Any]) -> str:
        return json_text.with_member(self.holding(text, (self.SERVERS,), dict), (self.SERVERS,), SERVER, entry)

    def _without(self, text: str) -> str:
        return json_text.without_member(text, (self.SERVERS, SERVER))


class TomlServer(Server):
    SERVERS = "mcp_servers"

    def containers(self) -> list[tuple[str, ...]]:
        return []

    def parsed(self, text: str) -> Any:
        return tomllib.loads(text.removeprefix("\ufeff"))

    def _with(self, text: str, entry: dict[str, Any]) -> str:
        table = ("\n" if text else "") + tomlkit.dumps({self.SERVERS: {SERVER: entry}}).replace("\n\n", "\n")
        return text + (table.replace("\n", "\r\n") if "\r\n" in text else table)

    def _without(self, text: str) -> str:
        """By lines, since a TOML library takes the comments that follow a table away with it."""
        cut = _TABLE.sub(_left_of, text)
        expected, got = ({self.SERVERS: {}} | self.parsed(each) for each in (text, cut))
        del expected[self.SERVERS][SERVER]
        if got != expected:
            raise ValueError(f"`{self.SERVERS}.{SERVER}` is no longer a table of its own")
        return cut


def _left_of(table: re.Match[str]) -> str:
    """Its comments, and the line break that parts what came before from what follows."""
    remarks, opening = "".join(_REMARK.findall(table[0])), table[0][: len(table[0]) - len(table[0].lstrip("\r\n"))]
    return opening + remarks if remarks or table.end() < len(table.string) else ""


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []

"""helm.toml. Every key has a default, and an unknown key is an error, so that a typo cannot pass for a choice."""

import re
import tomllib
from datetime import time
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from helm.errors import HelmError
from helm.home.paths import Home, write_private

_TIME = re.compile(r"(?P<hour>\d{1,2})(?::(?P<minute>[0-5]\d)(?::00)?)? ?(?P<half>am|pm)?", re.IGNORECASE)


class Operator(Struct, frozen=True, forbid_unknown_fields=True):
    address: str | None = None  # None until the operator has been asked
    names: tuple[str, ...] = ()

    @property
    def addressed_as(self) -> str:
        return "sir" if self.address is None else self.address


class Server(Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None


class Models(Struct, frozen=True, forbid_unknown_fields=True):
    chat: str = "auto"
    embedder: str = "Xenova/all-MiniLM-L6-v2"


class Seats(Struct, frozen=True, forbid_unknown_fields=True):
    frontman: str = "local"
    thinker: str = "local"
    dreamer: str = "local"
    judge: str = "local"
    researcher: str = "local"
    challenger: str = "local"
    friction: str = "local"
    parietal: str = "local"
    projenius: str = "local"


class Spending(Struct, frozen=True, forbid_unknown_fields=True):
    daily_cap: Annotated[float, Meta(ge=0)] = 2.0


class Dream(Struct, frozen=True, forbid_unknown_fields=True):
    at: time = time(3)


class Briefing(Struct, frozen=True, forbid_unknown_fields=True):
    digest_at: time = time(7)
    quiet_from: time = time(21)
    quiet_until: time = time(8)
    nudges_a_day: Annotated[int, Meta(ge=0)] = 2


class McpServer(Struct, frozen=True, forbid_unknown_fields=True):
    command: tuple[str, ...] = ()
    env: dict[str, str] = msgspec.field(default_factory=dict)
    url: str | None = None

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("An MCP server has either a `command` or a `url`")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    operator: Operator = Operator()
    server: Server = Server()
    models: Models = Models()
    seats: Seats = Seats()
    spending: Spending = Spending()
    dream: Dream = Dream()
    briefing: Briefing = Briefing()
    commands: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    mcp: dict[str, McpServer] = msgspec.field(default_factory=dict)


def load_settings(home: Home) -> Settings:
    try:
        document = tomllib.loads(home.settings.read_text(encoding="utf-8-sig"))
        _read_times(document)
        return msgspec.convert(document, Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, UnicodeDecodeError) as error:
        raise HelmError(f"{home.settings} needs correcting: {str(error).replace('`$.', '`')}.") from error


def _read_times(document: dict[str, Any]) -> None:
    """msgspec takes only "03:00:00", and people type "3:00" or "3am"."""
    for section, kind in ("dream", Dream), ("briefing", Briefing):
        table = document.get(section)
        for key in (key for key, held in kind.__annotations__.items() if held is time):
            if isinstance(table, dict) and key in table and not isinstance(table[key], time):
                table[key] = _time_of_day(str(table[key]), f"{section}.{key}")


def _time_of_day(text: str, key: str) -> time:
    if typed := _TIME.fullmatch(text.strip()):
        hour, minute, half = int(typed["hour"]), int(typed["minute"] or 0), (typed["half"] or "").lower()
        if half and 1 <= hour <= 12:
            return time(hour % 12 + 12 * (half == "pm"), minute)
        if not half and hour < 24:
            return time(hour, minute)
    raise msgspec.ValidationError(f'`{key}` must be a time of day, such as "07:30"')


def save_setting(home: Home, section: str, key: str, value: object) -> None:
    """Change one key, keeping the operator's comments and layout."""
    import tomlkit

    load_settings(home)
    document = tomlkit.parse(home.settings.read_text(encoding="utf-8-sig"))
    document.setdefault(section, tomlkit.table())[key] = value
    write_private(home.settings, tomlkit.dumps(document))

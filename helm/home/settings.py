"""helm.toml. Every key has a default, and an unknown key is an error, so that a typo cannot pass for a choice."""

import tomllib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from helm.errors import HelmError
from helm.home.paths import Home, write_private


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
    commands: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    mcp: dict[str, McpServer] = msgspec.field(default_factory=dict)


def load_settings(home: Home) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(home.settings.read_text(encoding="utf-8-sig")), Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, UnicodeDecodeError) as error:
        raise HelmError(f"{home.settings} needs correcting: {str(error).replace('`$.', '`')}.") from error


def save_setting(home: Home, section: str, key: str, value: object) -> None:
    """Change one key, keeping the operator's comments and layout."""
    import tomlkit

    load_settings(home)
    document = tomlkit.parse(home.settings.read_text(encoding="utf-8-sig"))
    document.setdefault(section, tomlkit.table())[key] = value
    write_private(home.settings, tomlkit.dumps(document))

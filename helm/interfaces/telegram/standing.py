"""How the channel stands. The courier leaves a note for each direction that is failing."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from helm.home.locks import is_locked, role_lock
from helm.home.paths import Home, write_private
from helm.orders.phone.pairing import load_link

DUTIES = ("receiving", "sending")


class Failure(Struct, frozen=True):
    duty: str
    what: str
    since: datetime


class Standing(Struct, frozen=True):
    state: Literal["off", "pairing", "expired", "paired"]
    running: bool
    bot: str | None = None
    server: str | None = None
    account: int | None = None
    failures: tuple[Failure, ...] = ()


def standing(home: Home) -> Standing:
    running = is_locked(role_lock(home, "courier"))
    if not (link := load_link(home)):
        return Standing("off", running)
    failures = tuple(filter(None, (_failure(home, duty) for duty in DUTIES)))
    state: Literal["pairing", "expired"] = "pairing" if link.pairing else "expired"
    return Standing("paired" if link.account else state, running, link.username, link.server, link.account, failures)


def note_failure(home: Home, duty: str, what: str) -> bool:
    """Returns whether it is news."""
    earlier = _failure(home, duty)
    if news := not earlier or earlier.what != what:
        failure = Failure(duty, what, earlier.since if earlier else datetime.now().astimezone())
        write_private(_note(home, duty), msgspec.json.encode(failure).decode())
    return news


def clear_failure(home: Home, duty: str) -> None:
    _note(home, duty).unlink(missing_ok=True)


def _failure(home: Home, duty: str) -> Failure | None:
    try:
        return msgspec.json.decode(_note(home, duty).read_bytes(), type=Failure)
    except FileNotFoundError:
        return None


def _note(home: Home, duty: str) -> Path:
    return home.run / f"telegram.{duty}"

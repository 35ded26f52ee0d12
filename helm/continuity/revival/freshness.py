"""Whether a binding still holds. A URL is never fetched, and nothing inside a folder is read unless it is a bound repository."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from helm.continuity.revival.bindings import Binding, bindings, differs, is_folder, last_verified
from helm.continuity.revival.records import Verified
from helm.continuity.revival.repositories import Unreadable, look_at
from helm.prose import day
from helm.store.ledger import Reader

SHORT_COMMIT = 8
Freshness = Literal["fresh", "moved", "missing", "unreadable", "unknown", "recorded"]
STALE: tuple[Freshness, ...] = ("moved", "missing", "unreadable")


class Checked(Struct, frozen=True):
    binding: Binding
    freshness: Freshness
    detail: str
    found: Verified | None = None  # a repository, as it is now
    last_verified: datetime | None = None

    def __str__(self) -> str:
        kind = "URL" if self.binding.kind == "url" else self.binding.kind
        return f"The {kind} {self.binding.target} ({self.binding.role}) {self.detail}."


def checked_bindings(store: Reader, project: str) -> list[Checked]:
    return [check(store, binding) for binding in bindings(store, project)]


def check(store: Reader, binding: Binding) -> Checked:
    if binding.kind == "chat" and not binding.by_operator:
        return Checked(binding, "recorded", f"is on record up to {day(binding.at)}")
    if binding.kind in ("url", "chat"):
        if "://" not in binding.target:
            return Checked(binding, "recorded", "is on record")
        return Checked(binding, "unknown", "may or may not be current, since Helm fetches no URL")
    if not is_folder(binding.target):
        return Checked(binding, "missing", "is missing" if binding.by_operator else "is not on this machine")
    if binding.kind == "folder":
        return Checked(binding, "fresh", "exists")
    return _repository(store, binding)


def _repository(store: Reader, binding: Binding) -> Checked:
    last = last_verified(store, binding.id)
    when = last.said_at if last else None
    try:
        found = look_at(binding.target)
    except Unreadable:
        return Checked(binding, "unreadable", "exists, but git could not read it", None, when)
    if last and differs(found, last):
        moved = f"is now {_position(found)}; on {day(last.said_at)} it was {_position(last.payload)}"
        return Checked(binding, "moved", moved, found, when)
    return Checked(binding, "fresh", f"is {_position(found)}", found, when)


def _position(found: Verified) -> str:
    where = f"at {found.head[:SHORT_COMMIT]}" if found.head else "without a commit"
    changes = " with uncommitted changes" if found.dirty else " with nothing uncommitted"
    return where + (f" on {found.branch}" if found.branch else "") + changes

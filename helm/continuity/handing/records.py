"""Handoffs and rotations. Each has the capsule's sources as its parents, so that `forget` reaches it."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from helm.continuity.capsule.lines import Line
from helm.memory.echoes import HELM_TAG
from helm.memory.words import System
from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

_CAPSULE = re.compile(rf"<{HELM_TAG}>(?:(?!<{HELM_TAG}>).)*?</{HELM_TAG}>", re.DOTALL)


class HandedOff(Payload, frozen=True):
    """It holds ids of events, and no words of theirs."""

    TYPE = "handoff"
    provider: str
    scope: str  # "project", or the id of one conversation in it
    objective: tuple[str, ...]
    decisions: tuple[str, ...]
    constraints: tuple[str, ...]
    privacy: Literal["shareable"]  # what is local-only is never handed off
    digest: str
    characters: int


class Rotated(Payload, frozen=True):
    """The whole of a swap. Its project is the scope of the window that it replaces."""

    TYPE = "chat.rotated"
    start: str  # the message with which the new window opens
    brief: tuple[Line, ...]  # for the local model
    full: tuple[Line, ...]  # for a stronger engine


def fingerprint(capsule: str) -> str:
    """The same however a paste has changed its spacing."""
    return hashlib.sha256("".join(capsule.split()).encode()).hexdigest()


def latest_rotation_after(store: Reader, seq: int) -> Event[Rotated] | None:
    sql = f"SELECT max(seq) FROM events INDEXED BY rotations WHERE type = '{Rotated.TYPE}'"
    return next(iter(store.events(Rotated, f"WHERE seq = ({sql}) AND seq > ?", seq)), None)


def _handed(tx: Transaction, event: Event[HandedOff]) -> None:
    handed = event.payload
    tx.execute("INSERT INTO handoffs VALUES (?, ?, ?, ?)", event.seq, event.project, handed.provider, handed.digest)


def _sighted(tx: Transaction, event: Event[System]) -> None:
    for capsule in _CAPSULE.findall(event.payload.text):
        tx.execute("INSERT OR IGNORE INTO capsule_sightings VALUES (?, ?)", event.seq, fingerprint(capsule))


HANDOFFS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("handoffs", "capsule_sightings"),
    projectors={HandedOff: _handed, System: _sighted},
)

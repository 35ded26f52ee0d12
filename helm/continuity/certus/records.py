"""What a run of Certus found. A result holds scores and none of the corpus's words."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from helm.store.events import Event, Payload
from helm.store.ledger import Transaction
from helm.store.schema import Feature

Class = Literal[
    "objective", "completed", "open_thread", "decision", "reason", "constraint", "exact_value", "concession"
]
Candidate = Literal["capsule", "tail", "summary", "tightened"]

RIGHT, PARTIAL, ABSENT, WRONG = 1.0, 0.5, 0.0, -0.5


class Doubt(Struct, frozen=True):
    key: str  # a digest of the probe and the passage
    referral: str
    if_rejected: float


class Mark(Struct, frozen=True, omit_defaults=True):
    window: str
    probe: int  # counted from 1
    kind: Class
    score: float
    doubt: Doubt | None = None


class Entry(Struct, frozen=True, omit_defaults=True):
    candidate: Candidate
    marks: tuple[Mark, ...]
    first_time: int  # windows for which its first attempt was valid
    engine: str | None = None
    retries: int = 0
    failures: int = 0  # windows for which no attempt was
    addressed: int | None = None  # windows in which it kept the form of address, if there was one to keep


class Examined(Payload, frozen=True):
    TYPE = "certus.result"
    corpus: str  # a digest: results with the same one, and the same judge, can be compared
    blind: bool
    judge: str
    entries: tuple[Entry, ...]
    unquoted: int = 0  # verdicts of the seat's that were missing or did not quote, and were marked by the keys


def _examined(tx: Transaction, event: Event[Examined]) -> None:
    result = event.payload
    tx.execute("INSERT INTO certus_runs VALUES (?, ?, ?)", event.seq, event.id, result.corpus)
    for entry in result.entries:
        if entry.engine:
            tx.execute("INSERT OR IGNORE INTO certus_engines VALUES (?, ?)", event.seq, entry.engine)
        for doubt in (mark.doubt for mark in entry.marks if mark.doubt):
            tx.execute("INSERT OR IGNORE INTO certus_doubts VALUES (?, ?, ?)", event.seq, doubt.key, doubt.referral)


CERTUS = Feature(
    Path(__file__).with_name("migrations"), ("certus_runs", "certus_engines", "certus_doubts"), {Examined: _examined}
)

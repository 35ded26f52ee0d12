"""What is kept of a dream. A failure is an event; when a dream ran is working state, so a quiet one adds nothing."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction
from helm.store.schema import Feature

DREAMT = "dreamt"  # a cursor: the Unix time at which the last dream to reach its end began
START = "start"  # stands for the phase of a dream that died outside any


class PhaseFailed(Payload, frozen=True):
    TYPE = "dream.failed"
    phase: str
    reason: str  # never the words of a conversation


class PhaseFailure(Struct, frozen=True):
    phase: str
    reason: str
    at: datetime


def failures_since(store: Reader, seq: int) -> list[PhaseFailure]:
    """Each phase's latest failure after this point in the ledger, whether or not it has since succeeded."""
    return [failure for _, failure in _latest_failures(store, seq)]


def standing_failures(store: Reader) -> list[PhaseFailure]:
    """Of the phases that failed when they were last tried."""
    return [failure for seq, failure in _latest_failures(store, 0) if seq > store.cursor(_mended(failure.phase))]


def note_failure(store: Store, phase: str, reason: str) -> None:
    with store.write() as tx:
        tx.append(PhaseFailed(phase, reason), Authority.INFERRED)


def note_success(store: Store, phase: str) -> None:
    if any(failure.phase == phase for failure in standing_failures(store)):
        with store.write() as tx:
            tx.move_cursor(_mended(phase), tx.tip.seq)


def last_dream(store: Reader) -> datetime | None:
    return datetime.fromtimestamp(began, UTC) if (began := store.cursor(DREAMT)) else None


def _latest_failures(store: Reader, after: int) -> list[tuple[int, PhaseFailure]]:
    rows = store.rows(
        "SELECT max(seq), phase, reason, at FROM dream_failures WHERE seq > ? GROUP BY phase ORDER BY 1", after
    )
    return [(seq, PhaseFailure(phase, reason, datetime.fromisoformat(at))) for seq, phase, reason, at in rows]


def _mended(phase: str) -> str:
    return f"dream.mended.{phase}"


def _failed(tx: Transaction, event: Event[PhaseFailed]) -> None:
    row = event.seq, event.payload.phase, event.payload.reason, event.said_at.isoformat()
    tx.execute("INSERT INTO dream_failures VALUES (?, ?, ?, ?)", *row)


DREAMS = Feature(
    migrations=Path(__file__).with_name("migrations"),
    tables=("dream_failures",),
    projectors={PhaseFailed: _failed},
)

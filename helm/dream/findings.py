"""What a dream left for the operator."""

from datetime import datetime

from msgspec import Struct

from helm.dream.records import PhaseFailure
from helm.memory.beliefs.records import beliefs
from helm.memory.truth.conflicts import conflicts
from helm.store.ledger import Store
from helm.store.nightly import nightly_backups


class Findings(Struct, frozen=True):
    conflicts: int
    beliefs: int  # new to the queue
    stale: int
    backup: str | None  # None if the last one holds everything
    failures: list[PhaseFailure]


def findings_since(store: Store, seq: int, began: datetime, failures: list[PhaseFailure]) -> Findings:
    flagged = "SELECT count(DISTINCT statement) FROM stale_flags WHERE seq > ?"
    made = [path for path in nightly_backups(store.home)[-1:] if path.stat().st_mtime >= began.timestamp()]
    return Findings(
        conflicts=sum(conflict.seq > seq for conflict in conflicts(store)),
        beliefs=sum(belief.changed > seq for belief in beliefs(store, status="proposed")),
        stale=store.value(flagged, seq),
        backup=str(made[0]) if made else None,
        failures=failures,
    )

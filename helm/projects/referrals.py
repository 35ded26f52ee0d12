"""A yes-or-no question for the operator's review queue. Whoever asked reads the answer from the view `referrals`."""

from collections.abc import Sequence

from helm.errors import BadInput
from helm.projects.lineage import owns
from helm.projects.reach import work_out_reach
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

MERGE = "merge"  # the kind that names two projects


class Referred(Payload, frozen=True):
    TYPE = "referral"
    kind: str
    text: str
    why: str


class ReferralRuled(Payload, frozen=True):
    TYPE = "referral.ruled"
    referral: str
    accepted: bool | None  # None opens it again


def refer(tx: Transaction, kind: str, text: str, why: str, project: str | None, parents: Sequence[str] = ()) -> str:
    return tx.append(Referred(kind, text, why), Authority.INFERRED, project=project, parents=parents).id


def record_ruling(tx: Transaction, beginning: str, accepted: bool | None) -> None:
    referral = tx.find_id(beginning, "referral_rows", "question")
    [(project, before)] = tx.rows("SELECT project, accepted FROM referrals WHERE id = ?", referral)
    if before is None and accepted is None:
        raise BadInput("That question has not been ruled on, so there is nothing to undo.")
    if before == accepted:
        raise BadInput(f"That is already {'ratified' if accepted else 'rejected'}.")
    tx.append(ReferralRuled(referral, accepted), Authority.OPERATOR, project=project, parents=[referral])


def open_referrals(store: Reader, project: str | None, most: int) -> list[Event[Referred]]:
    """The oldest first. A merge names two projects, so it is put only to someone who sees them all."""
    waiting = f"""SELECT seq FROM referrals WHERE accepted IS NULL AND {owns("?1")} AND (?1 IS NULL OR kind != ?3)
                 ORDER BY seq LIMIT ?2"""
    return store.events(Referred, f"WHERE seq IN ({waiting}) ORDER BY seq", project, most, MERGE)


def _referred(tx: Transaction, event: Event[Referred]) -> None:
    tx.execute("INSERT INTO referral_rows VALUES (?, ?, ?, ?)", event.seq, event.id, event.payload.kind, event.project)


def _ruled(tx: Transaction, event: Event[ReferralRuled]) -> None:
    ruling = event.payload
    tx.execute("INSERT INTO referral_rulings VALUES (?, ?, ?)", event.seq, ruling.referral, ruling.accepted)
    work_out_reach(tx)


REFERRALS = Feature(
    tables=("referral_rows", "referral_rulings"), projectors={Referred: _referred, ReferralRuled: _ruled}
)

"""The gate. It is narrow until the operator widens it, and it is wide only while their own verdicts support that."""

from msgspec import Struct

from helm.errors import BadInput
from helm.memory.beliefs.records import Changed, GateSet, beliefs
from helm.store.events import Authority
from helm.store.ledger import Reader, Store

LEAST_VERDICTS = 20
LATEST = 40  # verdicts that count
LEAST_RATE = 0.9


class Gate(Struct, frozen=True):
    widened: bool  # by the operator
    supported: bool  # by their verdicts
    verdicts: int
    ratified: int  # as proposed, with no edit

    @property
    def wide(self) -> bool:
        return self.widened and self.supported

    @property
    def record(self) -> str:
        return f"You ratified {self.ratified} of the last {self.verdicts} beliefs as they were proposed"


def gate(store: Reader) -> Gate:
    """Each belief counts once, by the operator's latest verdict."""
    sql = f"""SELECT state = 'ratified' AND NOT edited FROM (
                  SELECT max(seq) AS latest, state, sum(body ->> 'text' NOT NULL) AS edited
                  FROM belief_changes JOIN payloads USING (seq) WHERE signed GROUP BY belief
              ) ORDER BY latest DESC LIMIT {LATEST}"""
    verdicts = store.column(sql)
    supported = len(verdicts) >= LEAST_VERDICTS and sum(verdicts) >= LEAST_RATE * len(verdicts)
    widened = bool(store.value("SELECT wide FROM belief_gates ORDER BY seq DESC LIMIT 1"))
    return Gate(widened, supported, len(verdicts), sum(verdicts))


def widen(store: Store) -> Gate:
    with store.write() as tx:
        if not (now := gate(tx)).supported:
            raise BadInput(f"{now.record}, and widening the gate takes {LEAST_RATE:.0%} of at least {LEAST_VERDICTS}.")
        if not now.widened:
            tx.append(GateSet(True), Authority.OPERATOR)
        return gate(tx)


def narrow(store: Store) -> Gate:
    """What came through without a signature goes back to the queue."""
    with store.write() as tx:
        if gate(tx).widened:
            tx.append(GateSet(False), Authority.OPERATOR)
        for belief in beliefs(tx, status="ratified"):
            if not belief.signed:
                tx.append(Changed(belief.id, "proposed"), Authority.INFERRED, project=belief.project)
        return gate(tx)

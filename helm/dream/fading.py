"""Beliefs weaken, recover and retire by rule, from their evidence and the date. No model takes part."""

from datetime import UTC, date, datetime

from helm.home.locks import yield_to_turns
from helm.memory.beliefs.records import LEAST_EVIDENCE, Changed
from helm.store.events import Authority
from helm.store.ledger import Reader, Store

DAY = 86_400
UNSUPPORTED = 180  # days until a belief weakens, or leaves the queue
GRACE = 60  # days from weakening to retiring


def fade(store: Store, now: datetime) -> None:
    for belief, project in store.rows("SELECT id, project FROM belief_states WHERE state != 'rejected'"):
        if _due(store, belief, now):
            yield_to_turns(store.home)
            with store.write() as tx:
                if change := _due(tx, belief, now):  # the operator may have acted meanwhile
                    tx.append(change, Authority.INFERRED, said_at=now, project=project)


def _due(store: Reader, belief: str, now: datetime) -> Changed | None:
    made = store.rows(
        "SELECT seq, unixepoch(said_at), state FROM belief_states JOIN events USING (seq) WHERE belief_states.id = ?",
        belief,
    )
    if not made or (state := made[0][2]) == "rejected":
        return None
    # Any act of the operator's, an undoing too, answers all that was known by then.
    sql = "SELECT seq, said FROM belief_change_rows WHERE belief = ? AND (signed OR state = 'proposed') ORDER BY seq"
    answered, affirmed = [made[0][:2], *store.rows(sql, belief)][-1]
    sql = "SELECT seq, said FROM belief_changes WHERE belief = ? ORDER BY seq"
    changed, since = [made[0][:2], *store.rows(sql, belief)][-1]
    evidence = store.rows("SELECT seq, said, supports FROM belief_evidence WHERE belief = ?", belief)
    support = [(seq, said) for seq, said, supports in evidence if supports]
    supported = max((said for _, said in support), default=0)
    against = [said for seq, said, supports in evidence if not supports and seq > answered and said >= supported]
    idle = now.timestamp() - max(supported, affirmed) > UNSUPPORTED * DAY
    why = "you have said otherwise since" if against else f"nothing has supported it for {UNSUPPORTED} days"

    if state == "retired":
        again = [said for seq, said in support if seq > changed]
        revived = len(again) >= LEAST_EVIDENCE and _days(again) > 1 and not (against or idle)
        return Changed(belief, "proposed") if revived else None
    if state == "proposed":
        return Changed(belief, "retired", why=why) if idle or _days(against) > 1 else None
    if state == "ratified":
        return Changed(belief, "weakening", why=why) if against or idle else None
    if not (against or idle):
        return Changed(belief, "ratified")
    again = [said for seq, said, supports in evidence if not supports and seq > changed and said >= supported]
    overdue = now.timestamp() - max(since, affirmed) > GRACE * DAY
    return Changed(belief, "retired", why=why) if overdue or (again and _days(against) > 1) else None


def local_day(moment: int) -> date:
    return datetime.fromtimestamp(moment, UTC).astimezone().date()


def _days(moments: list[int]) -> int:
    return len(set(map(local_day, moments)))

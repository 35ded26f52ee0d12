"""What needs the operator, ranked by deadline and by what they have ratified. How lately it was said counts for nothing."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from helm.briefing.items import conflict_item, dated, days_until, hour_of, near, promise_item, waiting_item
from helm.briefing.records import Item, muted_ids
from helm.home.settings import Models
from helm.memory.beliefs.records import Belief, beliefs
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import Promise, promises_near
from helm.memory.truth.conflicts import conflicts
from helm.projects.lineage import owns
from helm.prose import counted, one_line
from helm.store.events import id_of
from helm.store.ledger import Store

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WORTH_SAYING = 30  # weights run from 0 to 100
BELIEVED = 25  # added to what a ratified belief bears on
BEARS_ON = 0.37  # the least cosine between a belief and what it bears on
WEARIED = (
    8  # taken off for each day of the past week on which the operator read it and let it be, unless its day is near
)
MOST_COMPARED = 60
DAY = 86_400
BEHIND, AHEAD = timedelta(days=46), timedelta(days=17)  # beyond these, `_standing` gives a promise no weight

_last_vectors: "dict[str, NDArray[np.float32]]" = {}


class Need(NamedTuple):
    weight: float
    item: Item
    pressing: bool = False


def ranked_needs(store: Store, project: str | None, now: datetime) -> list[Item]:
    muted = muted_ids(store)
    needs = [need for need in _candidates(store, project, now) if need.item.id not in muted]
    needs = sorted((_wearied(store, need, now) for need in needs), key=lambda need: -need.weight)
    needs = [need for need in needs if need.weight + BELIEVED >= WORTH_SAYING]
    own = [belief for belief in beliefs(store, project, "ratified") if belief.kind != "unreliability"]  # not of a tool
    needs[:MOST_COMPARED] = _believed(needs[:MOST_COMPARED], own)
    return [need.item for need in sorted(needs, key=lambda need: -need.weight) if need.weight >= WORTH_SAYING]


def start_of_day(now: datetime, days_on: int = 0) -> datetime:
    return datetime.combine(now.astimezone().date() + timedelta(days=days_on), time()).astimezone()


def _candidates(store: Store, project: str | None, now: datetime) -> Iterator[Need]:
    for promise in promises_near(store, project, now, BEHIND, AHEAD):
        weight, why = _standing(promise, now)
        if weight > 0:
            pressing = promise.due is not None and not promise.overdue
            yield Need(weight, promise_item(store, promise, why), pressing)
    for order in store.column(f"SELECT id FROM orders WHERE status = 'waiting' AND {owns('?1')}", project):
        yield Need(80, waiting_item(store, order), pressing=True)
    for conflict in conflicts(store, project):
        if conflict.against_decision:
            yield Need(68, conflict_item(store, conflict))
    yield from _dates(store, project, now)


def _standing(promise: Promise, now: datetime) -> tuple[float, str]:
    """A promise weighs most on its day, and less the longer it has lapsed. One to a person outweighs one to oneself."""
    mine, made = promise.direction is Direction.OWES, promise.quotes[0].said_at
    extra = 4 * bool(promise.who) + 2 * min(len(promise.quotes) - 1, 2)
    promised = f"{'You promised it' if mine else 'Promised to you'} {near(made, now)}"
    if promise.due is None:
        age = -days_until(made, now)
        weight = 30 if 3 <= age <= 30 and promise.who else 10 if age <= 30 else -extra
        return weight + extra, f"Open for {counted(max(age, 1), 'day')}, with no date. {promised}."
    days = days_until(promise.due, now)
    if promise.overdue:
        late = (
            f"{counted(-days, 'day')} overdue" if days < -1 else f"Was due {near(promise.due, now)}{hour_of(promise)}"
        )
        return (78 if mine else 62) + 2 * days + extra, f"{late}. {promised}{'' if mine else '; time to chase'}."
    weight = (90, 72, 55, 45, 35)[days] if days < 5 else 20 if days < 15 else -extra
    return weight - 35 * (not mine) + extra, f"Due {near(promise.due, now)}{hour_of(promise)}. {promised}."


def _dates(store: Store, project: str | None, now: datetime) -> Iterator[Need]:
    """What the operator said, on an earlier day, would fall today or in the next two days."""
    sql = f"""SELECT s.id, s.text, min(d.start), s.said, s.project, events.id
              FROM statement_dates AS d CROSS JOIN statements AS s ON s.id = d.statement JOIN events ON seq = s.message
              WHERE d.start >= ?1 AND d.start < ?2 AND d.stop - d.start <= {DAY + 3600} AND d.stop > ?3 AND s.said < ?1
                  AND s.authority = 'operator' AND {owns("?4", "+s.project")}
                  AND s.kind IN ('fact', 'objective', 'constraint', 'decision', 'commitment')
                  AND NOT EXISTS (SELECT 1 FROM promise_mentions WHERE statement = s.id)
                  AND NOT EXISTS (SELECT 1 FROM superseded WHERE statement = s.id)
              GROUP BY s.id ORDER BY 3"""
    span = start_of_day(now).timestamp(), start_of_day(now, 3).timestamp()
    for statement, text, start, said, its, message in store.rows(sql, *span, now.timestamp(), project):
        falls = datetime.fromtimestamp(start, UTC)
        why = f"That is {near(falls, now)}. You said so on {dated(datetime.fromtimestamp(said, UTC), now)}."
        item = Item("date", statement, f"“{one_line(text)}”", why, None, its, (message,))
        yield Need((70, 52, 25)[days_until(falls, now)], item, pressing=True)


def _wearied(store: Store, need: Need, now: datetime) -> Need:
    if need.pressing:
        return need
    sql = """SELECT count(DISTINCT date(at, 'unixepoch', 'localtime')) FROM raised JOIN read_digests USING (seq)
             WHERE raised.id = ? AND at >= ? AND at < ?"""
    week = start_of_day(now, -6).timestamp(), start_of_day(now).timestamp()
    return need._replace(weight=need.weight - WEARIED * store.value(sql, need.item.id, *week))


def _believed(needs: Sequence[Need], ratified: Sequence[Belief]) -> list[Need]:
    if not (needs and ratified):
        return list(needs)
    vectors = _embedded([*(need.item.text for need in needs), *(belief.text for belief in ratified)])
    likeness = vectors[: len(needs)] @ vectors[len(needs) :].T
    return [
        _raised_by(need, ratified[int(row.argmax())]) if row.max() >= BEARS_ON else need
        for need, row in zip(needs, likeness, strict=True)
    ]


def _embedded(texts: Sequence[str]) -> "NDArray[np.float32]":
    """Loading the model takes longer than a page may, so the last call's vectors are kept, and no others."""
    import numpy as np

    from helm.seats.encoders import Embedder

    global _last_vectors
    known = dict(_last_vectors)
    if new := [text for text in texts if id_of(text) not in known]:
        embedder = Embedder(Models().embedder, threads=1)  # the default one, which BEARS_ON was set for
        known |= zip(map(id_of, new), embedder.embed(new), strict=True)
    _last_vectors = {key: known[key] for key in map(id_of, texts)}
    return np.array([known[id_of(text)] for text in texts])


def _raised_by(need: Need, belief: Belief) -> Need:
    why = f"{need.item.why} You hold: “{one_line(belief.text, 80)}”"
    project = need.item.project if belief.project == need.item.project else None  # a project sees only its own beliefs
    item = replace(need.item, why=why, project=project, sources=(*need.item.sources, belief.event))
    return Need(need.weight + (BELIEVED / 2 if belief.weakening else BELIEVED), item, need.pressing)

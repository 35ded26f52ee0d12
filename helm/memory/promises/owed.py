"""The two lists, and the operator's own say over them."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from helm.memory.promises.matching import merged
from helm.memory.promises.matters import Direction, State
from helm.memory.promises.records import Marked, Mentioned, Reported
from helm.memory.words import Source, Words
from helm.projects.lineage import may_read, readable
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Store, listed


class Quote(Struct, frozen=True):
    text: str
    event: str
    said_at: datetime
    source: Source


class Promise(Struct, frozen=True):
    id: str
    direction: Direction
    who: str | None
    what: str
    deed: str | None  # the kind of its verb; None if `what` is only a thing
    state: State
    due: datetime | None  # the time given, or else the last second of the last day
    due_phrase: str | None
    timed: bool
    overdue: bool
    project: str | None
    quotes: tuple[Quote, ...]  # each time that it was spoken of, oldest first
    closed_by: Quote | None  # None too if the operator closed it by command


def promises(
    store: Store, project: str | None = None, *, closed: bool = False, now: datetime | None = None
) -> list[Promise]:
    """The open ones, or with `closed` all, soonest due first. A project sees only what it may read."""
    with store.snapshot():
        sql = "SELECT DISTINCT promise FROM commitment_states WHERE ? OR state = 'open'"
        found = promises_named(store, store.column(sql, closed), project, now or datetime.now(UTC))
    return _soonest_first(found)


def promises_near(
    store: Reader, project: str | None, now: datetime, behind: timedelta, ahead: timedelta
) -> list[Promise]:
    """The open ones that were spoken of, or were ever due, within this stretch. Soonest due first."""
    sql = """SELECT DISTINCT promise FROM commitment_states WHERE state = 'open' AND promise IN (
                 SELECT promise FROM promise_mention_rows WHERE matter ->> '$.due[1]' BETWEEN ?1 AND ?2
                 UNION ALL SELECT promise FROM promise_mention_rows WHERE said >= ?1
             )"""
    near = store.column(sql, (now - behind).timestamp(), (now + ahead).timestamp())
    return _soonest_first(promises_named(store, near, project, now))


def _soonest_first(found: list[Promise]) -> list[Promise]:
    return sorted(
        found, key=lambda promise: (promise.due is None, promise.due or promise.quotes[0].said_at, promise.id)
    )


def page_of_promises(store: Reader, direction: Direction, closed: bool, most: int, skip: int) -> list[Promise]:
    """The open ones, soonest due first, or else the closed ones, the last closed first."""
    mention = "(SELECT {} FROM promise_mentions WHERE promise = p.promise AND {} LIMIT 1)"
    way = mention.format("coalesce(matter ->> 'direction', 'owes')", "NOT moves ORDER BY said, message, seq")
    due = mention.format("matter ->> '$.due[1]'", "matter -> 'due' NOT NULL ORDER BY said DESC, message DESC, seq DESC")
    sql = f"""SELECT promise FROM (SELECT DISTINCT promise, closed_at FROM commitment_states WHERE (state != 'open') = ?1) AS p
              WHERE {way} = ?2 ORDER BY {"closed_at DESC" if closed else f"{due} NULLS LAST"}, promise LIMIT ?3 OFFSET ?4"""
    ids = store.column(sql, closed, direction.value, most, skip)
    return sorted(promises_named(store, ids, None, datetime.now(UTC)), key=lambda promise: ids.index(promise.id))


def mark(store: Store, beginning: str, state: State) -> Promise:
    """Close, drop or reopen the promise whose id begins this way."""
    with store.write() as tx:
        promise = tx.find_id(beginning, "(SELECT promise AS id FROM promise_mentions WHERE NOT moves)", "promise")
        rows = tx.rows("SELECT statement, project FROM promise_mentions WHERE promise = ? ORDER BY seq", promise)
        tx.append(Marked(tuple(statement for statement, _ in rows), state), Authority.OPERATOR, project=rows[0][1])
        return promises_named(tx, [promise], None, datetime.now(UTC))[0]


def promises_named(store: Reader, ids: list[str], project: str | None, now: datetime) -> list[Promise]:
    sql = f"""SELECT seq FROM promise_mentions WHERE promise IN (SELECT value FROM json_each(?1)) AND {may_read("?2")}
             ORDER BY said, message, seq"""
    seqs = store.column(sql, listed(ids), project)
    events, mentions = store.events_at(Mentioned, seqs), defaultdict(list)
    for seq in seqs:
        mentions[events[seq].payload.promise].append(events[seq])
    return [
        _promise(store, own, project, now) for own in mentions.values() if not all(event.payload.moves for event in own)
    ]


def _promise(store: Reader, mentions: list[Event[Mentioned]], project: str | None, now: datetime) -> Promise:
    promise = mentions[0].payload.promise
    matter = merged([event.payload.matter for event in mentions if not event.payload.moves])
    due = merged([event.payload.matter for event in mentions]).due
    by = datetime.fromtimestamp(due.by - (not due.timed), UTC).astimezone() if due and due.by is not None else None
    [(state, closer)] = store.rows("SELECT state, closed_by FROM commitment_states WHERE promise = ? LIMIT 1", promise)
    reports = store.events(
        Reported, "WHERE seq = (SELECT max(seq) FROM promise_report_rows WHERE statement = ?)", closer
    )
    return Promise(
        id=promise,
        direction=matter.direction or Direction.OWES,
        who=matter.who,
        what=matter.what,
        deed=None if matter.noun else matter.deed,
        state=State(state),
        due=by,
        due_phrase=due.phrase if due else None,
        timed=bool(due and due.timed),
        overdue=state == State.OPEN and by is not None and by < now,
        project=next((event.project for event in mentions if event.project), None),
        quotes=tuple(_quote(store, event.payload) for event in mentions),
        closed_by=next(
            (
                _quote(store, report.payload)
                for report in reports
                if not project or report.project in readable(store, project)
            ),
            None,
        ),
    )


def _quote(store: Reader, said: Mentioned | Reported) -> Quote:
    [message] = store.events(Words, "WHERE id = ?", said.message)
    return Quote(message.payload.text[slice(*said.span)], message.id, message.said_at, message.payload.source)

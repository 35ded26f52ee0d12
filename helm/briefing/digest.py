"""The digest. It covers all that followed the last one read on an earlier day, so a newer one can stand in for it."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from msgspec.structs import replace

from helm.briefing import review
from helm.briefing.calendar.today import todays_calendar
from helm.briefing.morning import digest_owed, dream_unfinished, note_sent
from helm.briefing.needs import ranked_needs, start_of_day
from helm.briefing.news import News
from helm.briefing.records import Digest, Digested, Item, Section, muted_ids
from helm.briefing.wording import rendered
from helm.home.locks import locked
from helm.home.settings import Settings
from helm.orders import outbox
from helm.orders.events import Posted
from helm.projects.lineage import members
from helm.store.events import Authority, Event, id_of
from helm.store.ledger import Reader, Store, Transaction

MOST_NEEDS = 3
CARRIED = timedelta(days=7)  # for how long an unread digest's news is carried into the next
READ = "digest.read"  # a cursor, which the view `read_digests` names too
_LATE_DREAM = Item("dream", id_of("dream"), "Last night's dream has not finished", "", "helm logs dreamer")


def compose_digest(store: Store, settings: Settings, now: datetime, *, morning: bool = False) -> Digest:
    """Record a digest, unless the latest one still says all that there is to say.

    The morning's is recorded once a day whatever it says, and is sent in place of any that has not been delivered.
    """
    with locked(store.home.run / "digest.lock"):
        latest = latest_digest(store)
        if latest and (not digest_owed(store, settings, now) if morning else _still_holds(store, latest, now)):
            return latest
        while True:
            digest = present_digest(store, now)
            if morning and dream_unfinished(store, settings, now) and _LATE_DREAM.id not in muted_ids(store):
                digest = replace(digest, failed=replace(digest.failed, items=(_LATE_DREAM, *digest.failed.items)))
            with store.write() as tx:
                if tx.last_erasure() > digest.upto:  # it may quote what was forgotten while it was being gathered
                    continue
                made = Digested(rendered(digest), digest)
                event = tx.append(made, Authority.HARNESS, said_at=now, parents=digest.sources)
                if morning:
                    _send(tx, event)
                    note_sent(tx, settings, now)
                return event.payload.digest


def present_digest(store: Store, now: datetime, project: str | None = None) -> Digest:
    """How things stand. Nothing is recorded."""
    sql = """SELECT upto, at FROM digests WHERE at < ?1 AND (at < ?2 OR seq IN (SELECT seq FROM read_digests))
             ORDER BY seq DESC LIMIT 1"""
    last = store.rows(sql, start_of_day(now).timestamp(), (now - CARRIED).timestamp())
    after, since = (last[0][0], datetime.fromtimestamp(last[0][1], UTC)) if last else (0, None)
    return _gathered(store, now, after, since, project)


def latest_digest(store: Reader, project: str | None = None, on: date | None = None) -> Digest | None:
    """The last that was recorded, or the last of one day."""
    start = datetime.combine(on, time()).astimezone() if on else None
    span = (start.timestamp(), start_of_day(start, 1).timestamp()) if start else (None, None)
    clause = "WHERE seq = (SELECT max(seq) FROM digests WHERE ?1 IS NULL OR (at >= ?1 AND at < ?2))"
    return next(
        (_within(store, event.payload.digest, project) for event in store.events(Digested, clause, *span)), None
    )


def past_digests(store: Reader, project: str | None = None) -> list[Digest]:
    """The last of each day, oldest first."""
    clause = "WHERE seq IN (SELECT max(seq) FROM digests GROUP BY date(at, 'unixepoch', 'localtime')) ORDER BY seq"
    return [_within(store, event.payload.digest, project) for event in store.events(Digested, clause)]


def digest_days(store: Reader, most: int) -> list[date]:
    """The latest first."""
    sql = "SELECT DISTINCT date(at, 'unixepoch', 'localtime') FROM digests ORDER BY seq DESC LIMIT ?"
    return [date.fromisoformat(day) for day in store.column(sql, most)]


def mark_read(store: Store, digest: Digest, channel: str) -> None:
    """The operator has seen this recorded digest, so neither it nor an earlier one is still to be delivered."""
    seq = store.value("SELECT max(seq) FROM digests WHERE upto = ?", digest.upto) or 0
    if seq > store.cursor(READ):
        with store.write() as tx:
            tx.move_cursor(READ, seq)
        sql = "SELECT posts.id FROM posts JOIN digests ON digests.id = about WHERE pending AND digests.seq <= ?"
        outbox.confirm(store, store.column(sql, seq), channel)


def _gathered(store: Store, now: datetime, after: int, since: datetime | None, project: str | None) -> Digest:
    with store.snapshot():
        upto, news = store.head().seq, News(store, after, project, now)
        needs = Section(tuple(ranked_needs(store, project, now))).cut(MOST_NEEDS)
        left_out = muted_ids(store) | {item.id for item in needs.items}

        def section(items: Iterable[Item], most: int) -> Section:
            return Section(tuple(item for item in items if item.id not in left_out)).cut(most)

        return Digest(
            at=now,
            since=since,
            after=after,
            upto=upto,
            needs=needs,
            today=section(news.today(), 2),
            banked=news.banked(),
            decided=section(news.decided(), 2),
            found=section(news.found(), 3 if news.adopted() else 2),
            retired=section(news.retired(), 2),
            finished=section(news.finished(), 2),
            failed=section(news.failed(), 3),
            to_review=len(review.queue(store, project)),
            calendar=Section() if project else todays_calendar(store, now, left_out),
        )


def _send(tx: Transaction, event: Event[Digested]) -> None:
    for older in tx.column("SELECT about FROM posts WHERE pending AND kind = 'digest'"):
        outbox.withdraw(tx, older)
    outbox.post(tx, event, Posted("digest", event.payload.text), Authority.HARNESS)


def _still_holds(store: Store, digest: Digest, now: datetime) -> bool:
    return _gist(digest) == _gist(_gathered(store, now, digest.after, digest.since, None))


def _gist(digest: Digest) -> object:
    """What it is about, apart from wording that changes with the clock."""
    return [(item.id, item.text) for item in digest.items], digest.banked, digest.to_review


def _within(store: Reader, digest: Digest, project: str | None) -> Digest:
    if project is None:
        return digest
    own = members(store, project)
    sections = {
        name: Section(tuple(item for item in section.items if item.project in own))
        for name, section in digest.sections.items()
    }
    return replace(digest, banked=tuple(t for t in digest.banked if t.project in own), to_review=0, **sections)

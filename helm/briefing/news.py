"""What happened after a point in the ledger."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest

from helm.briefing.items import REVIEW, conflict_item, days_until, promise_item, shared_project
from helm.briefing.records import Item, Tally
from helm.briefing.review import of_belief
from helm.dream.records import failures_since, standing_failures
from helm.memory.beliefs.records import Belief, beliefs, beliefs_where
from helm.memory.decisions.rulings import decisions_where
from helm.memory.promises.owed import promises_named
from helm.memory.statements.readings import Misread
from helm.memory.truth.conflicts import conflicts
from helm.orders.events import Posted
from helm.orders.records import events_of, filing
from helm.orders.reminders import reminders
from helm.projects.identity import project_names
from helm.projects.lineage import owns
from helm.prose import counted, one_line
from helm.store.events import SHORT_ID, id_of
from helm.store.ledger import Store

_OWN = owns("?2", "+project")
_TALLIES = {
    "decisions": f"SELECT project, count(*) FROM decisions WHERE seq > ?1 AND status = 'in_force' AND {_OWN} GROUP BY +project",
    "promises": f"SELECT project, count(*) FROM promise_mentions WHERE seq > ?1 AND promise = statement AND {_OWN} GROUP BY 1",
    "spent": f"""SELECT project, total(coalesce(cost, reserved)) AS paid FROM calls LEFT JOIN call_ends ON call = id
                 WHERE calls.seq > ?1 AND {_OWN} GROUP BY 1 HAVING paid > 0""",
}


@dataclass(frozen=True)
class News:
    store: Store
    after: int
    project: str | None
    now: datetime

    def today(self) -> Iterator[Item]:
        for reminder in reminders(self.store, self.project):
            if days_until(reminder.due, self.now) == 0 and not reminder.cron:  # a routine is no news
                why, project = (
                    f"Reminder at {reminder.due.astimezone():%H:%M}",
                    shared_project(self.store, [reminder.id]),
                )
                yield Item("reminder", reminder.id, one_line(reminder.text), why, None, project, (reminder.id,))

    def banked(self) -> tuple[Tally, ...]:
        counts: dict[str | None, dict[str, int]] = defaultdict(dict)
        sql = f"""SELECT said_in, count(*), sum(found) FROM current_readings
                 WHERE seq > ?1 AND {owns("?2", "+said_in")} GROUP BY 1"""
        for project, messages, statements in self.store.rows(sql, self.after, self.project):
            counts[project] = {"messages": messages, "statements": statements}
        for name, sql in _TALLIES.items():
            for project, count in self.store.rows(sql, self.after, self.project):
                counts[project][name] = count
        names = project_names(self.store)
        naming = "SELECT id FROM events WHERE seq = (SELECT max(seq) FROM project_names WHERE project = ?)"
        tallies = (
            Tally(project, names.get(project or ""), **own, sources=tuple(self.store.column(naming, project)))
            for project, own in counts.items()
        )
        return tuple(sorted(tallies, key=lambda tally: -tally.messages))

    def decided(self) -> Iterator[Item]:
        """So that a misreading is seen. Those with a reason or a choice behind them are the likeliest to matter."""
        made = decisions_where(self.store, f"seq > ?1 AND status = 'in_force' AND {_OWN}", self.after, self.project)
        for decision in sorted(made, key=lambda own: (bool(own.reason), bool(own.rejected), own.at), reverse=True):
            text = f"“{one_line(decision.text, 120)}”"
            why = f"On: {one_line(decision.matter, 60)}" if decision.matter else ""
            yield Item("decision", decision.id, text, why, "helm decisions", decision.project, (decision.event,))

    def found(self) -> list[Item]:
        """The best of each kind leads."""
        disputes = [conflict_item(self.store, c) for c in conflicts(self.store, self.project) if c.seq > self.after]
        proposed = [
            _belief_item(belief, of_belief(belief).why, REVIEW)
            for belief in beliefs(self.store, self.project, "proposed")
            if belief.changed > self.after or not self._told(belief.id)
        ]
        return _in_turn(disputes, proposed, self.adopted())

    def adopted(self) -> list[Item]:
        return [
            _belief_item(belief, "Adopted through the widened gate.", f"helm beliefs reject {belief.id[:SHORT_ID]}")
            for belief in self._changed_beliefs("ratified")
            if not belief.signed
        ]

    def retired(self) -> list[Item]:
        faded = [
            _belief_item(
                belief,
                f"{state.capitalize()}. {belief.why or ''}".strip(),
                f"helm beliefs ratify {belief.id[:SHORT_ID]}",
            )
            for state in ("retired", "weakening")
            for belief in self._changed_beliefs(state)
        ]
        return [*faded, *_in_turn(list(self._changes()), list(self._stale()))]

    def finished(self) -> Iterator[Item]:
        yield from self._orders("answered", "result")
        sql = """SELECT DISTINCT promise FROM promise_ending_rows CROSS JOIN promise_mentions AS own ON own.statement = mention
                 WHERE promise_ending_rows.seq > ? AND state = 'done'"""
        for promise in promises_named(self.store, self.store.column(sql, self.after), self.project, self.now):
            if promise.state == "done":
                yield promise_item(self.store, promise, "Promise kept.")

    def failed(self) -> Iterator[Item]:
        if self.project is None:
            yield from self._own_failures()
        yield from self._orders("failed", "failure")

    def _own_failures(self) -> Iterator[Item]:
        store = self.store
        if alarm := store.alarm_reason():
            yield Item("store", id_of("alarm"), "The store is damaged", alarm, "helm restore")
        standing = {failure.phase: failure for failure in standing_failures(store)}
        for phase, failure in ({f.phase: f for f in failures_since(store, self.after)} | standing).items():
            why = failure.reason if phase in standing else f"It has since succeeded. {failure.reason}"
            command = "helm dream" if phase in standing else None
            yield Item("dream", id_of("dream", phase), f"The dream's {phase} phase failed", why, command)
        for noun, sql in ("record", "SELECT count(*) FROM parked"), ("file", "SELECT count(error) FROM watermarks"):
            # These are working state, with no place in the ledger, so they are news when their number changes.
            if (count := store.value(sql)) and not self._told(mark := id_of("unread", noun, count)):
                yield Item("sweep", mark, f"{counted(count, noun)} could not be read", "", "helm sources")
        sql = f"SELECT count(*) FROM events INDEXED BY misreadings WHERE seq > ? AND type = '{Misread.TYPE}'"
        if count := store.value(sql, self.after):
            text = f"{counted(count, 'message')} could not be fully banked"
            yield Item("sweep", id_of("misread", count), text, "", "helm logs sweeper")

    def _told(self, item: str) -> bool:
        """Whether a digest from before this stretch held it."""
        sql = "SELECT 1 FROM raised JOIN digests USING (seq) WHERE raised.id = ? AND upto <= ? LIMIT 1"
        return bool(self.store.rows(sql, item, self.after))

    def _changed_beliefs(self, state: str) -> list[Belief]:
        found = beliefs_where(self.store, f"state = ?1 AND {_OWN}", state, self.project)
        return [belief for belief in found if belief.changed > self.after]

    def _changes(self) -> Iterator[Item]:
        sql = """SELECT s.id, old.text, new.text, was.id, now.id FROM supersessions AS s
                 CROSS JOIN statements AS old ON old.id = statement CROSS JOIN statements AS new ON new.id = by_statement
                 JOIN events AS was ON was.seq = old.message JOIN events AS now ON now.seq = new.message
                 WHERE s.seq > ?1 AND (?2 IS NULL OR (old.project = ?2 AND new.project = ?2))
                 GROUP BY +new.id ORDER BY since DESC"""
        for change, old, new, *messages in self.store.rows(sql, self.after, self.project):
            text, project = (
                f"“{one_line(old, 75)}” gave way to “{one_line(new, 75)}”",
                shared_project(self.store, messages),
            )
            yield Item("change", change, text, "", "helm changes", project, tuple(messages))

    def _stale(self) -> Iterator[Item]:
        sql = f"""SELECT s.id, s.text, reason, event, project FROM stale_statements AS flag
                  CROSS JOIN statements AS s ON s.id = flag.statement
                  WHERE event IN (SELECT event FROM stale_flags WHERE seq > ?1) AND {_OWN}
                      AND NOT EXISTS (SELECT 1 FROM promise_mentions WHERE statement = s.id)
                  GROUP BY s.id ORDER BY s.authority = 'operator' DESC, since DESC"""
        for statement, text, reason, flag, project in self.store.rows(sql, self.after, self.project):
            yield Item(
                "stale", statement, f"“{one_line(text, 90)}”", f"Stale: {reason}", "helm stale", project, (flag,)
            )

    def _orders(self, status: str, post_kind: str) -> Iterator[Item]:
        sql = f"""SELECT id FROM order_moves AS m CROSS JOIN orders ON id = order_id
                  WHERE m.seq > ?1 AND m.status = ?3 AND {_OWN} ORDER BY m.seq DESC"""
        for order in self.store.column(sql, self.after, self.project, status):
            filed = filing(self.store, order)
            posts = [post for post in events_of(self.store, order, Posted) if post.payload.kind == post_kind][-1:]
            why, sources = "".join(one_line(post.payload.text, 80) for post in posts), (order, *(p.id for p in posts))
            command = f"helm order show {order[:SHORT_ID]}"
            yield Item("order", order, one_line(filed.payload.text, 70), why, command, filed.project, sources)


def _belief_item(belief: Belief, why: str, command: str) -> Item:
    return Item("belief", belief.id, f"“{belief.text}”", why, command, belief.project, (belief.event,))


def _in_turn(*kinds: list[Item]) -> list[Item]:
    return [item for item in chain.from_iterable(zip_longest(*kinds)) if item]

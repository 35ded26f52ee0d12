"""What a recalled message amounts to now: its statements and decisions, and whatever has superseded them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import Struct

from helm.projects.lineage import may_read
from helm.store.ledger import Reader, listed

END_OF_TIME = 1 << 40


class Successor(Struct, frozen=True):
    """A statement that replaced another, or that disputes it."""

    id: str  # of its message
    text: str
    at: datetime


class Standing(Struct, frozen=True):
    id: str
    kind: str
    text: str
    status: str  # current or superseded; of a decision, in_force, review, superseded or revoked
    superseded_by: Successor | None = None
    matter: str | None = None  # what a decision settles, where its own words do not say
    event: str | None = None  # a decision's, whose words may come from other messages
    disputed_by: Successor | None = None  # until the operator settles the conflict
    stale: str | None = None  # why what it describes has probably changed

    @property
    def sources(self) -> list[str]:
        """Whatever repeats this derives from these, as well as from its message."""
        others = (other.id for other in (self.superseded_by, self.disputed_by) if other)
        return [*([self.event] if self.event else []), *others]

    @property
    def outdated(self) -> bool:
        return self.status in ("superseded", "revoked")


class Standings:
    """As things stood at a moment, and as far as what a project may read shows."""

    def __init__(
        self, store: Reader, messages: Iterable[int], project: str | None, as_of: datetime | None, hidden: Iterable[str]
    ) -> None:
        self._store = store
        self._view = project, int(as_of.timestamp()) if as_of else END_OF_TIME, listed(hidden)
        self.of: dict[int, list[Standing]] = {}
        self.successors: dict[str, int] = {}  # for a statement, the message that holds what is current instead
        self.add(messages)

    def add(self, messages: Iterable[int]) -> None:
        among = "WHERE message IN (SELECT value FROM json_each(?))", listed(set(messages) - self.of.keys())
        event = "(SELECT id FROM events WHERE events.seq = decisions.seq)"
        ruled = self._store.rows(
            f"SELECT message, id, 'decision', text, status, body ->> 'matter', {event} FROM decisions JOIN payloads USING (seq) {among[0]}",
            among[1],
        )
        stated = self._store.rows(
            f"SELECT message, id, kind, text, 'current', NULL, NULL FROM statements {among[0]}", among[1]
        )
        decided = {row[1] for row in ruled}
        flags = f"SELECT statement, reason FROM stale_statements {among[0]} AND since <= ?"
        stale = dict(self._store.rows(flags, among[1], self._view[1]))
        for message, statement, kind, text, status, matter, made in ruled + [
            row for row in stated if row[1] not in decided
        ]:
            later = self._latest(statement, statement in decided) if status in ("current", "superseded") else None
            if later:
                self.successors[statement] = later[0]
                status = "superseded"
            elif status == "superseded":
                status = "in_force"
            doubts = self._opponent(statement), stale.get(statement)
            self.of.setdefault(message, []).append(
                Standing(statement, kind, text, status, later[1] if later else None, matter, made, *doubts)
            )

    def _opponent(self, statement: str) -> Successor | None:
        if not self._store.rows("SELECT 1 FROM conflict_rows WHERE earlier = ?1 OR later = ?1", statement):
            return None  # as for nearly all, and far cheaper to learn than from the view
        sql = f"""SELECT events.id, other.text, other.said
                 FROM (SELECT later AS id FROM open_conflicts WHERE earlier = ?1
                       UNION ALL SELECT earlier FROM open_conflicts WHERE later = ?1) AS link
                 CROSS JOIN statements AS other ON other.id = link.id JOIN events ON events.seq = other.message
                 WHERE {may_read("?2", "other.project")} AND other.said <= ?3
                 AND coalesce(other.project, '') NOT IN (SELECT value FROM json_each(?4)) LIMIT 1"""
        rows = self._store.rows(sql, statement, *self._view)
        return next((Successor(event, text, datetime.fromtimestamp(said, UTC)) for event, text, said in rows), None)

    def _latest(self, statement: str, is_decision: bool) -> tuple[int, Successor] | None:
        """The end of the chain of replacements."""
        links, table = ("replaced_decisions", "decisions") if is_decision else ("superseded", "statements")
        old, new = ("old", "new") if is_decision else ("statement", "by_statement")
        sql = f"""SELECT later.id, later.message, events.id, later.text, later.said
                  FROM {links} AS link CROSS JOIN {table} AS later ON later.id = link.{new}
                  JOIN events ON events.seq = later.message
                  WHERE link.{old} = ?1 AND {may_read("?2", "later.project")} AND link.since <= ?3
                  AND coalesce(later.project, '') NOT IN (SELECT value FROM json_each(?4)) ORDER BY link.since DESC LIMIT 1"""
        found, passed = None, set()
        while statement not in passed and (rows := self._store.rows(sql, statement, *self._view)):
            passed.add(statement)
            statement, message, event, text, said = rows[0]
            found = message, Successor(event, text, datetime.fromtimestamp(said, UTC))
        return found

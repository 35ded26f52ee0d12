"""Which events an export holds. The choice is kept in temporary tables, so that memory does not grow with the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from helm.continuity.exchange.lines import ID
from helm.continuity.exchange.standing_down import stood_down
from helm.memory.words import Message
from helm.store.events import ENVELOPE, Authority, Envelope, Erased
from helm.store.ledger import Reader, Store, listed

PAGE = 200

# Acts that may be filed under no project. One goes with a project if all that it names does.
_ACTS = (
    *("decision.ruled", "promise.marked", "statement.reinstated", "statement.fresh", "conflict.settled", "muted"),
    *("entities.merged", "entities.split", "entities.edited", "entities.undone"),
    *("belief.changed", "result.rated", "question.settled", "referral.ruled", "return.settled"),
)
# Ids that a projector works out, and that such an act may name.
_WORKED_OUT = """SELECT id FROM statement_rows WHERE reading = ?1 UNION SELECT id FROM supersession_rows WHERE seq = ?1
                 UNION SELECT id FROM conflict_rows WHERE seq = ?1 UNION SELECT id FROM merge_rows WHERE seq = ?1"""


class Stored(NamedTuple):
    envelope: Envelope
    body: str | None


class Choice:
    def __init__(self, store: Reader, project: str | None) -> None:
        self.store, self.project = store, project
        self.withheld = 0  # the project's own events that draw on something outside it
        self._others = set(store.column("SELECT DISTINCT project FROM events WHERE project != ?", project))

    def events(self) -> Iterator[Stored]:
        """Oldest first. An erasure shows as a missing payload, so its own event stays behind."""
        for envelope, body in self._candidates():
            if envelope.type == Erased.TYPE or stood_down(envelope):
                continue
            if self.project:
                if not self._belongs(envelope, body):
                    self.withheld += envelope.project == self.project
                    continue
                self._note(envelope, body)
                envelope = envelope._replace(parents=" ".join(filter(self.holds, envelope.parents.split())))
            yield Stored(envelope, body)

    def holds(self, event: str) -> bool:
        """Of the events that have been gone through."""
        return not self.project or bool(self.store.rows("SELECT 1 FROM temp.chosen WHERE id = ? AND event", event))

    def _candidates(self) -> Iterator[Stored]:
        sql = f"""SELECT {ENVELOPE}, body FROM events LEFT JOIN payloads USING (seq) WHERE seq > ?1
                  AND (?2 IS NULL OR project = ?2 OR (project IS NULL AND type IN (SELECT value FROM json_each(?3))))
                  ORDER BY seq LIMIT {PAGE}"""
        after = 0
        while page := self.store.rows(sql, after, self.project, listed(_ACTS)):
            yield from (Stored(Envelope(*row[:-1]), row[-1]) for row in page)
            after = page[-1][0]

    def _belongs(self, event: Envelope, body: str | None) -> bool:
        named, parents = set(ID.findall(body or "")), event.parents.split()
        if event.project is None:
            known = (self.store.rows("SELECT 1 FROM temp.chosen WHERE id = ?", each) for each in (*named, *parents))
            return bool(body and (named or parents)) and all(known) and all(map(self.holds, parents))
        if body is None or derives_from_nothing(event.type, event.authority):
            return True
        return all(map(self.holds, parents)) and (event.type == Message.TYPE or not named & self._others)

    def _note(self, event: Envelope, body: str | None) -> None:
        self.store.rows("INSERT OR REPLACE INTO temp.chosen VALUES (?, 1)", event.id)
        named = [*ID.findall(body or ""), *self.store.column(_WORKED_OUT, event.seq)]
        self.store.rows("INSERT OR IGNORE INTO temp.chosen SELECT value, 0 FROM json_each(?)", listed(named))


def derives_from_nothing(kind: str, authority: str) -> bool:
    """The operator's own words, whatever they answer."""
    return kind == Message.TYPE and authority == Authority.OPERATOR


@contextmanager
def choosing(store: Store, project: str | None) -> Iterator[Choice]:
    """Of one state of the store, however long the export takes."""
    with store.snapshot():
        store.rows("CREATE TEMP TABLE chosen (id TEXT PRIMARY KEY, event INTEGER) WITHOUT ROWID")
        yield Choice(store, project)
        store.rows("DROP TABLE temp.chosen")

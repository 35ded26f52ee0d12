"""Looking, for each new statement, at the few on record that could be about the same thing."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from helm.memory.statements.heard import Banking, Conclusion, Heard
from helm.memory.terms import stems_of
from helm.memory.truth.changes import LASTING, Superseded
from helm.memory.truth.claims import claim_of
from helm.memory.truth.judging import replaces
from helm.store.events import VOICES
from helm.store.ledger import Reader, listed

NEAREST = 25  # statements on each topic, on either side in time
COMPARED = 8
MOST_AT_ONCE = 3  # a statement that seems to replace more than this was misread

_COLUMNS = "statements.id, message, start, said, conversation, text, (SELECT id FROM events WHERE seq = message)"


class _Stated(NamedTuple):
    id: str
    message: int
    start: int
    said: int
    conversation: str | None
    text: str
    event: str

    @property
    def order(self) -> tuple[int, int, int]:
        return self.said, self.message, self.start


class TruthNoticer:
    def notice(self, heard: Heard) -> Conclusion | None:
        lasting = [sentence.id for sentence in heard.statements if sentence.kind in LASTING]
        return partial(_conclude, heard, lasting) if lasting and heard.message.authority in VOICES else None


def _conclude(heard: Heard, statements: list[str], banking: Banking) -> None:
    tx, message = banking.tx, heard.message
    # Only one's own words are replaced, and only within a project or where one of the two has none.
    own = "authority = ?1 AND (speaker IS ?2 OR ?1 = 'operator') AND (project IS NULL OR ?3 IS NULL OR project = ?3)"
    voice = message.authority.value, message.payload.speaker, message.project
    for this in [
        _Stated(*row) for each in statements for row in tx.rows(f"SELECT {_COLUMNS} FROM statements WHERE id = ?", each)
    ]:
        sql = f"""SELECT {_COLUMNS} FROM statements WHERE {own} AND (message, start) < (?5, ?6) AND message IN
                  (SELECT seq FROM events WHERE conversation = ?4 AND seq <= ?5 AND type = 'message' ORDER BY seq DESC LIMIT 3)
                  ORDER BY message DESC, start DESC LIMIT 1"""
        last = [_Stated(*row) for row in tx.rows(sql, *voice, this.conversation, this.message, this.start)]
        sql = f"""SELECT {_COLUMNS} FROM json_each(?4) AS near CROSS JOIN statements
                  ON reading = near.value ->> 0 AND start = near.value ->> 1 WHERE {own}"""
        others = {
            other for row in tx.rows(sql, *voice, listed(_on_its_topics(tx, this))) if (other := _Stated(*row)) != this
        }
        pairs = [
            (other, this) if other.order < this.order else (this, other)
            for other in sorted({*others, *last}, key=lambda other: other.order)
        ]
        found = [(old, new) for old, new in pairs if _replaces(tx, old, new, old in last)]
        # One that fits several different subjects, as "the Pro plan is now $20" may, replaces none of them.
        subjects = {frozenset(claim_of(old.text).names) for old, new in found if new == this}
        for old, new in found if len(subjects) <= 1 and len(found) <= MOST_AT_ONCE else ():
            banking.conclude(Superseded(old.id, new.id, new.said), old.event, new.event)


def _on_its_topics(store: Reader, this: _Stated) -> list[tuple[int, int]]:
    """A topic that few statements share counts for more."""
    sql = f"""SELECT * FROM (SELECT seq, start FROM statement_topics WHERE topic = ?1 AND said <= ?2 ORDER BY said DESC LIMIT {NEAREST})
              UNION ALL SELECT * FROM (SELECT seq, start FROM statement_topics WHERE topic = ?1 AND said > ?2 LIMIT {NEAREST})"""
    weights = Counter[tuple[int, int]]()
    for topic in sorted(stems_of(this.text)):
        near = store.rows(sql, topic, this.said)
        weights.update(dict.fromkeys(near, 3 * NEAREST - len(near)))
    return [place for place, _ in weights.most_common(COMPARED + 1)]


def _replaces(store: Reader, old: _Stated, new: _Stated, follows: bool) -> bool:
    before, after = claim_of(old.text), claim_of(new.text)
    if (old.message == new.message and not after.corrects) or not replaces(after, before, follows):
        return False
    return not store.rows("SELECT 1 FROM superseded WHERE statement = ? AND since <= ?", old.id, new.said)

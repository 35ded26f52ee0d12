"""How far a recalled research result can be trusted now. Tetraform keeps the results; recall only labels them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from helm.memory.recall.standing import END_OF_TIME
from helm.store.ledger import Reader

RESULT = "result"  # the event's type

Confidence = Literal["provisional", "established", "retracted"]


class Research(Struct, frozen=True):
    confidence: Confidence
    order: str | None  # the run that last judged it; None is the operator
    grounds: str | None = None  # for its retraction


def research_of(store: Reader, result: str, as_of: datetime | None) -> Research:
    sql = """SELECT confidence, order_id, body ->> 'text'
             FROM result_ratings JOIN events USING (seq) JOIN payloads USING (seq)
             WHERE result = ? AND unixepoch(said_at) <= ? ORDER BY order_id IS NULL DESC, seq DESC LIMIT 1"""
    rows = store.rows(sql, result, as_of.timestamp() if as_of else END_OF_TIME)
    return Research(*(rows or store.rows("SELECT confidence, order_id FROM result_rows WHERE id = ?", result))[0])

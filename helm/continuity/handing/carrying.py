"""What a rotation carries into a chat's new window."""

from collections.abc import Sequence
from typing import NamedTuple

from helm.continuity.capsule.lines import Line, Section
from helm.continuity.handing.records import Rotated
from helm.store.events import Event
from helm.store.ledger import Reader

PENDING = (Section.OPEN, Section.NEXT)


class Carried(NamedTuple):
    event: str
    start: int
    brief: Sequence[Line]
    full: Sequence[Line]


def last_rotation(store: Reader, conversation: str, project: str | None) -> Event[Rotated] | None:
    """None if it was erased, since one from before it would call finished work open."""
    sql = f"SELECT max(seq) FROM events WHERE type = '{Rotated.TYPE}' AND conversation = ? AND project IS ?"
    return next(iter(store.events(Rotated, f"WHERE seq = ({sql})", conversation, project)), None)


def carried_into(store: Reader, conversation: str, project: str | None) -> Carried | None:
    """The capsule as it was built, less the promises that have been closed since."""
    if not (rotation := last_rotation(store, conversation, project)):
        return None
    sql = """SELECT events.id FROM promise_ending_rows AS ending
             CROSS JOIN promise_mention_rows AS made ON made.statement = ending.mention
             CROSS JOIN events ON events.seq = made.message
             WHERE ending.seq > ? AND (SELECT state FROM commitment_states WHERE statement = ending.mention) != 'open'"""
    closed, rotated = set(store.column(sql, rotation.seq)), rotation.payload
    brief, full = (
        [line for line in lines if line.section not in PENDING or closed.isdisjoint(line.evidence)]
        for lines in (rotated.brief, rotated.full)
    )
    return Carried(rotation.id, store.value("SELECT seq FROM events WHERE id = ?", rotated.start), brief, full)

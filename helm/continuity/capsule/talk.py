"""The talk that a capsule is drawn from, and what the store has concluded about its sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from helm.memory.words import Message
from helm.store.events import Event
from helm.store.ledger import Reader, listed

RECENT = 120_000  # characters of the latest talk, which are read whole
READ_OF_ONE = 12_000  # characters of one message
PAGE = 500
MOST_EARLIER = 150  # messages from before that, which laid something down
SURE = 0.7

# What `helm decide` recorded is tracked as a decision. Read as talk too, it would outlive being revoked.
_SAID = """body ->> 'route' IS NULL AND body ->> '$.source.via' != 'decide' AND body ->> 'asks' IS NULL"""
# These two, with SURE, are the conditions of indexes.
_TALK = "type = 'message' AND authority IN ('operator', 'person', 'assistant')"
_LASTING = """(authority = 'operator' AND kind IN ('objective', 'constraint', 'preference', 'open_question')
               OR kind IN ('concession', 'failed_approach'))"""


class Scope(NamedTuple):
    projects: Sequence[str]  # a project and those merged into it; none is no limit
    conversation: str | None

    @property
    def condition(self) -> str:
        """For any table with these two columns, whose values are `?1` and `?2`."""
        project = "+project" if self.conversation else "project"
        within = f"{project} IN (SELECT value FROM json_each(?1))" if self.projects else "?1 NOT NULL"
        return f"{within} AND {'conversation = ?2' if self.conversation else '?2 IS NULL'}"

    @property
    def values(self) -> tuple[str, str | None]:
        return listed(self.projects), self.conversation


class Stated(NamedTuple):
    kind: str
    confidence: float
    standing: str | None  # "gone" if it was superseded or is shown elsewhere, else a warning


UNSTATED = Stated("", 0, None)


class Talk(NamedTuple):
    recent: list[Event[Message]]  # in the order in which it was said
    earlier: list[Event[Message]]
    stated: dict[tuple[int, int], Stated]  # by message and place
    messages: int


def talk_in(store: Reader, scope: Scope) -> Talk:
    index = "events_by_conversation" if scope.conversation else "talk_by_project"
    talk, recent, size = (
        f"FROM events INDEXED BY {index} WHERE {scope.condition} AND {_TALK}",
        list[Event[Message]](),
        0,
    )
    sql = f"SELECT seq {talk} ORDER BY unixepoch(said_at) DESC, seq DESC LIMIT {PAGE} OFFSET ?3"
    total = store.value(f"SELECT count(*) {talk}", *scope.values)
    for start in range(0, total, PAGE):
        page = _messages(store, seqs := store.column(sql, *scope.values, start))
        for message in (page[seq] for seq in seqs if seq in page):
            if size < RECENT:
                recent.append(message)
                size += min(len(message.payload.text), READ_OF_ONE) + 40
        if size >= RECENT:
            break
    older = _lasting(store, scope, recent[-1].said_at.timestamp()) if size >= RECENT else []
    found = _messages(store, list(set(older) - {message.seq for message in recent})).values()
    earlier = sorted(found, key=lambda message: (message.said_at, message.seq))
    return Talk(recent[::-1], earlier, _stated(store, [*earlier, *recent]), total)


def _lasting(store: Reader, scope: Scope, until: float) -> list[int]:
    """The latest messages that laid something down, the operator's before anyone else's."""
    source = "INDEXED BY lasting_by_project WHERE"
    if scope.conversation:
        source = (
            "INDEXED BY statements_by_message WHERE message IN (SELECT seq FROM events WHERE conversation = ?2) AND"
        )
    sql = f"""SELECT DISTINCT message FROM statement_rows {source} {scope.condition} AND confidence >= {SURE} AND {_LASTING}
              AND (authority = 'operator') = ?4 AND said <= ?3 AND EXISTS (SELECT 1 FROM current_readings WHERE seq = reading)
              ORDER BY said DESC LIMIT {MOST_EARLIER}"""
    return [seq for own in (True, False) for seq in store.column(sql, *scope.values, until, own)][:MOST_EARLIER]


def _messages(store: Reader, seqs: Sequence[int]) -> dict[int, Event[Message]]:
    clause = f"WHERE seq IN (SELECT value FROM json_each(?)) AND {_SAID}"
    return {message.seq: message for message in store.events(Message, clause, listed(seqs))}


def _stated(store: Reader, messages: Sequence[Event[Message]]) -> dict[tuple[int, int], Stated]:
    sql = """SELECT message, start, kind, confidence, CASE
                 WHEN EXISTS (SELECT 1 FROM superseded WHERE statement = s.id)
                     OR EXISTS (SELECT 1 FROM promise_mentions WHERE statement = s.id)
                     OR EXISTS (SELECT 1 FROM decisions WHERE id = s.id AND status != 'review') THEN 'gone'
                 WHEN EXISTS (SELECT 1 FROM open_conflicts WHERE earlier = s.id)
                     OR EXISTS (SELECT 1 FROM open_conflicts WHERE later = s.id) THEN 'disputed'
                 WHEN EXISTS (SELECT 1 FROM stale_statements WHERE statement = s.id) THEN 'stale' END
             FROM statements AS s WHERE message IN (SELECT value FROM json_each(?))"""
    rows = store.rows(sql, listed(message.seq for message in messages))
    return {(message, start): Stated(*rest) for message, start, *rest in rows}

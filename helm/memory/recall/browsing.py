"""Messages and what they now amount to, without a search."""

from msgspec.structs import replace

from helm.memory.recall.hits import Hit, hit_of
from helm.memory.recall.standing import Standings
from helm.memory.sentences import Span
from helm.memory.words import Words
from helm.store.events import Event
from helm.store.ledger import Reader

LOOKED_AT = 2000  # statements, so that a long run of other people's costs no more


def lately(store: Reader, most: int) -> list[Hit]:
    """The operator's last banked messages that state something, newest first."""
    sql = f"""SELECT message FROM (SELECT * FROM statements ORDER BY reading DESC LIMIT {LOOKED_AT})
              WHERE authority = 'operator' GROUP BY message ORDER BY said DESC, message DESC LIMIT ?"""
    messages = store.events_at(Words, seqs := store.column(sql, most))
    return [with_statements(store, messages[seq]) for seq in seqs]


def with_statements(store: Reader, message: Event[Words]) -> Hit:
    standings = Standings(store, [message.seq], None, None, ()).of.get(message.seq, ())
    return replace(hit_of(message, Span(0, len(message.payload.text))), statements=tuple(standings))

"""The operator's own correction of a statement. The old words stay on record, superseded by the new."""

from collections.abc import Sequence

from helm.errors import BadInput
from helm.memory.banking import Banker
from helm.memory.forgetting import Forgotten, forget
from helm.memory.statements.extractor import Extractor
from helm.memory.statements.heard import Heard
from helm.memory.statements.readings import Kind
from helm.memory.truth.changes import Superseded
from helm.memory.words import Message, Source, Words, own_words
from helm.seats.encoders import Embedder
from helm.store.events import Authority, Event
from helm.store.ledger import Store

CORRECTION = Source("correction")
LONGEST = 1000  # characters; it is read inside its transaction


def correct(store: Store, embedder: Embedder, statement: str, text: str) -> Event[Message]:
    """The embedder is the default one. The new words are banked like any others, and their first statement stands in."""
    if len(text := own_words(text).strip()) > LONGEST:
        raise BadInput(f"A correction has at most {LONGEST:,} characters; shorten it.")
    banker = Banker(store, embedder, _Stating)
    with store.write() as tx:
        old = tx.find_id(statement, "statements", "statement")
        sql = "SELECT s.text, s.project, events.id FROM statements AS s JOIN events ON seq = message WHERE s.id = ?"
        [(words, project, source)] = tx.rows(sql, old)
        if tx.rows("SELECT 1 FROM decisions WHERE id = ? AND status != 'revoked'", old):
            raise BadInput("That is a decision; correct it among the decisions.")
        if tx.rows("SELECT 1 FROM superseded WHERE statement = ?", old):
            raise BadInput("That has already been superseded; correct what replaced it.")
        if text == words:
            raise BadInput("Those are the same words; change what is wrong.")
        message = tx.append(Message(text, CORRECTION), Authority.OPERATOR, project=project)
        banker.bank_in(tx, message)
        if not (stated := tx.rows("SELECT id, said FROM statements WHERE message = ? ORDER BY start", message.seq)):
            raise BadInput("Write the correction as a plain sentence.")
        if not tx.rows("SELECT 1 FROM supersessions WHERE statement = ?", old):  # banking may have seen it too
            tx.append(Superseded(old, *stated[0]), Authority.OPERATOR, project=project, parents=[message.id, source])
    return message


def take_back(store: Store, correction: str) -> Forgotten:
    """With the correction goes all that followed from it, so whatever it replaced stands again."""
    named = store.events(Message, "WHERE id = ? AND type = ?", correction, Message.TYPE)
    if not any(message.payload.source == CORRECTION for message in named):
        raise BadInput("That is not a correction, or it has already been taken back.")
    return forget(store, [correction])


class _Stating(Extractor):
    """A correction states something, however little it looks like a statement."""

    def hear(self, messages: Sequence[Event[Words]]) -> list[Heard]:
        return [
            heard
            if heard.statements
            else Heard(heard.message, [s._replace(kind=Kind.FACT, confidence=1) for s in heard.sentences])
            for heard in super().hear(messages)
        ]

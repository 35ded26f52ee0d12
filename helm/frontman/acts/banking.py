"""Banking a message in its own turn, whatever the backlog, so that the reply and the next turn can rely on it."""

import re
from collections.abc import Sequence

from helm.frontman.acts.correcting import is_bare_correction, replace_last_shown
from helm.frontman.routing import REMINDING
from helm.memory.banking import Banker
from helm.memory.statements.extractor import Extractor
from helm.memory.statements.heard import Heard, Sentence
from helm.memory.statements.readings import Kind
from helm.memory.words import Message, Words
from helm.seats.encoders import Embedder
from helm.store.events import Event
from helm.store.ledger import Store, Transaction

LONGEST_AT_ONCE = 1500  # characters; a longer message is recallable at once, and the sweeper banks it

_NOT_A_BAN = re.compile(r"(?:don['’]?t|do not) (?:let me )?forget\b", re.IGNORECASE)


class TurnBanker:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._banker = Banker(store, embedder, _ChatExtractor)

    def bank_now(self, tx: Transaction, message: Event[Message]) -> None:
        """In the transaction that records it. The sweeper then never sees it unread, so it is banked once."""
        if not message.payload.asks and len(message.payload.text) <= LONGEST_AT_ONCE:
            self._banker.bank_in(tx, message)
            replace_last_shown(tx, message)


class _ChatExtractor(Extractor):
    """Said to Helm, "no, it's Wednesday" is a fact and no refusal, and "remind me to call" is no promise."""

    def hear(self, messages: Sequence[Event[Words]]) -> list[Heard]:
        return [
            Heard(heard.message, [_in_chat(each) for each in heard.sentences if not _only_commands(each, heard)])
            for heard in super().hear(messages)
        ]


def _only_commands(sentence: Sentence, heard: Heard) -> bool:
    return len(heard.sentences) > 1 and bool(REMINDING.match(sentence.text))


def _in_chat(sentence: Sentence) -> Sentence:
    if not (
        is_bare_correction(sentence.text) or (_NOT_A_BAN.match(sentence.text) and " forget to " not in sentence.text)
    ):
        return sentence
    chances = {label: float(label == Kind.FACT) for label in sentence.chances}
    return sentence._replace(kind=Kind.FACT, confidence=1, chances=chances)

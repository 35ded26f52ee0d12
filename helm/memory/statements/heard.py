"""A message as the extractor heard it, for the features that draw conclusions from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from helm.memory.sentences import Span
from helm.memory.statements.readings import Kind, Reading
from helm.memory.words import Words
from helm.store.events import Authority, Event, P
from helm.store.ledger import Transaction


class Sentence(NamedTuple):
    id: str  # its statement's, if it is one
    span: Span
    text: str
    kind: Kind | None  # None: not a statement
    confidence: float
    chances: dict[str, float]  # of each kind, and of "acceptance", "refusal" and "none"
    vector: NDArray[np.float32]  # the default embedder's


@dataclass(frozen=True)
class Heard:
    message: Event[Words]
    sentences: Sequence[Sentence]  # its prose, without code, quotations and pasted logs

    @property
    def statements(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.kind]


@dataclass(frozen=True)
class Banking:
    """The transaction in which a message's statements have just been stored."""

    tx: Transaction
    reading: Event[Reading]

    def conclude(self, payload: P, *also_from: str) -> Event[P]:
        """Record a conclusion. Name every other event whose words it uses, so that erasing one of them erases it."""
        reading = self.reading
        where = {"project": reading.project, "conversation": reading.conversation}
        parents = [reading.id, *also_from]
        return self.tx.append(payload, Authority.INFERRED, said_at=reading.said_at, parents=parents, key=None, **where)


Conclusion = Callable[[Banking], None]


class Noticer(Protocol):
    def notice(self, heard: Heard) -> Conclusion | None:
        """Run any model here, outside the transaction, and return what to do inside it.

        Messages are noticed a batch at a time and then concluded in order, so whatever depends on the messages just
        before must be looked up in the conclusion, which has a millisecond or two.
        """

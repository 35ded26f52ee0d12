"""What was said just before a sentence, which gives "she", "you" and "it" their meaning."""

from datetime import timedelta
from functools import cached_property

from helm.memory.promises.wording import people_in
from helm.memory.sentences import sentences
from helm.memory.words import Words
from helm.store.events import Authority, Event
from helm.store.ledger import Reader

MESSAGES = 3
SENTENCES = 4  # of each
TAIL = 800  # characters
A_SITTING = timedelta(hours=12)
A_MOMENT = timedelta(minutes=10)  # all that joins messages which have no conversation


class Talk:
    def __init__(self, store: Reader, message: Event[Words], position: int) -> None:
        self._store = store
        self._message = message
        self._position = position

    @cached_property
    def earlier(self) -> list[Event[Words]]:
        """Nearest first. Tool traffic counts towards the limit of the search, which is what bounds it."""
        message = self._message
        where = "conversation = ?2" if message.conversation else "seq > ?1 - 40 AND conversation IS ?2"
        recent = f"SELECT seq FROM events WHERE {where} AND seq < ?1 ORDER BY seq DESC LIMIT 60"
        clause = f"WHERE seq IN ({recent}) AND type = 'message' AND project IS ?3 ORDER BY seq DESC LIMIT {MESSAGES}"
        within = A_SITTING if message.conversation else A_MOMENT
        found = self._store.events(Words, clause, message.seq, message.conversation, message.project)
        return [other for other in found if timedelta() <= message.said_at - other.said_at <= within]

    def lines(self) -> list[tuple[str, str]]:
        """Each sentence with its message's id, nearest first."""
        texts = [(self._message.payload.text[: self._position], self._message.id)]
        texts += [(other.payload.text, other.id) for other in self.earlier]
        return [
            (span.of(text[-TAIL:]), event)
            for text, event in texts
            for span in reversed(sentences(text[-TAIL:])[-SENTENCES:])
        ]

    def person(self, own_sentence: str) -> tuple[str, str] | None:
        """Whom "he" or "she" means, and the message that names them, if the nearest sentence with a name has only one."""
        for text, event in [(own_sentence, self._message.id), *self.lines()]:
            if people := people_in(text):
                return (people[0], event) if len(people) == 1 else None
        return None

    def listener(self) -> tuple[str, str] | None:
        """The one other person who has been speaking."""
        people = {other.payload.speaker: other.id for other in self.earlier if other.authority is Authority.PERSON}
        return next(((name, event) for name, event in people.items() if name), None) if len(people) == 1 else None

    def is_with_operator(self) -> bool:
        """Whether somebody else's "you" can only mean the operator."""
        others = {other.payload.speaker for other in self.earlier if other.authority is Authority.PERSON}
        answers = bool(self.earlier) and self.earlier[0].authority is Authority.OPERATOR
        return answers or others <= {self._message.payload.speaker}

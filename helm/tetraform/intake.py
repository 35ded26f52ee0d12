"""The conversation that turns symptoms into a problem statement.

Each question and answer is a message in the ledger as soon as it is said, and there is no other state.
"""

import re
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from helm.errors import BadInput
from helm.home.paths import SHIPPED
from helm.home.settings import Settings
from helm.memory.sentences import sentences
from helm.memory.words import Message, Source, checked
from helm.orders.events import Caps, Filed
from helm.orders.queue import file_order
from helm.prose import one_line
from helm.seats.auditions import latest_audition
from helm.seats.consulting import Seat
from helm.seats.engines.choices import engine_name
from helm.seats.engines.protocol import Ask, Line
from helm.store.events import Authority, Event, Payload, new_id
from helm.store.ledger import Store

if TYPE_CHECKING:
    from helm.seats.encoders import Entailment

VIA = "intake"
MOST_FOLLOW_UPS = 4
ENTAILED = 0.8


class Topic(NamedTuple):
    heading: str
    question: str


TOPICS = {
    "seen": Topic("What is seen", "What brought you here? Say what you see, not what you think causes it."),
    "since": Topic("Since when", "Since when, and did anything change around then?"),
    "tried": Topic("What was tried", "What have you tried, and what happened?"),
    "constraints": Topic("Constraints", "What must a solution respect: money, time, things that cannot change?"),
    "solved": Topic("What solved looks like", "What would solved look like? How would you check?"),
}


class Drafted(Payload, frozen=True):
    """The statement as it was shown, or edited. It is no message, since a model may have worded it."""

    TYPE = "intake.statement"
    text: str


class Exchange(NamedTuple):
    topic: str
    question: str
    answer: Event[Message]

    @property
    def follows_up(self) -> bool:
        return self.question not in ("", TOPICS[self.topic].question)


class FollowUp(Struct, frozen=True):
    question: str | None


class Wording(Struct, frozen=True):
    seen: str
    since: str
    tried: str
    constraints: str
    solved: str


class Intake:
    def __init__(self, store: Store, project: str | None, conversation: str | None = None) -> None:
        self.store, self.project = store, project
        self.conversation = conversation or f"{VIA}-{new_id()}"

    @classmethod
    def latest(cls, store: Store, project: str | None) -> "Intake":
        sql = """SELECT project, conversation FROM events INDEXED BY events_by_conversation JOIN payloads USING (seq)
                 WHERE conversation > ?1 || '-' AND conversation < ?1 || '.' AND (?2 IS NULL OR project = ?2)
                 AND authority = 'operator' ORDER BY seq DESC LIMIT 1"""
        if not (found := store.rows(sql, VIA, project)):
            raise BadInput("There is no intake to carry on; `helm intake` starts one.")
        return cls(store, *found[0])

    def exchanges(self) -> list[Exchange]:
        said = self.store.events(Message, "WHERE conversation = ? AND type = 'message' ORDER BY seq", self.conversation)
        questions = {event.id: event.payload.text for event in said}
        return [
            Exchange(topic, questions.get(event.parents[0], ""), event)
            for event in said
            if event.authority is Authority.OPERATOR and (topic := event.payload.source.message_id or "") in TOPICS
        ]

    def sources(self) -> list[str]:
        return [exchange.answer.id for exchange in self.exchanges()]

    def topics_left(self) -> list[str]:
        """Those after the last that was answered. Once there is a statement, the rest were skipped."""
        reached = max((list(TOPICS).index(exchange.topic) for exchange in self.exchanges()), default=-1)
        return [] if self.statement() else list(TOPICS)[reached + 1 :]

    def hear(self, topic: str, question: str, answer: str) -> None:
        asked = Message(question, Source(VIA), route=VIA)
        # What solved looks like is a wish, and must not be banked as how things are.
        said = Message(checked(answer).strip(), Source(VIA, message_id=topic), asks=topic == "solved")
        quoted = [] if question == TOPICS[topic].question else self.sources()
        with self.store.write() as tx:
            put = tx.append(
                asked, Authority.ASSISTANT, project=self.project, conversation=self.conversation, parents=quoted
            )
            tx.append(said, Authority.OPERATOR, project=self.project, conversation=self.conversation, parents=[put.id])

    def statement(self) -> Event[Drafted] | None:
        clause = "WHERE conversation = ? AND type = ? ORDER BY seq DESC LIMIT 1"
        return next(iter(self.store.events(Drafted, clause, self.conversation, Drafted.TYPE)), None)

    def keep(self, text: str, by: Authority) -> Event[Drafted]:
        drafted, sources = Drafted(checked(text).strip()), self.sources()
        with self.store.write() as tx:
            return tx.append(drafted, by, project=self.project, conversation=self.conversation, parents=sources)

    def draft(self, worded: dict[str, str]) -> Event[Drafted]:
        """A topic with no wording stands in the operator's own words."""
        exchanges, parts = self.exchanges(), []
        for name, topic in TOPICS.items():
            own = "\n".join(
                f"({e.question}) {e.answer.payload.text}" if e.follows_up else e.answer.payload.text
                for e in exchanges
                if e.topic == name
            )
            if own:
                parts.append(f"{topic.heading}: {worded.get(name, own)}")
        return self.keep("\n\n".join(parts), Authority.ASSISTANT)

    def file(self, statement: Event[Drafted]) -> str:
        """At the operator's word. The order quotes their answers, so it is erased with any of them."""
        filed = Filed("research", statement.payload.text, caps=Caps())
        with self.store.write() as tx:
            return file_order(tx, filed, Authority.OPERATOR, self.project, parents=[statement.id]).id

    def order(self) -> str | None:
        """That it was filed as."""
        sql = """SELECT orders.id FROM events JOIN parentage ON parent = events.id JOIN orders ON orders.seq = child
                 WHERE conversation = ?"""
        order: str | None = self.store.value(sql, self.conversation)
        return order


class Interviewer:
    """The Parietal's part, which only an engine that passed its audition is given."""

    def __init__(self, intake: Intake, settings: Settings) -> None:
        self._intake = intake
        self._seat = Seat(intake.store, settings, "parietal", intake.project, attempts=2)
        audition = latest_audition(intake.store, engine_name(settings, self._seat.engine_for(intake.sources())))
        self.qualified = audition is not None and not audition.shortfalls("parietal")

    def follow_up(self) -> str | None:
        exchanges = self._intake.exchanges()
        if len(exchanges) - len({exchange.topic for exchange in exchanges}) >= MOST_FOLLOW_UPS:
            return None
        question = self._seat.consult_for(FollowUp, self._ask("question"), self._intake.sources()).question
        return one_line(question or "", 300) or None

    def wording(self) -> dict[str, str]:
        """For those topics whose wording says no more than the operator did."""
        wording = self._seat.consult_for(Wording, self._ask("statement"), self._intake.sources())
        exchanges = self._intake.exchanges()
        return {
            topic: text
            for topic in TOPICS
            if self._faithful(text := getattr(wording, topic).strip(), [e for e in exchanges if e.topic == topic])
        }

    def _faithful(self, text: str, exchanges: list[Exchange]) -> bool:
        said = " ".join(exchange.answer.payload.text for exchange in exchanges)
        if not (text and said) or _numbers(text) != _numbers(said):
            return False
        # "40 minutes" means nothing without the follow-up that it answers.
        premise = "\n".join(
            f"{e.question if e.follows_up else ''} {e.answer.payload.text.rstrip('.')}.".strip() for e in exchanges
        )
        claims = [text, *(span.of(text) for span in sentences(text))]
        whole, *each = self._entailment.chances([(premise, claim) for claim in claims])[:, 1]
        return bool(whole >= ENTAILED and min(each) >= ENTAILED / 2)  # out of its context, a sentence is less sure

    @cached_property
    def _entailment(self) -> "Entailment":
        from helm.seats.encoders import Entailment

        return Entailment()

    def _ask(self, prompt: str) -> Ask:
        talk = (f"[{e.topic}] {e.question}\nOperator: {e.answer.payload.text}" for e in self._intake.exchanges())
        system = (SHIPPED / "seed" / f"intake-{prompt}.md").read_text(encoding="utf-8")
        return Ask((Line("system", system), Line("user", "\n\n".join(talk))))


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:[.,:]\d+)*", text))

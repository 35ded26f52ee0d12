"""A question about the operator's world: answered from the record with its evidence, or not at all."""

import re
from collections.abc import Sequence
from functools import partial

from helm.frontman.answers import Answer, answer_from, answer_in_two
from helm.frontman.bounds import Bounds
from helm.frontman.conversations import Conversations
from helm.frontman.grounding import SURE, Finding, Grounding
from helm.frontman.inquiry import Inquiry
from helm.frontman.listings import latest_decisions, portrait
from helm.frontman.owing import owing
from helm.frontman.replies import Request
from helm.frontman.routing import QUESTIONS, Intent
from helm.frontman.settled import may_reopen, reopened, whether
from helm.frontman.subjects import Subjects
from helm.frontman.threads import WHICH, Reading, halves_of, readings_of
from helm.memory.entities.directory import Entity, kind_of
from helm.memory.entities.records import EntityKind
from helm.memory.entities.spotting import entities_in
from helm.memory.promises.matters import Direction
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.sentences import is_question
from helm.memory.statements.readings import Kind
from helm.memory.terms import stems_of
from helm.memory.words import Message
from helm.seats.encoders import Embedder
from helm.store.events import Event
from helm.store.ledger import Store, listed

LONGEST_QUESTION = 400  # characters that are read of it, from its end
UNASKED = 0.9  # how sure the reader must be when the question sounded general
NEAR = 0.35  # and the cosine without which it is not even asked, since the chat is waiting

_OF_A_FACT = re.compile(
    r"\W*(?:wh(?:o|at|en|ere|ich)|how (?:much|many|old|big|long))\b(?!.*\b(?:should|could|good|best)\b)", re.I
)
_OWN = re.compile(r"\b(?:my|our)\b|\b(?:costs?|charges?) (?:me|us)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:I|we|us|my|our)\b", re.IGNORECASE)
_PERSONAL = (EntityKind.PERSON, EntityKind.ANIMAL)
_OF_SOMEONE = stems_of("tell know everything anything got remind again exactly rundown background brief fill info")


class Answerer:
    def __init__(
        self, store: Store, recall: Recall, embedder: Embedder, conversations: Conversations, sir: str
    ) -> None:
        self._store, self._recall, self._conversations, self._sir = store, recall, conversations, sir
        self._grounding, self._bounds = Grounding(embedder), Bounds(embedder)

    def answer(self, request: Request, message: Event[Message], intent: Intent) -> Answer | None:
        """A question about the record always gets one, if only an abstention."""
        if intent.kind == "general" and is_question(intent.question):
            intent = self._reconsidered(intent, request.project)
        if not intent.look:
            return None
        earlier = self._conversations.recent(request, 0, message.seq)
        whole, abstention = message.payload.text, Answer(f"I have no record of that{self._sir}.", "abstain")
        readings = readings_of(self._store, intent.question[-LONGEST_QUESTION:], earlier, request.project)
        if not intent.only_asks and len(whole) <= LONGEST_QUESTION // 2 and whole.strip() != intent.question.strip():
            readings.insert(0, Reading(whole))  # "I'm locked out. Who has a key?"
        for reading in readings:
            if answer := self._answer(reading, message, intent):
                return answer._replace(sources=(*answer.sources, *reading.sources))
        return abstention if intent.kind in QUESTIONS else None

    def awaits_a_choice(self, request: Request, message: Event[Message]) -> bool:
        """Whether the last reply asked which of two was meant, and the message names one of them."""
        last, named = self._conversations.recent(request, 0, message.seq)[-1:], stems_of(message.payload.text)
        return any(
            said.payload.route
            and said.payload.text.startswith(WHICH)
            and named & stems_of(said.payload.text.partition(":")[2])
            for said in last
        )

    def settled(self, request: Request, message: Event[Message]) -> Answer | None:
        """The ruling on a matter that the message reopens."""
        if not may_reopen(text := message.payload.text[:LONGEST_QUESTION]):
            return None
        hits = self._recall.search(Query(text, 5, request.project, kind="decision"))
        return reopened(self._store, text, [hit for hit in hits if hit.id != message.id], self._sir)

    def _reconsidered(self, intent: Intent, project: str | None) -> Intent:
        """Only the record can tell "How old is Pickle?" from "How old is Saturn?". The chat model must not guess."""
        known = [
            entity.id for named in entities_in(self._store, intent.question, project) for entity in named.candidates
        ]
        of_someone = any(kind_of(self._store, entity, project) in _PERSONAL for entity in known)
        if _OF_A_FACT.match(intent.question) and (
            of_someone or _OWN.search(intent.question) or self._bounds.beyond_chat(intent.question) == "life"
        ):
            return intent._replace(kind="record", look=True)
        return intent._replace(look=intent.look or bool(known or _FIRST_PERSON.search(intent.question)))

    def _answer(self, reading: Reading, message: Event[Message], intent: Intent) -> Answer | None:
        project, sir, question = message.project, self._sir, reading.question
        inquire = partial(Inquiry, self._recall, self._grounding, project=project, besides=message.id)
        inquiry = inquire(reading)
        if (tabled := self._from_a_table(inquiry, message, intent)) and (
            tabled.evidence or tabled.text.startswith(WHICH)
        ):
            return tabled
        if intent.kind == "whether":
            return whether(inquiry, sir)
        if may_reopen(question) and (ruling := reopened(self._store, question, inquiry.hits, sir)):
            return ruling
        if intent.kind not in QUESTIONS and not (
            inquiry.nearness >= NEAR and any(finding.chance >= UNASKED for finding in inquiry.findings)
        ):
            return None
        if undecided := _ambiguous(inquiry.subjects, inquiry.findings):
            return self._which(undecided)
        halves = [inquire(Reading(half)) for half in halves_of(self._store, question, project)]
        if both := [found for half in halves if (found := half.answer())]:
            return answer_in_two(both, sir)
        found = inquiry.answer()
        if found is None:
            return tabled
        closed, answer = _is_closed(self._store, found.finding), answer_from(question, found, sir)
        # That nothing is owed is an answer too, unless the record plainly has something that the table missed.
        done = closed or any(standing.kind == Kind.COMPLETED for standing in found.finding.standings)
        if tabled and (done or found.finding.chance < UNASKED):
            return tabled
        return answer._replace(text=f"{answer.text} That promise is no longer open.") if closed else answer

    def _from_a_table(self, inquiry: Inquiry, message: Event[Message], intent: Intent) -> Answer | None:
        store, project, sir = self._store, message.project, self._sir
        if intent.kind in ("owes", "owed"):
            return owing(store, inquiry.question, Direction(intent.kind), project, sir, message.said_at)
        if intent.kind == "decisions" and not inquiry.subjects.named:
            return latest_decisions(store, project, sir)
        if meant := _only_asks_who(inquiry.subjects):
            return self._which(meant) if meant[1:] else portrait(store, meant[0], project, sir)
        return None

    def _which(self, entities: Sequence[Entity]) -> Answer:
        *others, last = (entity.name for entity in entities[:4])
        sql = "SELECT id FROM events WHERE seq = (SELECT min(message) FROM mention_rows WHERE entity = ? AND alias = ?)"
        sources = tuple(event for entity in entities[:4] for event in self._store.column(sql, entity.id, entity.name))
        return Answer(f"{WHICH}{self._sir}: {', '.join(others)} or {last}?", "abstain", sources=sources)


def _only_asks_who(subjects: Subjects) -> list[Entity]:
    """ "Who is Noor?" wants a portrait. "Who is my dentist?" wants a name."""
    if len(subjects.named) != 1:
        return []
    [named], question = subjects.named, subjects.question
    written = named.span.of(question)
    if stems_of(question) - stems_of(written) - _OF_SOMEONE or question[named.span.stop :].startswith(("'", "’")):
        return []
    asks = question.lower()
    wanted = (
        "about" in asks or " on " in asks or ("who" in asks and not written.lower().startswith(("my ", "our ", "the ")))
    )
    return named.candidates if wanted else []


def _ambiguous(subjects: Subjects, findings: Sequence[Finding]) -> list[Entity]:
    """Those whom a name could mean, if the record answers for more than one of them."""
    for named in subjects.named:
        if named.candidates[1:]:
            each = [subjects.mentioned_in(finding.quote) for finding in findings if finding.chance >= SURE]
            answered = [entity for entity in named.candidates if any(entity.id in mentioned for mentioned in each)]
            if len(each) > 1 and len(answered) > 1:
                return answered
    return []


def _is_closed(store: Store, finding: Finding) -> bool:
    """A promise that was kept still reads as an answer to what is owed."""
    sql = """SELECT 1 FROM promise_mentions AS m JOIN commitment_states AS s USING (promise)
             WHERE m.statement IN (SELECT value FROM json_each(?)) AND s.state != 'open'"""
    return bool(store.rows(sql, listed(standing.id for standing in finding.standings)))

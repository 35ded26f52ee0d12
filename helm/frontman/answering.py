"""A question about the operator's world: answered from the record with its evidence, or not at all."""

from collections.abc import Sequence

from helm.frontman.answers import Answer, worded
from helm.frontman.conversations import Conversations
from helm.frontman.currency import SURE, current
from helm.frontman.grounding import Finding, Grounding
from helm.frontman.listings import latest_decisions, portrait
from helm.frontman.owing import owing
from helm.frontman.replies import Request
from helm.frontman.routing import Intent
from helm.frontman.settled import may_reopen, reopened, whether
from helm.frontman.subjects import Subjects
from helm.frontman.threads import WHICH, Reading, readings_of
from helm.memory.entities.directory import Entity
from helm.memory.promises.matters import Direction
from helm.memory.recall.hits import Hit, Query
from helm.memory.recall.search import Recall
from helm.memory.terms import stems_of
from helm.memory.words import Message
from helm.seats.encoders import Embedder
from helm.store.events import Event
from helm.store.ledger import Store

QUESTIONS = ("record", "owes", "owed", "whether", "decisions", "who")
LONGEST_QUESTION = 400  # characters that are read of it, from its end
UNASKED = 0.9  # how sure the reader must be when the question sounded general

_OF_SOMEONE = stems_of("tell know everything anything got remind again exactly rundown background brief fill info")


class Answerer:
    def __init__(
        self, store: Store, recall: Recall, embedder: Embedder, conversations: Conversations, sir: str
    ) -> None:
        self._store, self._recall, self._conversations, self._sir = store, recall, conversations, sir
        self._grounding = Grounding(store, embedder)

    def answer(self, request: Request, message: Event[Message], intent: Intent) -> Answer | None:
        """A question about the record always gets one, if only an abstention."""
        if intent.kind not in QUESTIONS and not intent.look:
            return None
        earlier = self._conversations.recent(request, 0, message.seq)
        for reading in readings_of(self._store, intent.question[-LONGEST_QUESTION:], earlier, request.project):
            if answer := self._answer(reading, message, intent):
                return answer._replace(sources=(*answer.sources, *reading.sources))
        return Answer(f"I have no record of that{self._sir}.", "abstain") if intent.kind in QUESTIONS else None

    def awaits_a_choice(self, request: Request, message: Event[Message]) -> bool:
        """Whether the last reply asked which of two was meant."""
        last = self._conversations.recent(request, 0, message.seq)[-1:]
        return any(said.payload.route and said.payload.text.startswith(WHICH) for said in last)

    def settled(self, request: Request, message: Event[Message]) -> Answer | None:
        """The ruling on a matter that the message reopens."""
        if not may_reopen(text := message.payload.text[:LONGEST_QUESTION]):
            return None
        hits = self._recall.search(Query(text, 5, request.project, kind="decision"))
        return reopened(self._store, text, [hit for hit in hits if hit.id != message.id], self._sir)

    def drop_cache(self) -> None:
        pass

    def _answer(self, reading: Reading, message: Event[Message], intent: Intent) -> Answer | None:
        store, project, sir, question = self._store, message.project, self._sir, reading.question
        subjects = Subjects(store, question, project)
        if intent.kind in ("owes", "owed"):
            if listed := owing(store, question, Direction(intent.kind), project, sir, message.said_at):
                return listed
        elif intent.kind == "decisions" and not subjects.named:
            return latest_decisions(store, project, sir)
        elif meant := _only_asks_who(subjects):
            if meant[1:]:
                return self._which(meant)
            if drawn := portrait(store, meant[0], project, sir):
                return drawn
        hits = self._search(f"{reading.before} {question}", message, intent)
        findings = self._grounding.read(subjects, hits, reading.before)
        if intent.kind == "whether":
            return whether(findings, sir)
        if may_reopen(question) and (ruling := reopened(store, question, hits, sir)):
            return ruling
        if undecided := _ambiguous(subjects, findings):
            return self._which(undecided)
        found = current(question, findings)
        if found is None or (intent.kind not in QUESTIONS and found.finding.chance < UNASKED):
            return None
        later = {s.superseded_by.id for s in found.finding.standings if s.superseded_by}
        evidence = found.finding.quote.hit, *(hit for hit in hits if hit.id in later)
        decided = (
            any(standing.status == "in_force" for standing in found.finding.standings) and found.finding.quote.ruling
        )
        return Answer(
            worded(question, *found, sir), "answer", evidence, True if decided and not reading.before else None
        )

    def _search(self, text: str, message: Event[Message], intent: Intent) -> list[Hit]:
        hits = self._recall.search(Query(text, project=message.project, evidence_only=True))
        return [hit for hit in hits if hit.id != message.id or not intent.only_asks]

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

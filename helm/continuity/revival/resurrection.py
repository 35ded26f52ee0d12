"""The resurrection surface: nine questions, each answered from the ledger or stated to be unknown. It writes nothing."""

from datetime import datetime

from msgspec import Struct

from helm.continuity.capsule.lines import Capsule
from helm.continuity.revival import canon, standing
from helm.continuity.revival.dossier import Sentence, gather
from helm.store.ledger import Reader

# Each with what is said when the ledger has no answer.
_QUESTIONS = (
    ("What is this project?", canon.purpose, "Unknown: no objective is on record, and its Knowtext has no Identity."),
    ("What is it called, and what was it called?", canon.identity, "Unknown."),
    ("What has been accepted?", canon.accepted, "No decision of yours is on record, and no accepted result."),
    ("What is only proposed?", canon.proposed, "No open proposal is on record."),
    (
        "What implementation exists, and where?",
        standing.implementation,
        "Unknown: nothing is bound or reported as done.",
    ),
    ("Which evidence is current?", standing.evidence, "Unknown: there is no conversation or repository to check."),
    ("What is blocked?", standing.blocked, "Nothing on record is blocked or left open."),
    ("What was the last known-good state?", standing.known_good, "Unknown: there is no result and no checkpoint."),
    ("What is the smallest useful next action?", standing.next_action, "Unknown: no next step is on record."),
)


class Answer(Struct, frozen=True):
    question: str
    sentences: list[Sentence]
    on_record: bool  # otherwise its one sentence says that there is nothing


class Surface(Struct, frozen=True):
    project: str
    name: str
    answers: list[Answer]


def resurrect(store: Reader, project: str, capsule: Capsule, now: datetime) -> Surface:
    facts, answers = gather(store, project, capsule, now), []
    for question, answer, nothing in _QUESTIONS:
        sentences = list(answer(facts))
        answers.append(Answer(question, sentences or [Sentence(nothing)], bool(sentences)))
    return Surface(project, facts.name, answers)

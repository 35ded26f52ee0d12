"""What each role may say. Reasons come before verdicts, so that a model has given them by the time it decides."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Text = Annotated[str, Meta(min_length=1)]


class Questions(Struct, frozen=True):
    questions: Annotated[list[Text], Meta(max_length=2)]


class Term(Struct, frozen=True):
    text: Text
    command: str | None = None


class Contract(Struct, frozen=True):
    objective: Text
    criteria: Annotated[list[Term], Meta(min_length=2, max_length=6)]


class Finding(Struct, frozen=True):
    text: Text
    rests_on: Literal["reasoning", "tool", "blocked", "not found"] = "reasoning"
    log: str = ""  # the number of the line of the execution log that shows it


class Work(Struct, frozen=True):
    work: Text
    # One is asked for, or a small model gives none; a cycle that found nothing is still valid.
    findings: Annotated[list[Finding], Meta(max_length=8, extra_json_schema={"minItems": 1})]
    answer: str
    open_questions: Annotated[list[Text], Meta(max_length=6)]
    status: Literal["continue", "alignment needed", "checkpoint", "end"]


class Review(Struct, frozen=True):
    claim: str
    grounds: str
    verdict: Literal["pass", "challenge"]

    def __post_init__(self) -> None:
        if self.verdict == "challenge" and not (self.claim.strip() and self.grounds.strip()):
            raise ValueError("a challenge names its claim and its grounds")


class Signal(Struct, frozen=True):
    signal: Literal[0, 1, 2, 3, 4]


class Uphold(Struct, frozen=True, tag_field="verdict", tag="UPHOLD"):
    pass


class Reject(Struct, frozen=True, tag_field="verdict", tag="REJECT"):
    pass


class PursueBoth(Struct, frozen=True, tag_field="verdict", tag="PURSUE BOTH"):
    researchers_path: Text
    challengers_path: Text


class Escalate(Struct, frozen=True, tag_field="verdict", tag="ESCALATE"):
    condition: Literal["foundational premise", "both paths viable", "significant drift", "values judgment"]


class Ruling(Struct, frozen=True):
    reason: Text
    ruling: Uphold | Reject | PursueBoth | Escalate


class RulingWithoutFork(Struct, frozen=True):
    """Within a branch, or when too few cycles are left for two."""

    reason: Text
    ruling: Uphold | Reject | Escalate


class Comparison(Struct, frozen=True):
    reason: Text
    keep: Literal["researcher", "challenger", "both"]


class Card(Struct, frozen=True):
    goal: Text
    standing: Text
    ahead: Text
    question: Text


class Mark(Struct, frozen=True):
    criterion: Literal[1, 2, 3, 4, 5, 6]
    why: str
    met: bool


class Assessment(Struct, frozen=True):
    marks: Annotated[list[Mark], Meta(max_length=6)]

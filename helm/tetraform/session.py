"""A research session as it stands: what the report, the live view and the project's memory are made from."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["UPHOLD", "REJECT", "PURSUE BOTH", "ESCALATE"]
Outcome = Literal["complete", "incomplete"]

TRUNK = "main"
FRICTION = ("clear", "nominal", "caution", "warning", "halt")


class Criterion(Struct, frozen=True):
    text: str
    command: str | None = None  # that verifies it; otherwise it is judged
    met: bool | None = None  # None: not assessed


class Claim(Struct, frozen=True):
    """A line of a branch's ledger, in the Researcher's own words."""

    id: str
    text: str
    branch: str
    cycle: int
    reviewed: bool  # by the Challenger
    ruled_out: str | None = None  # the grounds, if a challenge to it was upheld or its branch was dropped
    caveats: tuple[str, ...] = ()


class Challenge(Struct, frozen=True):
    claim: str
    grounds: str
    verdict: Verdict | None = None  # None: still open
    reason: str = ""
    resolution: str = ""  # how a fork or an escalation came out
    upheld: bool = False  # by the ruling, or by the operator after an escalation

    @property
    def is_open(self) -> bool:
        return self.verdict not in ("UPHOLD", "REJECT") and not self.resolution


class Cycle(Struct, frozen=True):
    number: int
    branch: str
    work: str
    status: Literal["continue", "alignment needed", "checkpoint", "end"]
    reviewed: bool
    challenge: Challenge | None
    friction: int | None  # None: unknown, because that seat gave no signal
    tools: tuple[str, ...] = ()  # its lines of the execution log
    answer: str = ""  # as the Researcher would then have given it
    unfounded: tuple[str, ...] = ()  # its claims of execution that the log does not bear out


class Branch(Struct, frozen=True):
    name: str
    path: str
    fork: int  # the cycle whose challenge made it
    kept: bool | None = None  # None: not yet compared


class Session(Struct, frozen=True):
    order: str
    request: str
    seats: dict[str, str]  # each role's engine
    qualified: bool  # whether the seats may establish anything
    warnings: tuple[str, ...] = ()
    objective: str = ""
    contract: tuple[Criterion, ...] = ()
    cycles: tuple[Cycle, ...] = ()
    claims: tuple[Claim, ...] = ()
    answer: str = ""
    open_questions: tuple[str, ...] = ()
    operator_said: tuple[str, ...] = ()  # their replies to its questions
    outcome: Outcome | None = None  # None while it runs
    shortfalls: tuple[str, ...] = ()  # why it is not complete
    cost: float = 0  # US dollars
    branches: tuple[Branch, ...] = ()

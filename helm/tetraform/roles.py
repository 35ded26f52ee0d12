"""The four roles' functions. Each builds its prompt afresh from the session, so no role has another's history."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import TypeVar

from msgspec import DecodeError

from helm.home.paths import SHIPPED
from helm.orders.asking import consult, converse, engine_of, handles_tools
from helm.orders.run import Run
from helm.orders.toolbox import Toolbox
from helm.projects.policy import policy_of
from helm.prose import one_line
from helm.seats.consulting import parsed, wanting
from helm.seats.engines.choices import LOCAL
from helm.seats.engines.protocol import Ask, Line, ToolUse
from helm.tetraform import replies
from helm.tetraform.briefs import LOCAL_ROOM, ROOM, Brief, signal_in_words
from helm.tetraform.execution import Entry
from helm.tetraform.replies import Assessment, Card, Comparison, Contract, Questions, Review, Signal, Work
from helm.tetraform.seating import ROLES
from helm.tetraform.session import TRUNK, Branch, Challenge, Criterion, Cycle, Session

T = TypeVar("T")

MOST_ROUNDS = 10  # of tools in one cycle; then the Researcher reports what it has
WATCHED = 4  # cycles that Friction looks back over
# For a Parietal that cannot write a contract.
PLAIN_TERMS = ("The answer addresses all of the request.", "Each of its claims is supported, or marked as uncertain.")


class Roles:
    def __init__(self, run: Run, orientation: str) -> None:
        self._run, self._orientation = run, orientation
        # What the Researcher recalls is shown to the others too.
        self._toolbox = Toolbox(run, any(engine_of(run, role).hosted for role in ROLES))
        self._prompts = {role: _seed(f"{role}.md") for role in ROLES[:3]} | tomllib.loads(_seed("parietal.toml"))
        self.log: list[Entry] = []

    def questions(self, session: Session) -> list[str]:
        brief = self._brief(session, "parietal")
        asked = self._parietal("questions", "questions", Questions, self._project(brief) + brief.mission())
        return list(dict.fromkeys(asked.questions)) if asked else []

    def contract(self, session: Session) -> tuple[str, tuple[Criterion, ...]]:
        """A criterion whose command is not on the allow-list is judged instead."""
        brief, policy = self._brief(session, "parietal"), policy_of(self._run.store, self._run.order.project)
        allowed = policy.commands if policy.workspace else ()
        text = self._project(brief) + brief.latest("Allowed commands", allowed) + brief.mission()
        if not (drawn := self._parietal("contract", "contract", Contract, text)):
            return session.request, tuple(map(Criterion, PLAIN_TERMS))
        return drawn.objective, tuple(
            Criterion(t.text, t.command if t.command in allowed else None) for t in drawn.criteria
        )

    def research(self, session: Session, number: int, branch: str, last: bool, refusal: Sequence[str]) -> Work | None:
        run, brief, step = self._run, self._brief(session, "researcher", branch), f"cycle {number} researcher"
        previous = next((cycle for cycle in reversed(brief.cycles()) if cycle.work), None)
        text = (
            self._project(brief)
            + brief.mission()
            + brief.ledger()
            + brief.log(self.log)
            + (
                brief.part("Your last work", previous.work) + brief.part("Your answer so far", previous.answer, 3)
                if previous
                else ""
            )
            + brief.latest("Your open questions", session.open_questions)
            + brief.latest("You asked to end, and were refused", refusal)
            + f"This is cycle {number}{', the last one, so give your whole answer' if last else ''}. "
            + f"Take the next step on the request: {one_line(session.request, 300)}\n\n"
        )
        if run.step(f"{step} has tools", bool, lambda: handles_tools(run, engine_of(run, "researcher"))):
            said = self._use_tools(
                step,
                number,
                self._ask("researcher", f"{text}When you are done with tools: {wanting(Work)}", brief.friction(number)),
            )
            with suppress(DecodeError):
                return parsed(Work, said)
            own = [entry for entry in self.log if entry.id.startswith(f"{number}.")]
            text += brief.log(own, number) + brief.part("Your notes on this cycle", said, 3)
        return consult(run, step, "researcher", Work, self._ask("researcher", text, brief.friction(number)))

    def review(self, step: str, session: Session, cycle: Cycle) -> Review | None:
        brief = self._brief(session, "challenger", cycle.branch)
        text = self._project(brief) + self._case(brief, cycle)
        return consult(
            self._run,
            f"{step} challenger",
            "challenger",
            Review,
            self._ask("challenger", text, brief.friction(cycle.number)),
            needed=False,
        )

    def friction(self, step: str, session: Session, cycle: Cycle) -> int | None:
        brief = self._brief(session, "friction", cycle.branch)
        earlier = (
            f"Cycle {c.number}, friction {signal_in_words(c.friction)}, {'' if c.challenge else 'un'}challenged: {c.work}"
            for c in brief.cycles()[-WATCHED:-1]
        )
        text = brief.mission() + brief.latest("Earlier cycles", earlier) + brief.latest("Tools used", cycle.tools)
        ask = self._ask("friction", text + brief.output(cycle))
        signalled = consult(self._run, f"{step} friction", "friction", Signal, ask, needed=False)
        return signalled.signal if signalled else None

    def adjudicate(
        self, step: str, session: Session, cycle: Cycle, challenge: Challenge, may_fork: bool
    ) -> replies.Ruling | replies.RulingWithoutFork | None:
        brief = self._brief(session, "parietal", cycle.branch)
        text = self._case(brief, cycle) + brief.dispute(challenge)
        text += "" if may_fork else "PURSUE BOTH is not available now."
        ask, name = self._ask("adjudicate", text, brief.friction(cycle.number + 1)), f"{step} adjudicate"
        if may_fork:
            return consult(self._run, name, "parietal", replies.Ruling, ask)
        return consult(self._run, name, "parietal", replies.RulingWithoutFork, ask)

    def compare(self, step: str, session: Session, challenge: Challenge, fork: Sequence[Branch]) -> Comparison | None:
        brief = self._brief(session, "parietal")
        text = brief.mission() + brief.dispute(challenge)
        for side, branch in zip(("researcher", "challenger"), fork, strict=True):
            lines = (
                claim.text
                + (f" (ruled out: {claim.ruled_out})" if claim.ruled_out else "" if claim.reviewed else " (unreviewed)")
                for claim in session.claims
                if claim.branch == branch.name
            )
            text += brief.part(f"The {side}'s path", branch.path) + brief.latest("Its ledger", lines)
        return self._parietal(step, "compare", Comparison, text)

    def interpret(self, step: str, session: Session, challenge: Challenge, card: str, reply: str) -> Comparison | None:
        """Which side the operator took."""
        brief = self._brief(session, "parietal")
        text = (
            brief.dispute(challenge) + brief.part("The operator was asked", card, 2) + brief.part("They replied", reply)
        )
        return self._parietal(step, "interpret", Comparison, text)

    def navigate(self, step: str, session: Session, plain: Card) -> Card:
        """The Parietal words the card that code drafted. The goal is the frozen objective, whatever it writes."""
        brief, worded = self._brief(session, "parietal"), None
        if session.qualified and session.cycles:
            draft = brief.part("Why the operator is needed", f"{plain.standing}\n{plain.question}")
            text = brief.mission() + brief.ledger() + brief.output(session.cycles[-1]) + draft
            worded = self._parietal(step, "navigate", Card, text, needed=False)
        return (
            Card(plain.goal, f"{plain.standing} {worded.standing}", worded.ahead, worded.question) if worded else plain
        )

    def assess(self, step: str, session: Session, cycle: Cycle) -> tuple[list[bool | None], list[str]]:
        """Whether each criterion is met, and why those that are not are not. A command's exit code is final."""
        marks: dict[int, tuple[bool | None, str]] = {}
        for n, term in enumerate(session.contract, 1):
            if term.command:
                entry = self._use(
                    f"{step} criterion {n}", cycle.number, ToolUse("", "run_command", {"command": term.command})
                )
                marks[n] = not entry.failed, one_line(entry.result, 300)
        if len(marks) < len(session.contract):
            brief = self._brief(session, "parietal")
            text = brief.mission() + brief.ledger() + brief.log(self.log) + brief.part("The answer", cycle.answer, 3)
            judged = self._parietal(step, "assess", Assessment, text)
            marks = {mark.criterion: (mark.met, mark.why) for mark in (judged.marks if judged else ())} | marks
        ordered = [marks.get(n, (None, "It was not assessed.")) for n in range(1, len(session.contract) + 1)]
        return [met for met, _ in ordered], [
            f"Criterion {n} is not met. {why}" for n, (met, why) in enumerate(ordered, 1) if not met
        ]

    def _use_tools(self, step: str, number: int, ask: Ask) -> str:
        lines = list(ask.lines)
        for round_ in range(1, MOST_ROUNDS + 1):
            said = converse(self._run, f"{step} round {round_}", "researcher", Ask(tuple(lines), self._toolbox.tools))
            if not (said and said.uses):
                return said.text if said else ""
            lines.append(said)
            for n, use in enumerate(said.uses, 1):
                entry = self._use(f"{step} round {round_} tool {n}", number, use)
                lines.append(Line("tool", f"[{entry.id}] {entry.result}", (use,)))
        return ""

    def _use(self, step: str, number: int, use: ToolUse) -> Entry:
        taken = {entry.id for entry in self.log}
        name = next(name for n in count(1) if (name := f"{number}.{n}") not in taken)
        self.log.append(entry := Entry(name, use, self._toolbox.use(step, use)))
        return entry

    def _case(self, brief: Brief, cycle: Cycle) -> str:
        return brief.mission() + brief.ledger(cycle.number) + brief.log(self.log, cycle.number) + brief.output(cycle)

    def _project(self, brief: Brief) -> str:
        return brief.part("The project so far", self._orientation, 2)

    def _parietal(self, step: str, function: str, kind: type[T], text: str, needed: bool = True) -> T | None:
        name = step if step == function else f"{step} {function}"
        return consult(self._run, name, "parietal", kind, self._ask(function, text), needed=needed)

    def _ask(self, prompt: str, text: str, friction: str = "") -> Ask:
        """Friction goes with the role's instructions, because what is in the dialogue gets argued about."""
        return Ask((Line("system", f"{self._prompts[prompt]}{friction}".strip()), Line("user", text.strip())))

    def _brief(self, session: Session, role: str, branch: str = TRUNK) -> Brief:
        return Brief(session, LOCAL_ROOM if engine_of(self._run, role) == LOCAL else ROOM, branch)


def _seed(name: str) -> str:
    return (SHIPPED / "seed" / name).read_text(encoding="utf-8")

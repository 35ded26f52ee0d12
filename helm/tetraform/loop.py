"""`research`: the Tetraform loop. Models work, challenge and rule; code keeps the ledger, ends the run and sets its outcome.

A run ends when a close is accepted, or with `Stopped`: at the cap on cycles, time or money, at the operator's word, or
when the Researcher keeps giving nothing. It waits whenever it asks the operator, and an outage pauses it.
Like any kind, it is run again from the top after a kill, so it decides only by what its steps returned.
"""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from helm.orders.asking import sent_by
from helm.orders.events import CYCLE_DONE, Caps
from helm.orders.records import seconds_worked
from helm.orders.run import Result, Run
from helm.prose import counted, one_line
from helm.seats.spending import spent_on
from helm.store.events import Authority
from helm.tetraform import claims
from helm.tetraform.journal import NOTED, Change, changed
from helm.tetraform.projenius import conclude, orient
from helm.tetraform.replies import Card, Comparison, Escalate, PursueBoth, Review, Uphold
from helm.tetraform.report import card_of, report_of
from helm.tetraform.roles import Roles
from helm.tetraform.seating import Seating, seating
from helm.tetraform.session import FRICTION, TRUNK, Branch, Challenge, Cycle, Session

BRANCH_CYCLES = 2  # for each of a fork's two branches, before they are compared
MOST_REFUSED = 3  # closes, and then the operator is asked
MOST_BARREN = 3  # cycles in a row with nothing usable from the Researcher
HALT = FRICTION.index("halt")
STOP = re.compile(r"(?:(?:please|no|ok)\W+)*(?:stop|halt|enough)(?:\W+(?:it|now|here|there|please))*\W*", re.IGNORECASE)


class Stopped(Exception):
    """The run ends short of a close, and delivers what there is."""


class Meter(Struct, frozen=True):
    minutes: float
    dollars: float
    seating: Seating


def research(run: Run) -> Result:
    loop = Loop(run)
    try:
        loop.agree_contract()
        loop.work_until_closed()
        shortfalls = []
    except Stopped as stop:
        shortfalls = list(dict.fromkeys([str(stop), *loop.refusal, *claims.objections(loop.session)]))
    if not loop.session.qualified:
        shortfalls.append("Its seats are unqualified.")
    ending = Change(outcome="incomplete" if shortfalls else "complete", shortfalls=tuple(shortfalls))
    loop.note(
        "outcome", replace(ending, answer=claims.standing_answer(loop.session), cost=spent_on(run.store, run.order.id))
    )
    notes = conclude(run, loop.session)
    loop.note("cost", Change(cost=spent_on(run.store, run.order.id)))
    return Result(report_of(loop.session, notes), loop.session.outcome)


class Loop:
    def __init__(self, run: Run) -> None:
        self.run, self.caps = run, run.order.payload.caps or Caps()
        self.session = Session(run.order.id, run.order.payload.text, {}, qualified=False)
        self.refusal: list[str] = []  # why the last cycle could not close
        self._seat("seats", self._meter("opening").seating)
        self.roles = Roles(run, orient(run, self.session.request))

    def agree_contract(self) -> None:
        for n, question in enumerate(self.roles.questions(self.session), 1):
            self.ask(
                f"question {n}", "Nothing has been done yet.", question, "The objective and its contract are fixed."
            )
        objective, contract = self.roles.contract(self.session)
        self.note("contract", Change(objective=objective, contract=contract))

    def work_until_closed(self) -> None:
        refused = 0
        while True:
            cycle = self.cycle(TRUNK)
            if cycle.challenge and cycle.challenge.verdict == "PURSUE BOTH":
                self.pursue_both(cycle, cycle.challenge)
            elif cycle.status == "checkpoint" and self.session.qualified:
                self.assess(cycle)
            elif cycle.status == "end":
                self.refusal = self.close(cycle)
                if not self.refusal:
                    return
                refused += 1
                if refused % MOST_REFUSED == 0 and self.cycles_left:
                    why = f"The Researcher has been refused a close {refused} times. {' '.join(self.refusal)}"
                    self.ask(f"cycle {cycle.number} refused", why, "What should change for it to finish?")

    def cycle(self, branch: str) -> Cycle:
        number = len(self.session.cycles) + 1
        step = f"cycle {number}"
        self.check_limits(step)
        work = self.roles.research(self.session, number, branch, self.cycles_left == 1, self.refusal)
        self.refusal = []
        self.note(f"{step} work", claims.entered(number, branch, work, self.roles.log))
        if work:
            case = step, self.session, self.cycle_at(number)
            review, friction = self.run.together(partial(self.roles.review, *case), partial(self.roles.friction, *case))
            assert not isinstance(review, int) and not isinstance(friction, Review)
            self.note(f"{step} signal", Change(cycles=(replace(self.cycle_at(number), friction=friction),)))
            self.settle(step, number, review, may_fork=branch == TRUNK and self.cycles_left > 2)
        self._record(f"{CYCLE_DONE} {number}", Change(answer=claims.standing_answer(self.session)))
        cycle = self.cycle_at(number)
        if cycle.friction == HALT and self.cycles_left:
            self.ask(f"{step} halt", "Friction called a halt.", "Should it go on, and in what direction?")
        elif work and work.status == "alignment needed" and self.cycles_left:
            question = next(iter(work.open_questions), "Which way should it go?")
            self.ask(f"{step} alignment", f"The Researcher needs your direction: {one_line(work.work, 400)}", question)
        return cycle

    def check_limits(self, step: str) -> None:
        if not self.cycles_left:
            raise Stopped(f"It reached its cap of {counted(self.caps.cycles, 'cycle')}.")
        if [cycle.work for cycle in self.session.cycles[-MOST_BARREN:]] == [""] * MOST_BARREN:
            raise Stopped(f"The Researcher gave nothing usable in {MOST_BARREN} cycles running.")
        meter = self._meter(step)
        if meter.dollars >= self.caps.dollars:
            raise Stopped(f"It reached its cap of ${self.caps.dollars:.2f}.")
        if meter.minutes >= self.caps.minutes:
            raise Stopped(f"It reached its cap of {self.caps.minutes:g} minutes.")
        if self.session.qualified and meter.seating.seats != self.session.seats:
            self._seat(f"{step} seats", meter.seating)

    def settle(self, step: str, number: int, review: Review | None, may_fork: bool = False) -> None:
        """With no review, the cycle stays unreviewed."""
        if review:
            challenge = Challenge(review.claim, review.grounds) if review.verdict == "challenge" else None
            self.note(f"{step} review", claims.reviewed(self.session, number, challenge))
            if challenge:
                self.adjudicate(step, number, challenge, may_fork)

    def adjudicate(self, step: str, number: int, challenge: Challenge, may_fork: bool = False) -> None:
        """With no usable ruling, the challenge stays open."""
        if not (ruled := self.roles.adjudicate(step, self.session, self.cycle_at(number), challenge, may_fork)):
            return
        ruling, upheld, fork = ruled.ruling, isinstance(ruled.ruling, Uphold), tuple[Branch, ...]()
        challenge = replace(challenge, verdict=ruling.__struct_config__.tag, reason=ruled.reason, upheld=upheld)
        if isinstance(ruling, PursueBoth):
            fork = (
                Branch(f"{number}a", ruling.researchers_path, number),
                Branch(f"{number}b", ruling.challengers_path, number),
            )
        self.note(f"{step} ruling", replace(claims.ruled(self.session, number, challenge), branches=fork))
        if isinstance(ruling, Escalate):
            why = f"The Researcher holds “{challenge.claim}”. The Challenger objects: {challenge.grounds}"
            self.resolve(step, number, self.escalate(step, challenge, f"Escalated ({ruling.condition}). {why}"))

    def pursue_both(self, forked: Cycle, challenge: Challenge) -> None:
        step, fork = f"fork {forked.number}", self.session.branches[-2:]
        turns = min(BRANCH_CYCLES, (self.cycles_left - 1) // 2)  # one is kept for the trunk to close in
        for branch in fork:
            for _ in range(turns):
                if self.cycle(branch.name).status == "end":
                    break
        choice = self.roles.compare(step, self.session, challenge, fork)
        if not choice or choice.keep == "both":
            paths = f"The Researcher's: {fork[0].path} The Challenger's: {fork[1].path}"
            choice = self.escalate(step, challenge, f"Escalated (both paths viable). {paths}")
        self.resolve(step, forked.number, choice)

    def escalate(self, step: str, challenge: Challenge, why: str) -> Comparison | None:
        reply = self.ask(f"{step} escalation", why, "Do you side with the Researcher, the Challenger or both?")
        choice = self.roles.interpret(step, self.session, challenge, why, reply)
        return choice and replace(choice, reason=f"The operator said: {reply}")

    def resolve(self, step: str, number: int, choice: Comparison | None) -> None:
        if choice:
            self.note(f"{step} resolution", claims.resolved(self.session, number, choice))

    def close(self, cycle: Cycle) -> list[str]:
        """Why the run may not end here. The contract is assessed only when nothing else stands in the way."""
        if not self.session.qualified and cycle.number == 1 and self.cycles_left:
            return ["A first draft by unqualified seats is worked over once more."]
        objections = self.catch_up(cycle)
        if cycle.friction == HALT:
            objections.append("Friction called a halt.")
        return [*objections, *claims.objections(self.session)] or self.assess(cycle)

    def catch_up(self, closing: Cycle) -> list[str]:
        """A seat that has come back gets what it missed, so that one outage does not doom a long run."""
        objections = []
        for missed in self.session.cycles[:-1]:
            step = f"cycle {missed.number} again in {closing.number}"
            if missed.work and not missed.reviewed and closing.reviewed:
                self.settle(step, missed.number, self.roles.review(step, self.session, missed))
            elif missed.challenge and missed.challenge.is_open:
                self.adjudicate(step, missed.number, missed.challenge)
            else:
                continue
            if (late := self.cycle_at(missed.number).challenge) and late.upheld:
                objections.append(f"A challenge to cycle {missed.number} has only now been upheld.")
        return objections

    def assess(self, cycle: Cycle) -> list[str]:
        marks, unmet = self.roles.assess(f"cycle {cycle.number}", self.session, cycle)
        contract = tuple(replace(term, met=met) for term, met in zip(self.session.contract, marks, strict=True))
        self.note(f"cycle {cycle.number} assessment", Change(contract=contract))
        return unmet

    def ask(self, step: str, standing: str, question: str, ahead: str = "The next cycle follows your answer.") -> str:
        """NAVIGATE. A card that is redone after an erasure is a new question, which an old reply does not answer."""
        plain = Card(self.session.objective or self.session.request, standing, ahead, question)
        card = card_of(self.session, self.roles.navigate(step, self.session, plain))
        reply = self.run.ask(f"{step} reply {self.run.sources[-1]}", card)
        self.note(f"{step} reply", Change(operator_said=(reply,)))
        if STOP.fullmatch(reply.strip()):
            raise Stopped("You stopped it.")
        return reply

    @property
    def cycles_left(self) -> int:
        return self.caps.cycles - len(self.session.cycles)

    def cycle_at(self, number: int) -> Cycle:
        return self.session.cycles[number - 1]

    def note(self, name: str, change: Change) -> None:
        self._record(f"{NOTED} {name}", change)

    def _record(self, step: str, change: Change) -> None:
        self.session = changed(self.session, self.run.step(step, Change, lambda: change))

    def _seat(self, name: str, seated: Seating) -> None:
        self.note(name, Change(seats=seated.seats, qualified=seated.qualified, warnings=seated.warnings))

    def _meter(self, step: str) -> Meter:
        run, order = self.run, self.run.order

        def read() -> Meter:
            seated = seating(run.store, run.settings, order.project, sent_by(run))
            return Meter(seconds_worked(run.store, order.id) / 60, spent_on(run.store, order.id), seated)

        return run.step(f"{step} meter", Meter, read, Authority.HARNESS)

"""What each role is shown. Every part has a size of its own, so a prompt is no longer at cycle 50 than at cycle 15."""

from collections.abc import Iterable, Sequence

from helm.prose import abridged, one_line
from helm.tetraform.execution import Entry
from helm.tetraform.session import FRICTION, TRUNK, Challenge, Cycle, Session

ROOM, LOCAL_ROOM = 6000, 700  # characters, for each part of a brief


class Brief:
    """The session as one branch sees it: the trunk, the branches that were kept, and itself."""

    def __init__(self, session: Session, room: int, branch: str = TRUNK) -> None:
        self._session, self._room, self._branch = session, room, branch
        self._visible = {TRUNK, branch, *(other.name for other in session.branches if other.kept)}

    def part(self, title: str, text: str, rooms: int = 1) -> str:
        return f"## {title}\n{abridged(text, rooms * self._room)}\n\n" if text.strip() else ""

    def latest(self, title: str, lines: Iterable[str], rooms: int = 1) -> str:
        """As many of the last lines as fit."""
        every, kept, left = list(lines), list[str](), rooms * self._room
        for line in (one_line(line, self._room // 2) for line in reversed(every)):
            if (left := left - len(line)) < 0:
                kept.append(f"({len(every) - len(kept)} earlier ones are not shown)")
                break
            kept.append(line)
        return self.part(title, "\n".join(f"- {line}" for line in reversed(kept)), 2 * rooms)

    def mission(self) -> str:
        session = self._session
        states = {True: " (met when last assessed)", False: " (NOT met when last assessed)", None: ""}
        terms = (
            f"{n}. {term.text}{f' Verified by `{term.command}`.' if term.command else ''}{states[term.met]}"
            for n, term in enumerate(session.contract, 1)
        )
        path = next((branch.path for branch in session.branches if branch.name == self._branch), "")
        return (
            self.part("The operator's request", session.request, 3)
            + self.part("Objective", session.objective)
            + self.part("Contract", "\n".join(terms))
            + self.latest("The operator said", session.operator_said)
            + self.part("This branch pursues only this path", path)
        )

    def ledger(self, before: int | None = None) -> str:
        lines = (
            f"{claim.id}: {claim.text}{'' if claim.reviewed else ' (unreviewed)'}"
            for claim in self._session.claims
            if claim.branch in self._visible and not claim.ruled_out and claim.cycle < (before or claim.cycle + 1)
        )
        return self.latest("Ledger", lines, 2) + self.latest("Corrections and rulings", self._corrections(before))

    def output(self, cycle: Cycle) -> str:
        findings = (f"{claim.id}: {claim.text}" for claim in self._session.claims if claim.cycle == cycle.number)
        return (
            self.part(f"The Researcher's work in cycle {cycle.number}", cycle.work, 2)
            + self.part("Its findings", "\n".join(findings), 2)
            + self.part("Its answer", cycle.answer, 3)
            + self.latest("Already struck out, because the execution log does not show it", cycle.unfounded)
        )

    def log(self, log: Sequence[Entry], cycle: int = 0) -> str:
        """One cycle's results are given at length."""
        own = [entry for entry in log if entry.id.startswith(f"{cycle}.")]
        width = 4 * self._room // max(len(own), 1)
        return self.latest("Execution log", (entry.line() for entry in log if entry not in own)) + self.part(
            "This cycle's execution log",
            "\n".join(entry.line(width) for entry in own) or "No tool was used." * bool(cycle),
            5,
        )

    def dispute(self, challenge: Challenge) -> str:
        return self.part("The challenge", f"Claim: {challenge.claim}\nGrounds: {challenge.grounds}")

    def friction(self, before: int) -> str:
        earlier = [cycle for cycle in self.cycles() if cycle.number < before]
        return f"Friction: {signal_in_words(earlier[-1].friction)}" if earlier else ""

    def cycles(self) -> list[Cycle]:
        return [cycle for cycle in self._session.cycles if cycle.branch in self._visible]

    def _corrections(self, before: int | None) -> Iterable[str]:
        for cycle in self.cycles():
            if cycle.number != before:
                yield from (f"Not in the execution log: {fault}" for fault in cycle.unfounded)
                if challenge := cycle.challenge:
                    state = "Open" if challenge.is_open else "Upheld" if challenge.upheld else "Dismissed"
                    claim = one_line(challenge.claim, 200)
                    yield f"{state} challenge to “{claim}”: {challenge.grounds} {challenge.resolution or challenge.reason}"


def signal_in_words(signal: int | None) -> str:
    return "unknown" if signal is None else f"{signal} ({FRICTION[signal]})"

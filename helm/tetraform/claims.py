"""How work, reviews and rulings change a session's ledger, and what keeps it from closing. No model is asked here."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from helm.prose import one_line
from helm.tetraform.execution import Entry, fault_in, unfounded
from helm.tetraform.journal import Change
from helm.tetraform.replies import Comparison, Work
from helm.tetraform.session import TRUNK, Challenge, Claim, Cycle, Session


def entered(number: int, branch: str, work: Work | None, log: Sequence[Entry]) -> Change:
    """A finding that the execution log does not bear out is ruled out as it is entered."""
    tools = tuple(entry.line() for entry in log if entry.id.startswith(f"{number}."))
    if work is None:
        return Change(cycles=(Cycle(number, branch, "", "continue", False, None, None, tools),))
    claims, faults = [], unfounded(f"{work.work}\n{work.answer}", log)
    for n, finding in enumerate({finding.text: finding for finding in work.findings}.values(), 1):
        fault = fault_in(finding, log)
        grounds = fault and f"The execution log does not bear it out: {fault}."
        claims.append(Claim(f"C{number}.{n}", finding.text, branch, number, reviewed=False, ruled_out=grounds))
        faults += [f"“{one_line(finding.text)}”: {fault}"] if fault else []
    cycle = Cycle(
        number, branch, work.work, work.status, False, None, None, tools, work.answer, tuple(dict.fromkeys(faults))
    )
    questions = tuple(dict.fromkeys(work.open_questions)) if branch == TRUNK else None
    return Change(cycles=(cycle,), claims=tuple(claims), open_questions=questions)


def reviewed(session: Session, number: int, challenge: Challenge | None) -> Change:
    """What a challenge names does not count as reviewed until it is ruled on."""
    cycle = replace(session.cycles[number - 1], reviewed=True, challenge=challenge)
    claims = {claim.id: replace(claim, reviewed=True) for claim in session.claims if claim.cycle == number}
    if challenge:
        claims |= {claim.id: replace(claim, reviewed=False) for claim in _at_stake(session, cycle, challenge)}
    return Change(cycles=(cycle,), claims=tuple(claims.values()))


def ruled(session: Session, number: int, challenge: Challenge) -> Change:
    cycle = replace(session.cycles[number - 1], challenge=challenge)
    if challenge.is_open:
        claims = []
    elif not challenge.upheld:
        claims = [
            replace(c, reviewed=session.cycles[c.cycle - 1].reviewed) for c in _at_stake(session, cycle, challenge)
        ]
    elif named := _named(session, cycle, challenge):
        claims = [replace(claim, reviewed=True, ruled_out=challenge.grounds) for claim in named]
    else:  # which of the cycle's findings fall with it is unknown, so none is struck out and none counts as reviewed
        caveat = f"A challenge to its cycle was upheld: {challenge.grounds}"
        claims = [replace(claim, caveats=(*claim.caveats, caveat)) for claim in _at_stake(session, cycle, challenge)]
    return Change(cycles=(cycle,), claims=tuple(claims))


def resolved(session: Session, number: int, choice: Comparison) -> Change:
    """A fork or an escalation has come out for one side, or for both."""
    challenge = session.cycles[number - 1].challenge
    assert challenge
    change = ruled(session, number, replace(challenge, resolution=choice.reason, upheld=choice.keep == "challenger"))
    fork = [branch for branch in session.branches if branch.fork == number]
    branches = [
        replace(b, kept=choice.keep in (side, "both"))
        for side, b in zip(("researcher", "challenger"), fork, strict=False)
    ]
    dropped = {branch.name for branch in branches if not branch.kept}
    grounds = f"Its branch was dropped. {choice.reason}"
    lost = [replace(c, ruled_out=grounds) for c in session.claims if c.branch in dropped and not c.ruled_out]
    return replace(change, claims=(*change.claims, *lost), branches=tuple(branches))


def standing_answer(session: Session) -> str:
    """The trunk's latest, unless part of its cycle was overruled."""
    cycle = latest_draft(session)
    return cycle.answer if cycle and not cycle.unfounded and not (cycle.challenge and cycle.challenge.upheld) else ""


def latest_draft(session: Session) -> Cycle | None:
    return next((c for c in reversed(session.cycles) if c.branch == TRUNK and c.answer.strip()), None)


def objections(session: Session) -> list[str]:
    """What is wrong, apart from the contract. A claim that was overruled in an earlier cycle is not: it is settled."""
    found, last = [], session.cycles[-1] if session.cycles else None
    if unreviewed := [str(cycle.number) for cycle in session.cycles if cycle.work and not cycle.reviewed]:
        found.append(f"The Challenger did not review cycle {', '.join(unreviewed)}.")
    if contested := [str(c.number) for c in session.cycles if c.challenge and c.challenge.is_open]:
        found.append(f"A challenge is open in cycle {', '.join(contested)}.")
    if last and last.unfounded:
        found.append(f"The execution log does not bear out {last.unfounded[0]}.")
    elif last and last.challenge and last.challenge.upheld:
        found.append("A challenge to the last cycle was upheld.")
    elif not standing_answer(session):
        found.append("No answer stands.")
    if not any(claim.reviewed and not claim.ruled_out for claim in session.claims):
        found.append("No reviewed finding stands.")
    return found


def _named(session: Session, cycle: Cycle, challenge: Challenge) -> list[Claim]:
    """By its id, or else by its words. A branch can strike out only its own claims."""
    open_to = [
        c for c in session.claims if not c.ruled_out and (cycle.branch in (TRUNK, c.branch)) and c.cycle <= cycle.number
    ]
    ids, quoted = re.findall(r"\bC\d+\.\d+", challenge.claim), _words(challenge.claim)
    return [claim for claim in open_to if claim.id in ids] or [
        c for c in open_to if _words(c.text) in quoted or (c.cycle == cycle.number and quoted in _words(c.text))
    ]


def _at_stake(session: Session, cycle: Cycle, challenge: Challenge) -> list[Claim]:
    return _named(session, cycle, challenge) or [claim for claim in session.claims if claim.cycle == cycle.number]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])

"""What the operator reads: the report, in Markdown, and the card that asks them something."""

from collections.abc import Iterable, Sequence

from helm.prose import counted, one_line
from helm.tetraform.claims import latest_draft
from helm.tetraform.replies import Card
from helm.tetraform.session import TRUNK, Claim, Cycle, Session

_MARKS = {True: "Met", False: "Not met", None: "Not assessed"}


def card_of(session: Session, card: Card) -> str:
    fields = {"Goal": card.goal, "Where it stands": card.standing, "Ahead": card.ahead, "Question": card.question}
    lines = [f"{name}: {one_line(text, 1500)}" for name, text in fields.items()]
    ending = "Reply in your own words, or “stop” to have the report now."
    return "\n".join([*lines, "", *(session.warnings if not session.operator_said else ()), ending])


def report_of(session: Session, notes: Sequence[str] = ()) -> str:
    standing = {claim.text: claim for claim in session.claims if not claim.ruled_out}
    ruled_out = {claim.text: claim for claim in session.claims if claim.ruled_out and claim.text not in standing}
    branches = (
        f"Branch {b.name}, {'not compared' if b.kept is None else 'kept' if b.kept else 'dropped'}: {b.path}"
        for b in session.branches
    )
    unfounded = (f"Cycle {c.number} said {fault}." for c in session.cycles for fault in c.unfounded)
    terms = (f"**{_MARKS[t.met]}:** {t.text}{f' (`{t.command}`)' if t.command else ''}" for t in session.contract)
    parts = [
        f"# {one_line(session.request, 120)}",
        _answer(session),
        _verdict(session),
        _section("Results", (_result(session, claim) for claim in standing.values())),
        _section("Challenges", [*filter(None, map(_challenge, session.cycles)), *unfounded, *branches]),
        _section("Ruled out", (f"{claim.text} *Grounds:* {claim.ruled_out}" for claim in ruled_out.values())),
        _section("Open questions", session.open_questions),
        _section("Contract", [f"Objective: {session.objective}", *terms]) if session.contract else "",
        _section("Cost", _cost(session)),
        *notes,
    ]
    return "\n\n".join(filter(None, parts))


def _answer(session: Session) -> str:
    label = "" if session.qualified else "*Unverified: written by unqualified seats.*\n\n"
    if session.answer:
        return label + session.answer.strip()
    if draft := latest_draft(session):
        return (
            f"{label}No answer survived review. The last draft, part of which was overruled:\n\n{draft.answer.strip()}"
        )
    return "It reached no answer."


def _verdict(session: Session) -> str:
    verdict = "**Complete.** The contract is met, and every cycle was reviewed."
    if session.outcome != "complete":
        verdict = f"**Incomplete.** {' '.join(session.shortfalls)}"
    return "\n>\n".join(f"> {' '.join(line.split())}" for line in (verdict, *session.warnings))


def _result(session: Session, claim: Claim) -> str:
    where = f"cycle {claim.cycle}" + ("" if claim.branch == TRUNK else f", branch {claim.branch}")
    state = "" if claim.reviewed else "; contested" if session.cycles[claim.cycle - 1].reviewed else "; unreviewed"
    return " ".join([claim.text, f"({where}{state})", *(f"*{caveat}*" for caveat in claim.caveats)])


def _challenge(cycle: Cycle) -> str:
    if not (challenge := cycle.challenge):
        return ""
    ruling = (
        f"**{challenge.verdict or 'Not ruled on'}**{', still open' if challenge.verdict and challenge.is_open else ''}"
    )
    return f"Cycle {cycle.number}, “{challenge.claim}”: {challenge.grounds} {ruling}. {challenge.reason} {challenge.resolution}"


def _cost(session: Session) -> list[str]:
    signals = ", ".join("unknown" if cycle.friction is None else str(cycle.friction) for cycle in session.cycles)
    engines = {
        engine: [r.title() for r, its in session.seats.items() if its == engine] for engine in session.seats.values()
    }
    return [
        f"${session.cost:.2f}, over {counted(len(session.cycles), 'cycle')}."
        + (f" Friction: {signals}." if signals else ""),
        *(f"{', '.join(roles)}: `{engine}`" for engine, roles in engines.items()),
    ]


def _section(title: str, lines: Iterable[str]) -> str:
    """A model's line breaks are dropped, so that its words cannot pass for a heading."""
    return f"## {title}\n\n" + ("\n".join(f"- {' '.join(line.split())}" for line in lines) or "None.")

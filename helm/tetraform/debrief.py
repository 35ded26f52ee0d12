"""What Projenius is told of a session that has ended. Its size does not depend on the session's length."""

from collections.abc import Iterable

from helm.home.paths import SHIPPED
from helm.prose import one_line
from helm.tetraform.session import Claim, Session

WIDTH = 500  # characters of a line
MOST_CLAIMS = 60
MOST_LINES = 20


def prompt(name: str) -> str:
    return (SHIPPED / "seed" / f"projenius-{name}.md").read_text(encoding="utf-8")


def standing(session: Session) -> list[Claim]:
    return [claim for claim in session.claims if claim.ruled_out is None and claim.text.strip()]


def ruled_out(session: Session) -> list[str]:
    return [f"Ruled out: “{c.text}” Grounds: {c.ruled_out}" for c in session.claims if c.ruled_out is not None]


def brief(session: Session) -> str:
    claims = [f"[{c.id}{'' if c.reviewed else ', unreviewed'}] {c.text}" for c in standing(session)]
    return "\n\n".join(
        [
            f"Objective: {one_line(session.objective or session.request, 4 * WIDTH)}",
            f"Outcome: {session.outcome}. {one_line(' '.join(session.shortfalls), WIDTH)}".strip(),
            f"Answer: {one_line(session.answer, 8 * WIDTH)}",
            listing("Standing claims", claims[-MOST_CLAIMS:]),
            listing("Corrections", ruled_out(session)[-MOST_LINES:]),
            listing("Left open", session.open_questions[-MOST_LINES:]),
            listing("The operator said", [session.request, *session.operator_said[-MOST_LINES:]]),
        ]
    )


def listing(heading: str, lines: Iterable[str]) -> str:
    return f"{heading}:\n" + ("\n".join(f"- {one_line(line, WIDTH)}" for line in lines) or "(none)")

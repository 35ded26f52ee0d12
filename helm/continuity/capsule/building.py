"""A capsule: orientation, the active state, then the governing context. No model is called."""

from dataclasses import replace

from helm.continuity.capsule.choosing import chosen
from helm.continuity.capsule.lines import BUDGET, Capsule
from helm.continuity.capsule.talk import Scope, Talk, talk_in
from helm.continuity.capsule.tracked import tracked
from helm.continuity.capsule.weighing import OPERATOR, pieces_of
from helm.errors import BadInput
from helm.projects.lineage import members
from helm.projects.vocabulary import rewording
from helm.prose import counted, day, one_line
from helm.store.ledger import Store

SMALLEST, LARGEST = 500, 200_000  # characters
ROOMY = 4000  # the budget from which the capsule says how to read it

_KEY = (
    f"Decisions and constraints are the operator's, as are lines marked “{OPERATOR.strip()}”. Other quoted lines are an "
    "assistant's claims. Each section runs from older to newer, and `helm show ID` opens a source."
)


def build_capsule(store: Store, project: str | None, conversation: str | None = None, budget: int = BUDGET) -> Capsule:
    """Of a project, a conversation, or what of a conversation lies in a project. Its text fits the budget."""
    if not SMALLEST <= budget <= LARGEST:
        raise BadInput(f"A capsule's budget is between {SMALLEST} and {LARGEST:,} characters.")
    if not (project or conversation):
        raise BadInput("Say what the capsule is of, with --project or --conversation.")
    with store.snapshot():
        scope = Scope(members(store, project) if project else (), conversation)
        talk = talk_in(store, scope)
        pieces = [*tracked(store, scope), *pieces_of(talk)]
        latest = "SELECT max(seq) FROM project_names WHERE project = ? AND NOT alias"
        named = store.rows(
            f"SELECT name, id FROM project_names JOIN events USING (seq) WHERE seq = ({latest})", project
        )
        reword = rewording(store, project) if project else str
    orientation = _orientation(named[0][0] if named else None, talk) + (
        f" {_KEY}" if budget >= ROOMY and pieces else ""
    )
    empty = Capsule(orientation, (), tuple(event for _, event in named))
    worded = [p if (text := reword(p.text)) == p.text else replace(p, text=text) for p in pieces]
    return Capsule(orientation, chosen(worded, budget - len(empty.text)), empty.naming)


def _orientation(name: str | None, talk: Talk) -> str:
    title = f"# {one_line(name, 80)}" if name else "# A conversation"
    if not talk.recent:
        return title if talk.messages else f"{title}\nNothing has been stated here yet."
    return f"{title}\n{counted(talk.messages, 'message')}, the last on {day(talk.recent[-1].said_at)}."

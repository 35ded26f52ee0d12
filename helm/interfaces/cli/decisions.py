"""decide and decisions."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.memory.decisions.rulings import Decision

app = typer.Typer(help="List the rulings in force; show, accept, correct or revoke one.", invoke_without_command=True)

Id = Annotated[str, typer.Argument(metavar="ID")]
Because = Annotated[str | None, typer.Option(help="The reason.")]
Rejected = Annotated[list[str] | None, typer.Option(help="An alternative that was turned down. May be repeated.")]


def decide(
    text: list[str],
    because: Because = None,
    rejected: Rejected = None,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Record a ruling."""
    from helm.memory.decisions import acts

    _tell(acts.decide(the_store(), " ".join(text), because, rejected or (), project), as_json)


@app.callback()
def listing(
    context: typer.Context,
    review: Annotated[bool, typer.Option("--review", help="Those held as doubtful.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Doubtful, superseded and revoked ones too.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.decisions.rulings import count_decisions, decisions, in_present_words
    from helm.projects.identity import require_project

    store = the_store()
    scope = require_project(store, project)
    found = decisions(store, scope, None if everything else "review" if review else "in_force")
    found = in_present_words(store, found, scope)
    if as_json:
        emit_json(found)
        return
    for decision in found:
        status = f"[{decision.status}] " if everything and decision.status != "in_force" else ""
        say(f"{decision.id[:SHORT_ID]}  {day(decision.at):>11}  {status}{one_line(decision.text)}")
    if not found:
        say("Nothing awaits review." if review else "No rulings are on record; `helm decide` makes one.")
    if not (review or everything) and (doubtful := count_decisions(store, scope, "review")):
        dim(f"{counted(doubtful, 'possible ruling')} held for review: `helm decisions --review`.")


app.command("list", help="The same as `helm decisions`.")(listing)


@app.command()
def show(decision_id: Id, as_json: AsJson = False) -> None:
    """One decision, with its reason, what it rejected and its source."""
    from helm.memory.decisions.rulings import find_decision

    _tell(find_decision(the_store(), decision_id), as_json)


@app.command()
def accept(decision_id: Id, as_json: AsJson = False) -> None:
    """Put a doubtful, superseded or revoked decision in force."""
    from helm.memory.decisions.acts import rule

    _tell(rule(the_store(), decision_id, "accepted"), as_json)


@app.command()
def correct(
    decision_id: Id, text: list[str], because: Because = None, rejected: Rejected = None, as_json: AsJson = False
) -> None:
    """Replace a decision with new words. The old one stays on record as superseded."""
    from helm.memory.decisions import acts

    _tell(acts.decide(the_store(), " ".join(text), because, rejected or (), replaces=decision_id), as_json)


@app.command()
def revoke(decision_id: Id, as_json: AsJson = False) -> None:
    """Withdraw a decision, or dismiss a doubtful one."""
    from helm.memory.decisions.acts import rule

    _tell(rule(the_store(), decision_id, "revoked"), as_json)


def _tell(said: "Decision", as_json: bool) -> None:
    from helm.memory.decisions.rulings import in_present_words

    [decision] = in_present_words(the_store(), [said])
    if as_json:
        emit_json(decision)
        return
    say(decision.text)
    details = [
        ("said as", said.text if said.text != decision.text else None),
        ("on", decision.matter),
        ("because", decision.reason),
        *(("rejected", other) for other in decision.rejected),
        *(("superseded by", other[:SHORT_ID]) for other in decision.superseded_by),
    ]
    for label, value in details:
        if value:
            say(f"  {label}: {value}")
    dim(
        f"  {decision.status.replace('_', ' ')}; {day(decision.at)}, {decision.source.where}, id {decision.id[:SHORT_ID]}"
    )

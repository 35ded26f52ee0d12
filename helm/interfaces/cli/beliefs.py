"""beliefs."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.prose import counted, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.memory.beliefs.records import Belief

app = typer.Typer(help="What Helm has noticed about you; sign, edit or refuse it.", invoke_without_command=True)

Id = Annotated[str, typer.Argument(metavar="ID")]


@app.callback()
def listing(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and retired ones too.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.beliefs.records import beliefs
    from helm.projects.identity import require_project

    store = the_store()
    found = beliefs(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    shown = [belief for belief in found if everything or belief.status in ("proposed", "ratified")]
    for belief in shown:
        say(f"{belief.id[:SHORT_ID]}  {belief.text}")
        dim(f"{'':{SHORT_ID}}  {_standing(belief)}")
    if not shown:
        say("No belief is proposed or held. Helm proposes one when you have said the same thing three times.")
    elif shown[0].status == "proposed":
        dim("`helm beliefs show ID` gives the evidence; `ratify ID` signs one and `reject ID` refuses it.")


app.command("list", help="The same as `helm beliefs`.")(listing)


@app.command()
def show(belief_id: Id, as_json: AsJson = False) -> None:
    """One belief, with the evidence for and against it."""
    from helm.memory.beliefs.records import find_belief

    _tell(belief := find_belief(the_store(), belief_id), as_json)
    for side, hits in () if as_json else (("for", belief.evidence), ("against", belief.against)):
        for hit in hits:
            say(f"  {side}: “{one_line(hit.text, 200)}”")
            dim(f"    {hit.when}, {hit.where}, id {hit.id[:SHORT_ID]}")


@app.command()
def ratify(
    belief_id: Id,
    text: Annotated[list[str] | None, typer.Argument(help="Your own wording, in place of the one proposed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Sign a belief, so that it shapes replies and ranking."""
    from helm.memory.beliefs import acts

    _tell(acts.ratify(the_store(), belief_id, " ".join(text) if text else None), as_json)


@app.command()
def reject(belief_id: Id, as_json: AsJson = False) -> None:
    """Refuse a belief. It is not proposed again, in these words or in others."""
    from helm.memory.beliefs import acts

    _tell(acts.reject(the_store(), belief_id), as_json)


@app.command()
def undo(belief_id: Id, as_json: AsJson = False) -> None:
    """Take back the latest change to a belief."""
    from helm.memory.beliefs import acts

    _tell(acts.undo(the_store(), belief_id), as_json)


@app.command("gate")
def the_gate(
    change: Annotated[Literal["widen", "narrow"] | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Show whether low-risk beliefs need your signature, or change that."""
    from helm.memory.beliefs.gate import gate, narrow, widen

    now = {"widen": widen, "narrow": narrow, None: gate}[change](the_store())
    if as_json:
        emit_json(now)
    elif now.wide:
        say("Low-risk beliefs act unsigned. Those about safety, a person or how Helm treats you still wait for you.")
        dim(f"{now.record}. `helm beliefs gate narrow` takes this back.")
    else:
        say("Every belief needs your signature.")
        lapsed = ", too few to keep the gate wide" if now.widened else ""
        dim(f"{now.record}{', so `helm beliefs gate widen` is open to you' if now.supported else lapsed}.")


def _tell(belief: "Belief", as_json: bool) -> None:
    if as_json:
        emit_json(belief)
    else:
        say(belief.text)
        dim(f"  {_standing(belief)}; id {belief.id[:SHORT_ID]}")


def _standing(belief: "Belief") -> str:
    status = "weakening" if belief.weakening else belief.status
    how = f": {belief.why}" if belief.why else " by the wide gate" if status == "ratified" and not belief.signed else ""
    days = counted(len({hit.at.astimezone().date() for hit in belief.evidence}), "day")
    against = f", {len(belief.against)} against" if belief.against else ""
    return f"{status}{how}; said {counted(len(belief.evidence), 'time')} on {days}{against}"

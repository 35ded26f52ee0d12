"""handoff, handoffs and rotate."""

from typing import Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, day
from helm.store.events import SHORT_ID

app = typer.Typer()


@app.command()
def handoff(
    provider: Annotated[str, typer.Argument(help="Whom it is for, such as chatgpt. Nothing is sent.")],
    project: Annotated[str, typer.Option("--project", "-p", metavar="NAME", help="The project to hand off.")],
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation of it.")] = None,
    budget: Annotated[int, typer.Option(help="The most characters.")] = 10_000,
    as_json: AsJson = False,
) -> None:
    """Print a project's capsule for another provider, and record that it went there."""
    from msgspec.structs import asdict

    from helm.continuity.handing.handoffs import hand_off
    from helm.projects.identity import require_project

    store = the_store()
    capsule, handed = hand_off(store, provider, str(require_project(store, project)), conversation, budget)
    if as_json:
        emit_json({**asdict(handed), "text": capsule.text})
    else:
        say(capsule.text)
        note(f"Recorded as handoff {handed.id[:SHORT_ID]}, to {handed.provider}.")


@app.command()
def handoffs(
    project: InProject = None,
    most: Annotated[int, typer.Option("-n", min=1, max=100_000, help="How many.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Which capsules went to which providers, the latest first."""
    from helm.continuity.handing import handoffs as handing
    from helm.projects.identity import require_project

    store = the_store()
    found = handing.handoffs(store, require_project(store, project), most)
    if as_json:
        emit_json(found)
        return
    if not found:
        say("Nothing has been handed off; `helm handoff PROVIDER --project NAME` does that.")
    for handed in found:
        of = handed.project if handed.scope == "project" else f"conversation {handed.scope} of {handed.project}"
        say(f"{handed.id[:SHORT_ID]}  {day(handed.at)}  {of}, to {handed.provider}")
        taken = f"; taken up in conversation {handed.response}" if handed.response else ""
        taken += "".join(f"; answered by return {own[:SHORT_ID]}" for own in handed.returns)
        dim(f"  {counted(handed.characters, 'character')} from {counted(len(handed.sources), 'source')}{taken}")


@app.command()
def rotate(
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Otherwise, your latest chat.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give a chat a fresh window, which opens with a capsule of the talk so far."""
    from helm.continuity.capsule.lines import marked
    from helm.frontman import rotation
    from helm.home.settings import load_settings
    from helm.interfaces.cli.progress import progress_bar

    store = the_store()
    with progress_bar("Indexing") as show:
        event = rotation.rotate(store, load_settings(store.home), conversation, show)
    lines = event.payload.brief
    notes = marked("\n".join(f"{line.section}: {line.text}" for line in lines)) if lines else ""
    if as_json:
        emit_json({"id": event.id, "conversation": event.conversation, "notes": notes})
        return
    kept = "its last exchange and these notes" if lines else "its last exchange; nothing in it needed a note"
    say(f"Rotated chat {event.conversation}. Its window now has {kept}.")
    if notes:
        dim(notes)

"""project bind, unbind, bindings, checkpoint, accept and resurrect."""

import shutil
import sys
import textwrap
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import catch_up, the_store
from helm.interfaces.cli.output import AsJson, dim, emit_json, say
from helm.prose import counted, day
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.store.ledger import Store

app = typer.Typer()

CHATS = 5
WIDEST = 110  # columns

Named = Annotated[str, typer.Argument(metavar="PROJECT", help="Any name that it has had.")]


@app.command()
def bind(
    name: Named,
    target: Annotated[str, typer.Argument(help="A repository, a folder or a URL.")],
    role: Annotated[str | None, typer.Option(help="What it is to the project, such as 'deployment'.")] = None,
    chat: Annotated[bool, typer.Option("--chat", help="It is a chat's URL, or a conversation's id.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say where a project's work lives. Binding a repository again verifies it."""
    from helm.continuity.revival import bindings
    from helm.continuity.revival.freshness import check

    store = the_store()
    checked = check(store, bindings.bind(store, name, target, role, chat))
    emit_json(checked) if as_json else say(f"Bound to {name}. {checked}")


@app.command()
def unbind(
    name: Named, target: Annotated[str, typer.Argument(help="Its path, its URL or its id.")], as_json: AsJson = False
) -> None:
    """End a binding. Nothing at that place is touched."""
    from helm.continuity.revival import bindings

    store = the_store()
    ended = bindings.unbind(store, _project(store, name), target)
    emit_json(ended) if as_json else say(f"{ended.target} is no longer bound to {name}.")


@app.command()
def bindings(name: Named, as_json: AsJson = False) -> None:
    """Check a project's repositories and folders, and list its URLs and chats."""
    from helm.continuity.revival.bindings import conversations
    from helm.continuity.revival.freshness import check, checked_bindings

    store = the_store()
    project = _project(store, name)
    places, chats = checked_bindings(store, project), [check(store, chat) for chat in conversations(store, project)]
    if as_json:
        emit_json(places + chats)
        return
    for each in places + chats[:CHATS]:
        say(f"{each.binding.id[:SHORT_ID]}  {each.freshness:<10}  {each}")
    if chats[CHATS:]:
        dim(f"--json also lists {counted(len(chats) - CHATS, 'earlier chat')}.")
    if not places + chats:
        say("Nothing is bound; `helm project bind PROJECT FOLDER` binds a repository.")


@app.command()
def checkpoint(name: Named, as_json: AsJson = False) -> None:
    """Save a project's state now, if it has changed."""
    from helm.continuity.revival.checkpoints import latest_checkpoint, take_checkpoint

    store = the_store()
    project = _project(store, name)
    _bank(store)
    taken = take_checkpoint(store, project, "manual")
    latest = taken or latest_checkpoint(store, project).checkpoint
    if as_json:
        emit_json({"taken": taken is not None, "checkpoint": latest})
    elif latest is None:
        say("The project has no state to save yet.")
    elif taken:
        say(f"Saved checkpoint {taken.id[:SHORT_ID]}.")
    else:
        say(f"Nothing material has changed since checkpoint {latest.id[:SHORT_ID]}, of {day(latest.at)}.")


@app.command()
def accept(
    ref: Annotated[str, typer.Argument(help="A commit, or the id of an order, a result, a return or any record.")],
    name: Annotated[
        str | None, typer.Option("--project", "-p", help="If neither REF nor this folder tells it.", metavar="NAME")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Accept a result as a project's known-good state. Later work does not replace it until you accept that."""
    from helm.continuity.revival import results
    from helm.continuity.revival.checkpoints import take_checkpoint
    from helm.projects.identity import project_names, require_project

    store = the_store()
    result = results.accept(store, ref, require_project(store, name), Path())
    take_checkpoint(store, result.project, "acceptance")
    emit_json(result) if as_json else say(f"Accepted for {project_names(store)[result.project]}: {result}")


@app.command()
def resurrect(name: Named, as_json: AsJson = False) -> None:
    """Come back to a project: what it is, what is settled, where it stands and what to do next."""
    from helm.continuity.capsule.building import build_capsule
    from helm.continuity.capsule.lines import REFERENCE
    from helm.continuity.revival import resurrection

    store = the_store()
    project = _project(store, name)
    _bank(store)
    surface = resurrection.resurrect(store, project, build_capsule(store, project), datetime.now(UTC))
    if as_json:
        emit_json(surface)
        return
    for number, answer in enumerate(surface.answers, 1):
        typer.secho(f"{number}. {answer.question}", bold=True)
        for sentence in answer.sentences:
            say(_item(" ".join([sentence.text, *(f"[{event[:REFERENCE]}]" for event in sentence.evidence)])))
        say()
    dim("`helm show ID` opens the evidence.")


def _project(store: "Store", name: str) -> str:
    from helm.projects.identity import require_project

    return str(require_project(store, name))


def _bank(store: "Store") -> None:
    """When Helm is up, its sweeper does this."""
    from helm.home.supervisor import is_running
    from helm.memory.statements.readings import count_unread

    if count_unread(store) and not is_running(store.home):
        catch_up(store)


def _item(text: str) -> str:
    if not sys.stdout.isatty():
        return f"   - {text}"
    width = min(shutil.get_terminal_size().columns, WIDEST)
    return textwrap.fill(
        text, width, initial_indent="   - ", subsequent_indent="     ", break_long_words=False, break_on_hyphens=False
    )

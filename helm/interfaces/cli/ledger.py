"""log, verify and rebuild."""

import heapq
import sys
from collections import deque
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from helm.errors import HelmError
from helm.interfaces.cli.opening import catch_up, the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.store.log import LogLine

app = typer.Typer()


@app.command()
def log(
    project: InProject = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    last: Annotated[int | None, typer.Option("-n", min=1, help="Only the last N events.", metavar="N")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the ledger, oldest first."""
    from helm.frontman.replies import conversation_id
    from helm.projects.identity import require_project
    from helm.projects.lineage import members
    from helm.store.log import read_log

    store = the_store()
    scope, talk = require_project(store, project), conversation and conversation_id(conversation)
    parts = [read_log(store, each, talk, last) for each in (members(store, scope) if scope else [None])]
    merged = heapq.merge(*parts, key=lambda line: line.seq)
    lines = deque(merged, last) if last else merged
    if as_json:
        write = sys.stdout.buffer.write
        write(b"[")
        for n, line in enumerate(lines):
            write(b"," * bool(n) + msgspec.json.encode(line))
        write(b"]\n")
        return
    for line in lines:
        say(log_row(line))


def log_row(line: "LogLine") -> str:
    text = "(erased)" if line.erased else line.text or ", ".join(f"{k}: {v}" for k, v in line.details.items())
    when = f"{line.at.astimezone():%Y-%m-%d %H:%M}"
    return f"{line.id[:SHORT_ID]}  {when}  {line.type:<11} {line.authority:<9} {one_line(text)}"


@app.command()
def show(event_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Print one event in full."""
    from helm.store.log import log_lines

    store = the_store()
    [line] = log_lines(store, "WHERE id = ?", store.find_id(event_id))
    if as_json:
        emit_json(line)
        return
    say("(erased)" if line.erased else line.text)
    facts = {"id": line.id, "type": line.type, "authority": line.authority, "at": line.at.astimezone()}
    for name, value in {**facts, "conversation": line.conversation, **line.source, **line.details}.items():
        if value is not None:
            dim(f"  {name}: {value}")


@app.command()
def verify(as_json: AsJson = False) -> None:
    """Check that nothing in the ledger was edited, dropped, reordered or cut off."""
    from helm.store.verify import verify

    verdict = verify(the_store())
    if as_json:
        emit_json(verdict)
    elif verdict.ok:
        say(f"The ledger is whole: {counted(verdict.events, 'event')} verified.")
    if not verdict.ok:
        for problem in verdict.problems[:-1]:
            note(problem)
        raise HelmError(f"{verdict.problems[-1]} Writing has stopped; `helm status` says what to do.")


@app.command()
def rebuild(as_json: AsJson = False) -> None:
    """Make every table and index again from the ledger."""
    from helm.store.rebuild import rebuild

    events = rebuild(the_store())
    emit_json({"events": events}) if as_json else say(f"Rebuilt from {counted(events, 'event')}.")


@app.command()
def reread(as_json: AsJson = False) -> None:
    """Bank old messages again with this version's extractor. Your own rulings stay."""
    from helm.memory import indexing

    store = the_store()
    indexing.reread(store)
    due = indexing.backlog(store)
    catch_up(store)
    emit_json({"read": due}) if as_json else say(f"Read {counted(due, 'message')} again.")


@app.command()
def projects(as_json: AsJson = False) -> None:
    """List the projects."""
    from helm.projects.identity import project_names
    from helm.projects.lineage import naming_history

    store = the_store()
    names, merged = project_names(store), dict(store.rows("SELECT source, target FROM accepted_merges"))
    latest = "SELECT said_at FROM events WHERE project = ? ORDER BY seq DESC LIMIT 1"
    found = []
    for project, name in sorted(names.items(), key=lambda project: project[1].casefold()):
        others = list(dict.fromkeys(each.name for each in naming_history(store, project) if each.name != name))
        at, into = datetime.fromisoformat(store.value(latest, project)), names.get(merged.get(project, ""))
        found.append({"id": project, "name": name, "aliases": others, "merged_into": into, "last_event": at})
        if not as_json:
            facts = [f"last event {day(at)}", others and f"also {', '.join(others)}", into and f"merged into {into}"]
            say(f"{name}  ({'; '.join(str(fact) for fact in facts if fact)})")
    if as_json:
        emit_json(found)
        return
    if not names:
        say("There are no projects yet. `--project NAME` on an import or a chat makes one.")

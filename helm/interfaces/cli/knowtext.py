"""knowtext: a project's memory as plain text."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput, HelmError, NotAllowed
from helm.interfaces.cli.opening import launched_by_helm, the_store
from helm.interfaces.cli.output import AsJson, dim, emit_json, note, say
from helm.prose import day
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.continuity.knowtext import Knowtext
    from helm.store.ledger import Store

app = typer.Typer()

Whose = Annotated[
    str | None, typer.Option("--project", "-p", help="Otherwise, that of research with no project.", metavar="NAME")
]
AtVersion = Annotated[int | None, typer.Option("--version", help="As it was at this version.", metavar="N")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context, project: Whose = None, version: AtVersion = None, as_json: AsJson = False) -> None:
    """A project's memory, in seven fields of plain text."""
    if not context.invoked_subcommand:
        show(project, version, as_json)
    elif project is not None or version is not None or as_json:
        raise BadInput(f"Put the options after `{context.invoked_subcommand}`.")


@app.command()
def show(project: Whose = None, version: AtVersion = None, as_json: AsJson = False) -> None:
    """Print it."""
    from helm.continuity.plain_text import written

    fields = _fields(the_store(), project, version)
    if as_json:
        emit_json({field: "\n".join(entry.text for entry in entries) for field, entries in fields.items()})
    else:
        say(written(fields).rstrip())
        if not any(fields.values()):
            note("It is empty; research or `helm knowtext edit` fills it. Each --project has its own.")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="A new file; otherwise it is printed.")] = None,
    project: Whose = None,
    version: AtVersion = None,
) -> None:
    """Write it out, to paste into any assistant or to import again."""
    from helm.continuity.plain_text import written

    if file is None and sys.stdout.isatty():
        show(project, version)
        return
    data = written(_fields(the_store(), project, version)).encode()
    if file is None:
        sys.stdout.buffer.write(data)
        return
    try:
        with file.open("xb") as out:
            out.write(data)
    except OSError as error:
        raise BadInput(f"{file} was not written: {error.strerror}.") from error
    say(f"Wrote {file}.")


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(help="A file, or - to read a pipe.")], project: Whose = None) -> None:
    """Replace the fields that a file has. The others, and every earlier version, are kept."""
    from helm.continuity.plain_text import LARGEST, read

    _operator_only()
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
            fields = read(source.read(LARGEST + 1))
    except OSError as error:
        raise BadInput(f"{file} could not be read: {error.strerror}.") from error
    except BadInput as error:
        raise BadInput(f"{file} was not imported. {error}") from error
    _save(the_store(), project, fields)


@app.command()
def edit(project: Whose = None) -> None:
    """Change it in $VISUAL or $EDITOR. What a run adds meanwhile is kept."""
    from helm.continuity.plain_text import read, written

    _operator_only()
    store = the_store()
    before = _fields(store, project)
    handle, name = tempfile.mkstemp(".md", "knowtext-", store.home.root)
    draft, original = Path(name), written(before).encode()
    with os.fdopen(handle, "wb") as out:
        out.write(original)
    try:
        _run_editor(draft)
        _save(store, project, read(draft.read_bytes()), before)
    except HelmError as error:
        if draft.exists() and draft.read_bytes() != original:
            raise HelmError(f"{error} Your text is in {draft}, for `helm knowtext import`.") from error
        draft.unlink(missing_ok=True)
        raise
    draft.unlink()


@app.command()
def history(project: Whose = None, as_json: AsJson = False) -> None:
    """Its versions: who changed which fields, and when."""
    from helm.continuity.knowtext import versions
    from helm.projects.identity import require_project

    store = the_store()
    found = versions(store, require_project(store, project))
    if as_json:
        emit_json(found)
        return
    if not found:
        say("It has no versions yet; `helm knowtext edit` or a research run makes the first.")
    for version in found:
        by = f"order {version.order[:SHORT_ID]}" if version.order else "you"
        say(f"{version.number}  {day(version.at)}, by {by}: {', '.join(version.fields)}")


def _fields(store: "Store", project: str | None, version: int | None = None) -> "Knowtext":
    from helm.continuity.knowtext import knowtext
    from helm.projects.identity import require_project

    return knowtext(store, require_project(store, project), version)


def _save(
    store: "Store", name: str | None, fields: Mapping[str, Sequence[str]], before: "Knowtext | None" = None
) -> None:
    from helm.continuity.knowtext import FIELDS, edits, knowtext, revise
    from helm.projects.identity import ensure_project

    with store.write() as tx:
        project = None if name is None else ensure_project(tx, name)
        changes = edits(before or knowtext(tx, project), fields)
        version = revise(tx, project, changes)
    say(f"Saved version {version}: {', '.join(f for f in FIELDS if f in changes)}." if version else "Nothing changed.")
    if tx.masked:
        dim("A credential in it was masked.")
    if missing := [field for field in FIELDS if field not in fields]:
        dim(f"No heading was found for these, so they are as they were: {', '.join(missing)}.")


def _run_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        code = subprocess.call([*shlex.split(editor), str(draft)])
    except (OSError, ValueError) as error:
        raise HelmError(f"The editor {editor!r} could not be started; set EDITOR to another.") from error
    if code or not draft.exists():
        raise HelmError("The editor did not end normally, so nothing was saved.")


def _operator_only() -> None:
    if launched_by_helm():
        raise NotAllowed("Only the operator can change a Knowtext.")

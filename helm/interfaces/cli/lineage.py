"""The commands of `helm project` that name, relate, merge, reword and share projects."""

from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput, NotAllowed
from helm.interfaces.cli.opening import launched_by_helm, the_store
from helm.interfaces.cli.output import AsJson, dim, emit_json, say
from helm.prose import counted, day

if TYPE_CHECKING:
    from helm.store.ledger import Store

app = typer.Typer()

Project = Annotated[str, typer.Argument(metavar="PROJECT")]
Other = Annotated[str, typer.Argument(metavar="OTHER")]
Reader = Annotated[str, typer.Option("--to", "--from", metavar="PROJECT", help="The project that reads.")]
_WITHHELD = "  (no effect: it would carry local-only text out)"


@app.command()
def rename(old: str, new: str, as_json: AsJson = False) -> None:
    """Give a project a new name. Its former names go on working."""
    from helm.projects import naming

    store, [project] = _to_change(old)
    naming.rename(store, project, new)
    _tell(as_json, f"Renamed to {new.strip()}; {old} still finds it.", id=project, name=new.strip())


@app.command()
def alias(name: Project, other: Annotated[str, typer.Argument(metavar="ALIAS")], as_json: AsJson = False) -> None:
    """Let a project answer to one more name."""
    from helm.projects import naming

    store, [project] = _to_change(name)
    naming.alias(store, project, other)
    _tell(as_json, f"{name} now also answers to {other.strip()}.", id=project, alias=other.strip())


@app.command()
def link(name: Project, edge: str, other: Other, as_json: AsJson = False) -> None:
    """Record how one project is related to another.

    EDGE is renamed_from, supersedes, forked_from, merged_into (which merges), absorbed_by, derived_from,
    implemented_by, proposed_as or rejected_in_favor_of.
    """
    from helm.projects import linking

    if (kind := linking.edge_named(edge)) == "merged_into":
        merge(name, other, as_json=as_json)
        return
    store, [source, target] = _to_change(name, other)
    linking.link(store, source, kind, target)
    _tell(as_json, f"Recorded: {name} {kind.replace('_', ' ')} {other}.", source=source, edge=kind, target=target)


@app.command()
def unlink(name: Project, edge: str, other: Other, as_json: AsJson = False) -> None:
    """Take an edge away."""
    from helm.projects import linking, merging

    kind, (store, [source, target]) = linking.edge_named(edge), _to_change(name, other)
    if kind == "merged_into":
        merging.unmerge(store, source, target)
    else:
        linking.link(store, source, kind, target, stands=False)
    _tell(as_json, f"Removed: {name} {kind.replace('_', ' ')} {other}.", source=source, edge=kind, target=target)


@app.command()
def merge(
    name: Project,
    into: str,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would join.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have a project read as part of another. Nothing is moved, and `unmerge` parts them."""
    from helm.projects import merging

    store, [source, target] = _to_change(name, into)
    joined = (merging.joining if dry_run else merging.merge)(store, source, target)
    if as_json:
        emit_json(joined)
        return
    held = f"{counted(joined.messages, 'message')} and {counted(joined.decisions, 'decision')}"
    say(f"{'Would merge' if dry_run else 'Merged'} {', '.join(joined.projects)} into {joined.into}: {held}.")
    for folder in joined.folders:
        say(f"  folder  {folder}")
    if joined.becomes_local_only:
        say(f"  It is local-only for as long as it is part of {joined.into}.")
    dim(f"  Whatever may read {joined.into} as its own project reads these too. `helm project unmerge` undoes it.")


@app.command()
def unmerge(name: Project, as_json: AsJson = False) -> None:
    """Take a project out of the one that it was merged into."""
    from helm.projects import merging
    from helm.projects.identity import project_names

    store, [source] = _to_change(name)
    target = merging.unmerge(store, source)
    _tell(as_json, f"{name} is no longer part of {project_names(store)[target]}.", source=source, target=target)


@app.command()
def reword(
    name: Project,
    old: str,
    new: Annotated[str | None, typer.Argument()] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Show the old word again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a new word for an old one. What was said keeps its wording, and recall finds it by either."""
    from helm.projects import vocabulary

    if new is None and not undo:
        raise BadInput("Give the new word, or --undo.")
    store, [project] = _to_change(name)
    vocabulary.reword(store, project, old, new := None if undo else new)
    done = (
        f"“{old}” is shown as it was said." if undo else f"“{old}” is now shown as “{new}”; sources keep their words."
    )
    _tell(as_json, done, id=project, old=old, new=new)


@app.command()
def grant(name: Project, to: Reader, as_json: AsJson = False) -> None:
    """Let another project read this one. It can change nothing here, and cannot pass the grant on."""
    from helm.projects import linking

    store, [source, reader] = _to_change(name, to)
    linking.grant(store, source, reader)
    _tell(as_json, f"{to} may now read {name}.", source=source, reader=reader)


@app.command()
def revoke(name: Project, to: Reader, as_json: AsJson = False) -> None:
    """End a grant, at once."""
    from helm.projects import linking
    from helm.projects.lineage import readable

    store, [source, reader] = _to_change(name, to)
    linking.grant(store, source, reader, stands=False)
    merged = source in readable(store, reader)
    done = f"Revoked, but {name} is still merged into {to}." if merged else f"{to} may no longer read {name}."
    _tell(as_json, done, source=source, reader=reader)


@app.command()
def grants(as_json: AsJson = False) -> None:
    """List which project may read which."""
    from helm.projects.lineage import grants

    found = grants(the_store())
    if as_json:
        emit_json(found)
        return
    for each in found:
        say(each.text + ("" if each.in_force else _WITHHELD))
    if not found:
        say("No project may read another; `helm project grant FROM --to PROJECT` allows it.")


@app.command()
def lineage(name: Project, as_json: AsJson = False) -> None:
    """A project's names, edges, rewordings and grants."""
    from helm.projects.identity import project_names, require_project
    from helm.projects.lineage import edges, grants, members, naming_history
    from helm.projects.vocabulary import terms

    store = the_store()
    project = str(require_project(store, name))
    name, names, related = project_names(store)[project], naming_history(store, project), edges(store, project)
    words, shared = terms(store, project), [each for each in grants(store) if project in (each.source, each.reader)]
    if as_json:
        emit_json({"id": project, "name": name, "names": names, "edges": related, "terms": words, "grants": shared})
        return
    say(name)
    for naming in names:
        say(f"  {day(naming.at):>11}  {naming.kind:<8} {naming.name}")
    for edge in related:
        withheld = edge.edge == "merged_into" and edge.source not in members(store, edge.target)
        say(f"  {day(edge.at):>11}  {'edge':<8} {edge.text}{_WITHHELD if withheld else ''}")
    for term in words:
        say(f"  {day(term.at):>11}  reworded “{term.old}” as “{term.new}”")
    for each in shared:
        say(f"  {day(each.at):>11}  {'grant':<8} {each.text}{'' if each.in_force else _WITHHELD}")


def _to_change(*names: str) -> "tuple[Store, list[str]]":
    from helm.projects.identity import require_project

    if launched_by_helm():
        raise NotAllowed("Only you can change a project, and this command was run by an order.")
    store = the_store()
    return store, [str(require_project(store, name)) for name in names]


def _tell(as_json: bool, sentence: str, **fields: object) -> None:
    emit_json(fields) if as_json else say(sentence)

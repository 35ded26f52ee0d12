"""`helm who` and `helm entities`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.memory.entities.records import EntityKind
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.memory.entities.cards import Card, Question

app = typer.Typer(
    help="Edit, merge and split entities. Alone, list those that may be one.", invoke_without_command=True
)

SHOWN_ENTITIES = 40
SHOWN_LINES = 8
READ = 1000  # statements, for a shortened card

Who = Annotated[str, typer.Argument(metavar="NAME", help="A name, a relation such as 'my wife', or an id.")]


def who(
    name: Annotated[list[str] | None, typer.Argument(metavar="[NAME]")] = None,
    project: InProject = None,
    everything: Annotated[bool, typer.Option("--all", help="Do not shorten the list or the card.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what Helm knows of a person or thing, or list them."""
    from helm.memory.entities.cards import card_of, everyone, latest_statements, most_mentioned, questions, the_entity
    from helm.projects.identity import require_project

    store = the_store()
    scope = require_project(store, project)
    with store.snapshot():
        if name:
            entity = the_entity(store, " ".join(name), scope)
            latest = [] if everything or as_json else latest_statements(store, entity.id, READ, project=scope)
            card = card_of(store, entity, scope, latest if len(latest) == READ else None)
            if as_json:
                emit_json(card)
                return
            _show(card, None if everything else SHOWN_LINES, whole=len(latest) < READ)
            _ask([] if scope else questions(store, card.id))
            return
        if as_json:
            emit_json(everyone(store, scope))
            return
        known = most_mentioned(store, sys.maxsize if everything else SHOWN_ENTITIES + 1, project=scope)
    for entity, kind in known if everything else known[:SHOWN_ENTITIES]:
        also = f" ({', '.join(entity.aliases[1:])})" if entity.aliases[1:] else ""
        say(f"{entity.id[:SHORT_ID]}  {kind:<12}  {one_line(entity.name + also, 90)}")
    if not known:
        say("Helm knows nobody yet. People and things appear as you mention them.")
    elif len(known) > SHOWN_ENTITIES and not everything:
        dim("There are more; --all lists them.")
    if not scope and (asked := questions(store)):
        dim(f"{counted(len(asked), 'pair')} may be one and the same; see `helm entities`.")


@app.callback()
def doubts(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.memory.entities.cards import questions

    asked = questions(the_store())
    if as_json:
        emit_json(asked)
    elif asked:
        _ask(asked)
    else:
        say("There is no doubtful merge to ask about. `helm who` lists the entities.")


@app.command()
def edit(
    entity: Who,
    name: Annotated[str | None, typer.Option(help="The name to show.")] = None,
    kind: Annotated[EntityKind | None, typer.Option()] = None,
    alias: Annotated[list[str] | None, typer.Option(help="Another name or relation.")] = None,
    hide: Annotated[list[str] | None, typer.Option(metavar="ID", help="Take a line off the card.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change an entity's name or kind, add an alias, or hide a line."""
    from helm.memory.entities import acts

    _done("Edited", acts.edit(the_store(), entity, name, kind, alias or (), hide or ()), as_json)


@app.command()
def merge(entity: Who, into: Annotated[str, typer.Argument(metavar="INTO")], as_json: AsJson = False) -> None:
    """Make two entities one, which keeps the second's id."""
    from helm.memory.entities import acts

    _done("Merged", acts.merge(the_store(), entity, into), as_json)


@app.command()
def split(
    entity: Who, parts: Annotated[list[str], typer.Argument(metavar="ALIAS_OR_LINE...")], as_json: AsJson = False
) -> None:
    """Move some aliases, or some lines of the card by id, to a new entity."""
    from helm.memory.entities import acts

    _done("Split", acts.split(the_store(), entity, parts), as_json)


@app.command()
def undo(act: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, as_json: AsJson = False) -> None:
    """Undo an edit, merge or split (by default your latest), or answer a question with no."""
    from helm.memory.entities import acts

    undone = acts.undo(the_store(), act)
    emit_json({"id": undone}) if as_json else say(f"Undid {undone[:SHORT_ID]}.")


def _done(verb: str, act: str, as_json: bool) -> None:
    emit_json({"id": act}) if as_json else say(f"{verb}. `helm entities undo {act[:SHORT_ID]}` reverses it.")


def _show(card: "Card", most: int | None, whole: bool = True) -> None:
    say(f"{card.name}, {card.kind}  {card.id[:SHORT_ID]}")
    if card.aliases[1:]:
        say(f"Also: {', '.join(card.aliases[1:])}")
    sections = {
        **{"Facts": card.facts, "Now": card.state, "How to engage": card.engage, "Moments": card.moments},
        **{"Unknown": card.unknowns, "Superseded": card.superseded},
    }
    for title, lines in sections.items():
        if lines:
            say(f"\n{title}")
        for line in lines[:most]:
            say(f"  “{one_line(line.text, 600)}”")
            voice = f"{line.speaker} ({line.authority})" if line.speaker else line.authority
            dim(f"    {voice}, {day(line.at)}, {line.source}  {line.statement[:SHORT_ID]}")
        if most and len(lines) > most:
            dim(f"  and {len(lines) - most:,} older; --all shows them.")
    missing = {"a name": card.unnamed, "lasting facts": not card.facts, "current state": not card.state}
    missing["how to engage"] = card.kind is EntityKind.PERSON and not card.engage
    if not whole:
        dim(f"\nThis is from the latest {READ:,} statements; --all reads every one.")
    elif lacking := [what for what, absent in missing.items() if absent]:
        say(f"\nNot on record: {', '.join(lacking)}.")
    for merge_id in card.merges:
        dim(f"Made of two entities; `helm entities undo {merge_id[:SHORT_ID]}` parts them.")


def _ask(asked: list["Question"]) -> None:
    for question in asked:
        one, other = question.one, question.other
        say(f"Is {' / '.join(one.aliases[:3])} the same as {' / '.join(other.aliases[:3])}?")
        dim(
            f"  Yes: helm entities merge {one.id[:SHORT_ID]} {other.id[:SHORT_ID]}   No: helm entities undo {question.id[:SHORT_ID]}"
        )

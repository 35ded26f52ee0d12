"""The operator's own changes to entities. Each returns the id under which it can be undone."""

from collections.abc import Sequence

from helm.errors import BadInput
from helm.memory.entities import directory
from helm.memory.entities.cards import the_entity
from helm.memory.entities.names import key_for
from helm.memory.entities.records import Edit, Edited, EntityKind, Merged, Split, Undone, pair_id
from helm.memory.entities.relations import relations_in
from helm.store.events import Authority
from helm.store.ledger import Store, listed

LONGEST_NAME = 100

_ACTS = """(SELECT id FROM merges UNION ALL SELECT id FROM splits UNION ALL SELECT id FROM entity_edits)"""


def edit(
    store: Store,
    who: str,
    name: str | None = None,
    kind: EntityKind | None = None,
    aliases: Sequence[str] = (),
    hide: Sequence[str] = (),
) -> str:
    """`hide` takes statements off the card, and erases nothing."""
    with store.write() as tx:
        entity = the_entity(tx, who)
        edits = [Edit("alias", alias.strip(), _key(alias)) for alias in aliases]
        edits += [Edit("hide", tx.find_id(statement, "statements", "statement")) for statement in hide]
        edits += [Edit("name", name.strip(), _key(name))] if name is not None else []
        edits += [Edit("kind", kind.value)] if kind else []
        if not edits:
            raise BadInput("Say what to change: the name, the kind, an alias, or a line to hide.")
        return tx.append(Edited(entity.id, tuple(edits)), Authority.OPERATOR).id


def merge(store: Store, one: str, into: str) -> str:
    with store.write() as tx:
        gone, kept = the_entity(tx, one), the_entity(tx, into)
        if gone.id == kept.id:
            raise BadInput(f"Those are already one: {kept.name}.")
        return tx.append(Merged(gone.id, kept.id), Authority.OPERATOR).id


def split(store: Store, who: str, parts: Sequence[str]) -> str:
    """Move some aliases, or the mentions in some statements, to a new entity, whose id this returns."""
    with store.write() as tx:
        entity = the_entity(tx, who)
        sql = """SELECT id, start, key, statement FROM placed_mentions JOIN events ON seq = message
                 WHERE entity IN (SELECT value FROM json_each(?)) ORDER BY message, start"""
        mentions = tx.rows(sql, listed(directory.members(tx, entity.id)))
        chosen: set[tuple[str, int]] = set()
        for part in parts:
            key = _key(part)
            matching = {m[:2] for m in mentions if m[2] == key or (len(part) >= 4 and (m[3] or "").startswith(part))}
            if not matching:
                raise BadInput(f"{part!r} is neither an alias of {entity.name} from a message nor a line on the card.")
            chosen |= matching
        places, moving = [], None
        for message, start, key, _ in mentions:  # a pronoun goes with the words that it follows
            if (message, start) in chosen or (key is None and moving == message):
                places.append((message, start))
                moving = message
            else:
                moving = None
        if {m[:2] in places for m in mentions if m[2]} != {True, False}:
            raise BadInput("Each half needs a name or a relation; choose other aliases or lines.")
        return tx.append(Split(tuple(places)), Authority.OPERATOR).id


def undo(store: Store, act: str | None = None) -> str:
    """Undo an edit, merge or split, or answer a question with no. By default, the operator's latest act."""
    with store.write() as tx:
        latest = f"SELECT id FROM {_ACTS} JOIN events USING (id) ORDER BY seq DESC LIMIT 1"
        act = tx.find_id(act, _ACTS, "edit, merge, split or question") if act else tx.value(latest)
        if act is None:
            raise BadInput("There is no edit, merge or split to undo.")
        pairs = [pair_id(*pair) for pair in tx.rows("SELECT gone, kept FROM merges WHERE id = ?", act)]
        for each in dict.fromkeys([act, *pairs]):  # two that the operator has parted are not asked about again
            tx.append(Undone(each), Authority.OPERATOR)
        return act


def _key(alias: str) -> str:
    alias = alias.strip()
    if not alias or len(alias) > LONGEST_NAME:
        raise BadInput(f"A name must have between 1 and {LONGEST_NAME} characters.")
    for relation in relations_in(alias):
        if relation.span == (0, len(alias)) and relation.owner in ("my", "our", "the"):
            return f":{relation.phrase}"
    return key_for(alias.replace(":", " "))

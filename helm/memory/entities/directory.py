"""Looking entities up. Each query steps through an index, so its cost does not follow how often a name was said.

Given a project, only the messages that it may read count, and the operator's edits belong to none.
"""

from typing import Literal

from msgspec import Struct

from helm.memory.entities.records import EntityKind, Sex
from helm.projects.lineage import may_read
from helm.store.ledger import Reader, listed

MOST_HOLDERS = 12  # by then a name is ambiguous enough
_IN_SCOPE = may_read("?3")


class Entity(Struct, frozen=True):
    id: str
    name: str
    aliases: tuple[str, ...]  # the name among them


def surviving(store: Reader, entity: str) -> str:
    """The entity that this one has been merged into, or itself."""
    passed = {entity}
    while (kept := store.value("SELECT kept FROM merges WHERE gone = ? AND sure", entity)) and kept not in passed:
        passed.add(entity := kept)
    return entity


def members(store: Reader, entity: str) -> list[str]:
    """An entity and all that were merged into it."""
    found = [entity]
    for member in found:
        found += [e for e in store.column("SELECT gone FROM merges WHERE kept = ? AND sure", member) if e not in found]
    return found


def holders(
    store: Reader, column: Literal["key", "given", "family"], value: str, project: str | None = None
) -> list[str]:
    sql = f"""WITH RECURSIVE stepping (entity) AS (
                  SELECT min(entity) FROM mention_rows WHERE {column} = ?1
                  UNION ALL SELECT (SELECT min(entity) FROM mention_rows WHERE {column} = ?1 AND entity > stepping.entity)
                  FROM stepping WHERE entity NOT NULL
              )
              SELECT entity FROM (SELECT entity FROM stepping UNION ALL SELECT DISTINCT id FROM splits) AS holder
              WHERE EXISTS (SELECT 1 FROM placed_mentions WHERE entity = holder.entity AND {column} = ?1 AND {_IN_SCOPE})
              LIMIT ?2"""
    found = store.column(sql, value, MOST_HOLDERS, project)
    if column == "key" and project is None:
        found += [e for e in store.column("SELECT entity FROM entity_edits WHERE key = ?", value) if exists(store, e)]
    return list(dict.fromkeys(surviving(store, entity) for entity in found))


def answering_to(store: Reader, key: str, project: str | None = None) -> list[str]:
    """Everyone who could be meant by a name: it is theirs, or their first name, or else their surname."""
    found = holders(store, "key", key, project)
    if " " in key:
        return found
    return list(dict.fromkeys(found + holders(store, "given", key, project))) or holders(store, "family", key, project)


def related(store: Reader, owner: str, phrase: str, project: str | None = None) -> list[str]:
    """Who stands in this relation to an entity, or to the operator, whose id is empty. Those replaced are left out."""
    keys = [f"{member}:{phrase}" for member in (members(store, owner) if owner else [""])]
    found = [e for key in keys for e in holders(store, "key", key, project) + holders(store, "family", key, project)]
    found = list(dict.fromkeys(found))
    if len(found) < 2:
        return found
    replaced = """SELECT 1 FROM mention_rows JOIN superseded USING (statement) WHERE entity = ?1 AND key = ?2 AND form = 'introduction'
                  AND EXISTS (SELECT 1 FROM mention_rows WHERE statement = by_statement AND key = ?2 AND entity != ?1)"""
    return [entity for entity in found if not store.rows(replaced, entity, keys[0])] or found


def known_keys(store: Reader, keys: list[str]) -> set[str]:
    """Those that may belong to somebody."""
    sql = """SELECT value FROM json_each(?) AS asked
             WHERE EXISTS (SELECT 1 FROM mention_rows WHERE key = asked.value)
                OR EXISTS (SELECT 1 FROM mention_rows WHERE given = asked.value)
                OR EXISTS (SELECT 1 FROM mention_rows WHERE family = asked.value)
                OR EXISTS (SELECT 1 FROM entity_edit_rows WHERE key = asked.value)"""
    return set(store.column(sql, listed(keys)))


def exists(store: Reader, entity: str) -> bool:
    return bool(store.rows("SELECT 1 FROM placed_mentions WHERE entity = ? AND key NOT NULL LIMIT 1", entity))


def keys_of(store: Reader, entity: str, project: str | None = None) -> dict[str, str]:
    """Each of its keys, and how that was first written."""
    sql = f"""WITH RECURSIVE stepping (key) AS (
                  SELECT min(key) FROM mention_rows WHERE entity = ?1
                  UNION ALL SELECT (SELECT min(key) FROM mention_rows WHERE entity = ?1 AND key > stepping.key)
                  FROM stepping WHERE key NOT NULL
              )
              SELECT key, (SELECT alias FROM placed_mentions WHERE entity = ?2 AND key = held.key AND {_IN_SCOPE} LIMIT 1)
              FROM (SELECT key FROM stepping UNION SELECT key FROM splits JOIN mention_rows USING (message, start) WHERE id = ?1) AS held"""
    return {
        key: alias for m in reversed(members(store, entity)) for key, alias in store.rows(sql, m, m, project) if alias
    }


def edits_of(store: Reader, entity: str, field: str) -> list[str]:
    sql = "SELECT value FROM entity_edits WHERE entity IN (SELECT value FROM json_each(?)) AND field = ? ORDER BY seq"
    return store.column(sql, listed(members(store, entity)), field)


def describe(store: Reader, entity: str, project: str | None = None, *, depth: int = 2) -> Entity | None:
    names, relations = [], []
    for key, alias in keys_of(store, entity, project).items():
        owner, is_relation, phrase = key.rpartition(":")
        if not is_relation:
            names.append(alias)
        elif not owner:
            relations.append(alias[0].lower() + alias[1:])
        else:
            whose = describe(store, surviving(store, owner), project, depth=depth - 1) if depth else None
            relations.append(f"{whose.name if whose else 'someone'}'s {phrase}")
    if not names and not relations:
        return None
    names.sort(key=lambda name: (name.islower(), -len(name.split()), -len(name)))
    chosen, added = ([], []) if project else (edits_of(store, entity, "name"), edits_of(store, entity, "alias"))
    aliases = tuple(dict.fromkeys([*reversed(chosen), *names, *relations, *added]))
    return Entity(entity, aliases[0], aliases)


def kind_of(store: Reader, entity: str, project: str | None = None) -> EntityKind:
    """The operator's word, or else a vote among its first mentions, in which a relation counts for more."""
    if not project and (chosen := edits_of(store, entity, "kind")):
        return EntityKind(chosen[-1])
    votes = dict.fromkeys(reversed(EntityKind), 0)
    sql = f"SELECT kind, form FROM placed_mentions WHERE entity = ?1 AND key IS ?2 AND {_IN_SCOPE} LIMIT 8"
    keys = [None, *keys_of(store, entity, project)]
    for kind, form in (row for m in members(store, entity) for key in keys for row in store.rows(sql, m, key, project)):
        if kind:
            votes[EntityKind(kind)] += {"name": 2, "pronoun": 1}.get(form, 40)
    return max(votes, key=votes.__getitem__)


def sex_of(store: Reader, entity: str) -> Sex | None:
    sql = "SELECT sex FROM mention_rows WHERE entity = ? AND sex NOT NULL LIMIT 1"
    return next((sex for member in members(store, entity) for sex in store.column(sql, member)), None)

"""`forget`: choosing what to erase, and erasing it from the store and from its backups."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from helm.errors import BadInput
from helm.memory.terms import indexable
from helm.projects.identity import FolderBound, ProjectNamed
from helm.projects.policy import Policy, local_only, policy_of
from helm.store.backup import erase_from_backups
from helm.store.erase import erase, with_descendants
from helm.store.events import Authority
from helm.store.ledger import Reader, Store, listed

_GUARDING = (Policy.TYPE, FolderBound.TYPE, ProjectNamed.TYPE)
_WORDS = """concat_ws(
    ' ', coalesce(body ->> 'text', (SELECT group_concat(atom, ' ') FROM json_tree(body, '$.value') WHERE json_tree.type = 'text')),
    body ->> 'speaker', body ->> 'sender', body ->> 'target', body ->> 'old', body ->> 'new', iif(body ->> 'alias' = 1, body ->> 'name')
)"""


class Selection(Struct, frozen=True):
    """Events that meet every condition given."""

    ids: Sequence[str] = ()
    query: str | None = None
    conversation: str | None = None  # ids, like the project
    source: Path | None = None
    project: str | None = None


class Forgotten(Struct, frozen=True):
    erased: list[str]
    backups_beyond_reach: list[str]


def select(store: Reader, selection: Selection) -> list[str]:
    """What would be erased, derived events included."""
    conditions: dict[str, object] = {}
    if selection.ids:
        conditions["id IN (SELECT value FROM json_each(?))"] = listed(map(store.find_id, selection.ids))
    if selection.conversation is not None:
        conditions["conversation = ?"] = selection.conversation
    if selection.project is not None:
        conditions["project = ?"] = selection.project
        if selection.project in local_only(store):  # or its next transcript would make a project that is not
            conditions["type NOT IN (SELECT value FROM json_each(?))"] = listed(_GUARDING)
    if selection.source is not None:
        under = "instr(coalesce(body ->> '$.source.path', body ->> '$.path') || '/', ?) = 1"
        conditions[under] = f"{selection.source.expanduser().resolve()}".rstrip("/") + "/"
    if not conditions and selection.query is None:
        raise BadInput("Say what to forget: ids, --query, --conversation, --source or --project.")
    patterns = [] if selection.query is None else _patterns(selection.query)
    # A scan and not the index, which leaves out Helm's replies and harness text, and which stems.
    sql = f"SELECT id, {_WORDS} FROM events JOIN payloads USING (seq) WHERE {' AND '.join(conditions) or 'true'}"
    rows = store.db.execute(sql, tuple(conditions.values()))
    return with_descendants(store, [event for event, text in rows if all(p.search(text or "") for p in patterns)])


def forget(store: Store, ids: Sequence[str]) -> Forgotten:
    _stay_local(store, ids)
    try:
        erased = erase(store, ids)
    finally:  # an erasure that committed can still fail to empty the WAL
        beyond_reach = erase_from_backups(store)
    return Forgotten(erased, [str(path) for path in beyond_reach])


def _stay_local(store: Store, ids: Sequence[str]) -> None:
    """A project that is local-only by a merge or by its folder must not cease to be when the record of that goes."""
    sql = "SELECT 1 FROM events WHERE id IN (SELECT value FROM json_each(?)) AND (type LIKE 'referral%' OR type LIKE 'project.%')"
    if (private := local_only(store)) and store.rows(sql, listed(with_descendants(store, ids))):
        with store.write() as tx:
            for project in private:
                if not (policy := policy_of(tx, project)).local_only:
                    tx.append(replace(policy, local_only=True), Authority.INFERRED, project=project)


def _patterns(query: str) -> list[re.Pattern[str]]:
    """Each word as a whole word, in any case. A script without spaces has no word boundaries to ask for."""
    if not query.split():
        raise BadInput("The query is empty.")
    whole = r"(?<![^\W_]){}(?![^\W_])"
    return [
        re.compile((whole if indexable(w) == w else "{}").format(re.escape(w)), re.IGNORECASE) for w in query.split()
    ]

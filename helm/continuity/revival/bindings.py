"""Where a project's work lives. A binding points at a place; the project outlasts it."""

import os
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from helm.continuity.revival.records import Bound, Kind, Unbound, Verified
from helm.continuity.revival.repositories import look_at
from helm.errors import BadInput
from helm.memory.words import Words
from helm.projects.identity import FolderBound, ensure_project
from helm.projects.lineage import members
from helm.store.events import SHORT_ID, Authority, Event
from helm.store.ledger import SHORTEST_ID, Reader, Store, Transaction, listed
from helm.store.masking import mask

LONGEST_TARGET = 4_000
LONGEST_ROLE = 100
ROLES: dict[Kind, str] = {"repository": "implementation", "folder": "files", "url": "reference", "chat": "source"}
AMONG = "project IN (SELECT value FROM json_each(?1))"


class Binding(Struct, frozen=True):
    id: str  # of the event that shows it
    project: str
    kind: Kind
    target: str
    role: str
    by_operator: bool  # otherwise a transcript showed it, and Helm reads nothing there
    at: datetime


def bindings(store: Reader, project: str | None) -> list[Binding]:
    """What the operator bound, then the folders that transcripts were run in. None gives every project's."""
    scope = None if project is None else listed(members(store, project))
    clause = "WHERE seq IN (SELECT seq FROM {} WHERE ?1 IS NULL OR " + AMONG + ") ORDER BY seq"
    bound = [_binding(event) for event in store.events(Bound, clause.format("live_bindings"), scope)]
    return bound + [
        Binding(event.id, str(event.project), "folder", event.payload.folder, "working folder", False, event.said_at)
        for event in store.events(FolderBound, clause.format("project_folders"), scope)
        if all((each.project, each.target) != (event.project, event.payload.folder) for each in bound)
    ]


def conversations(store: Reader, project: str) -> list[Binding]:
    """Each by its last message, newest first."""
    last = f"""SELECT max(seq) FROM events JOIN payloads USING (seq)
               WHERE {AMONG} AND type = 'message' AND conversation IS NOT NULL GROUP BY conversation"""
    found = store.events(Words, f"WHERE seq IN ({last})", listed(members(store, project)))
    return [
        Binding(event.id, str(event.project), "chat", _title(event), ROLES["chat"], False, event.said_at)
        for event in sorted(found, key=lambda event: event.said_at, reverse=True)
    ]


def bind(store: Store, name: str, target: str, role: str | None = None, chat: bool = False) -> Binding:
    """The operator's act. Binding a place again verifies it, and gives it the new role."""
    if role is not None and not (role.strip() and len(role) <= LONGEST_ROLE and role.isprintable()):
        raise BadInput(f"A role is one line of up to {LONGEST_ROLE} characters, such as 'deployment'.")
    kind, target = _place(store, target, chat)
    found = look_at(target) if kind == "repository" else None
    with store.write() as tx:
        project = ensure_project(tx, name)
        binding = next((old for old in bindings(tx, project) if old.by_operator and old.target == target), None)
        role = role or (binding.role if binding else ROLES[kind])
        if binding is None or (binding.kind, binding.role) != (kind, role):
            if binding:
                _end(tx, binding)
            binding = _binding(tx.append(Bound(kind, target, role), Authority.OPERATOR, project=project))
        if found:
            note_verified(tx, binding, found)
    return binding


def unbind(store: Store, project: str, target: str) -> Binding:
    """By its path, its URL or the beginning of its id."""
    places = (mask(target)[0], os.path.realpath(target))
    with store.write() as tx:
        found = [
            each
            for each in bindings(tx, project)
            if each.target in places or (len(target) >= SHORTEST_ID and each.id.startswith(target))
        ]
        if len(found) != 1:
            raise BadInput(f"{target!r} does not name one binding; `helm project bindings` lists them.")
        if not found[0].by_operator:
            raise BadInput("That folder is where a transcript was run, and was never bound. Helm reads nothing in it.")
        _end(tx, found[0])
    return found[0]


def last_verified(store: Reader, binding: str) -> Event[Verified] | None:
    clause = "WHERE seq = (SELECT max(seq) FROM verifications WHERE binding = ?)"
    return next(iter(store.events(Verified, clause, binding)), None)


def note_verified(tx: Transaction, binding: Binding, found: Verified) -> None:
    if differs(found, last_verified(tx, binding.id)) and not tx.any_erased([binding.id]):
        tx.append(found, Authority.REPOSITORY, project=binding.project, parents=[binding.id])


def differs(found: Verified, last: Event[Verified] | None) -> bool:
    was = last.payload if last else None
    return was is None or (was.head, was.branch, was.dirty) != (found.head, found.branch, found.dirty)


def is_folder(path: str) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - pathlib raises on a path that is forbidden or too long


def _place(store: Reader, target: str, chat: bool) -> tuple[Kind, str]:
    if not target.strip() or len(target) > LONGEST_TARGET or not target.isprintable():
        raise BadInput(f"Give a folder or a URL, as one line of up to {LONGEST_TARGET:,} characters.")
    if target.lower().startswith(("http://", "https://")):
        return "chat" if chat else "url", mask(target)[0]
    if chat:
        if not store.rows("SELECT 1 FROM events WHERE conversation = ? LIMIT 1", target):
            raise BadInput(f"{target!r} is neither a URL nor the id of a conversation.")
        return "chat", target
    folder = os.path.realpath(target)
    if not is_folder(folder):
        raise BadInput(f"{target} is neither a folder nor an http or https URL.")
    return "repository" if os.path.lexists(Path(folder, ".git")) else "folder", folder


def _end(tx: Transaction, binding: Binding) -> None:
    tx.append(Unbound(), Authority.OPERATOR, project=binding.project, parents=[binding.id])


def _binding(event: Event[Bound]) -> Binding:
    bound = event.payload
    return Binding(event.id, str(event.project), bound.kind, bound.target, bound.role, True, event.said_at)


def _title(event: Event[Words]) -> str:
    source = event.payload.source
    return Path(source.path).name if source.path else f"{source.via} {str(event.conversation)[:SHORT_ID]}"

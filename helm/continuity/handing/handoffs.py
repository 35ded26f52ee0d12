"""Giving a project's capsule to another provider, on the record."""

from datetime import datetime

from msgspec import Struct

from helm.continuity.capsule.building import build_capsule
from helm.continuity.capsule.lines import BUDGET, Capsule, Section
from helm.continuity.handing.records import HandedOff, fingerprint
from helm.continuity.inbox.records import returns
from helm.continuity.revival.checkpoints import take_checkpoint
from helm.errors import BadInput, HelmError, NotAllowed
from helm.projects.identity import project_names
from helm.projects.lineage import members
from helm.projects.policy import must_stay_local
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Store, listed
from helm.store.masking import mask

LONGEST_PROVIDER = 60  # characters


class Handoff(Struct, frozen=True):
    id: str
    at: datetime
    provider: str
    project: str | None
    project_id: str | None
    scope: str
    sources: tuple[str, ...]
    objective: tuple[str, ...]
    decisions: tuple[str, ...]
    constraints: tuple[str, ...]
    privacy: str
    digest: str
    characters: int
    response: str | None  # the swept conversation in which the capsule next turned up
    returns: tuple[str, ...]  # those in the inbox that name it


def hand_off(
    store: Store, provider: str, project: str, conversation: str | None = None, budget: int = BUDGET
) -> tuple[Capsule, Handoff]:
    sql = "SELECT 1 FROM events WHERE conversation = ? AND +project IN (SELECT value FROM json_each(?)) LIMIT 1"
    if conversation is not None and not store.rows(sql, conversation, listed(members(store, project))):
        raise BadInput(f"That project has no conversation {conversation!r}; `helm show ID` gives a message's.")
    capsule = build_capsule(store, project, conversation, budget)
    event = record_handoff(store, capsule, provider, project, conversation)
    take_checkpoint(store, project, "handoff")
    return capsule, _described(store, [event])[0]


def record_handoff(
    store: Store,
    capsule: Capsule,
    provider: str,
    project: str,
    conversation: str | None = None,
    authority: Authority = Authority.OPERATOR,
) -> Event[HandedOff]:
    """Call it before the capsule leaves, since it may refuse. The same capsule to the same provider is one event."""
    provider, digest = mask(" ".join(provider.split()))[0].casefold(), fingerprint(capsule.text)
    if not (0 < len(provider) <= LONGEST_PROVIDER and provider.isprintable()):
        raise BadInput(f"A provider's name must have between 1 and {LONGEST_PROVIDER} printable characters.")
    with store.write() as tx:
        if must_stay_local(tx, project, capsule.sources):
            raise NotAllowed("That capsule holds words of a local-only project, so it goes to no other provider.")
        if tx.any_erased(capsule.sources):
            raise HelmError("Something in that capsule has just been erased; try again.")
        same = "WHERE seq IN (SELECT seq FROM handoffs WHERE digest = ? AND provider = ? AND project = ?)"
        if earlier := tx.events(HandedOff, same, digest, provider, project):
            return earlier[0]
        handed = HandedOff(
            provider=provider,
            scope=conversation or "project",
            objective=_cited(capsule, Section.OBJECTIVE),
            decisions=_cited(capsule, Section.DECISIONS),
            constraints=_cited(capsule, Section.CONSTRAINTS),
            privacy="shareable",
            digest=digest,
            characters=len(capsule.text),
        )
        return tx.append(handed, authority, project=project, parents=capsule.sources)


def handoffs(store: Store, project: str | None, most: int) -> list[Handoff]:
    """The latest first."""
    chosen = "SELECT seq FROM handoffs WHERE ?1 IS NULL OR project IN (SELECT value FROM json_each(?1))"
    within = listed(members(store, project)) if project else None
    clause = f"WHERE seq IN ({chosen} ORDER BY seq DESC LIMIT ?2) ORDER BY seq DESC"
    return _described(store, store.events(HandedOff, clause, within, most))


def _cited(capsule: Capsule, section: Section) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.evidence[0] for line in capsule.lines if line.section is section))


def _described(store: Reader, events: list[Event[HandedOff]]) -> list[Handoff]:
    names = project_names(store)
    returned = {project: returns(store, project) for project in {event.project for event in events}}
    return [
        Handoff(
            id=event.id,
            at=event.said_at,
            project=names.get(event.project or ""),
            project_id=event.project,
            sources=event.parents,
            response=_response(store, event),
            returns=tuple(own.id for own in returned[event.project] if own.handoff == event.id),
            **{field: getattr(event.payload, field) for field in HandedOff.__struct_fields__},
        )
        for event in events
    ]


def _response(store: Reader, event: Event[HandedOff]) -> str | None:
    """A sighting belongs to the last handoff of that capsule before it."""
    sql = """SELECT conversation FROM capsule_sightings AS seen JOIN events USING (seq) WHERE seen.digest = ?1 AND seq > ?2
             AND NOT EXISTS (SELECT 1 FROM handoffs WHERE digest = ?1 AND seq > ?2 AND seq < seen.seq) ORDER BY seq LIMIT 1"""
    conversation: str | None = store.value(sql, event.payload.digest, event.seq)
    return conversation

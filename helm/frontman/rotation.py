"""Rotating a chat: drain the sweep, checkpoint, build the capsule, swap.

Only the swap touches the window, and it is one event. Every step before it may be repeated, so an attempt that was
killed leaves the old window, and the next carries on.
"""

from collections.abc import Callable

from helm.continuity.capsule.building import build_capsule
from helm.continuity.handing.carrying import last_rotation
from helm.continuity.handing.records import Rotated
from helm.continuity.revival.checkpoints import take_checkpoint
from helm.errors import BadInput, HelmError
from helm.frontman.replies import conversation_id
from helm.home.settings import Settings
from helm.memory.indexing import Indexer
from helm.memory.words import Message
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Store
from helm.sweep.draining import sweep_watched

BRIEF, FULL = 1400, 6000  # characters, of the capsules for the local model and for a stronger engine


def rotate(
    store: Store, settings: Settings, chat: str | None = None, on_progress: Callable[[int], None] = lambda left: None
) -> Event[Rotated]:
    """A chat by its id or name, or else the latest. The last exchange stays, so that "go on" still has a meaning."""
    conversation = _latest_chat(store) if chat is None else conversation_id(chat)
    last = _last_said(store, conversation)
    sweep_watched(store, settings)
    Indexer(store, settings.models).drain(on_progress)
    take_checkpoint(store, last.project, "rotation")
    brief, full = (build_capsule(store, last.project, conversation, budget) for budget in (BRIEF, FULL))
    rotated = Rotated(last.id, tuple(brief.lines), tuple(full.lines))
    return _swap(store, rotated, conversation, last.project, [*brief.sources, *full.sources])


def _swap(store: Store, rotated: Rotated, conversation: str, project: str | None, sources: list[str]) -> Event[Rotated]:
    with store.write() as tx:
        if tx.any_erased(sources):
            raise HelmError("Something in the capsule has just been erased, so nothing was rotated; try again.")
        if (done := last_rotation(tx, conversation, project)) and done.payload == rotated:
            return done
        return tx.append(rotated, Authority.INFERRED, project=project, conversation=conversation, parents=sources)


def _latest_chat(store: Reader) -> str:
    sql = """SELECT turn.conversation FROM chat_turns AS turn WHERE 'operator' =
             (SELECT authority FROM events WHERE conversation = turn.conversation ORDER BY seq LIMIT 1)
             ORDER BY seq DESC LIMIT 1"""
    if not (conversation := store.value(sql)):
        raise BadInput("There is no chat on the record to rotate.")
    return str(conversation)


def _last_said(store: Reader, conversation: str) -> Event[Message]:
    clause = """WHERE conversation = ? AND type = 'message' AND body ->> '$.source.via' = 'chat'
                AND body ->> 'route' IS NULL ORDER BY seq DESC LIMIT 1"""
    if not (said := store.events(Message, clause, conversation)):
        raise BadInput("No chat with Helm on the record has that id or name.")
    return said[0]

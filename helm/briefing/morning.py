"""When the morning's digest is owed, by the wall clock."""

from datetime import datetime, timedelta

from helm.dream.schedule import next_dream
from helm.home.locks import dream_lock, is_locked
from helm.home.settings import Settings
from helm.store.ledger import Reader, Store, Transaction

SENT = "digest.sent"  # a cursor: the ordinal of the last day whose digest was sent
EARLY = timedelta(hours=6)  # one that catches up this soon before the next is due stands for that one too


def digest_owed(store: Reader, settings: Settings, now: datetime) -> bool:
    """Once, however many mornings were missed. A day far ahead of the clock was a wrong clock's."""
    return _last_morning(settings, now) not in (store.cursor(SENT) - 1, store.cursor(SENT))


def note_sent(tx: Transaction, settings: Settings, now: datetime) -> None:
    tx.move_cursor(SENT, _last_morning(settings, now + EARLY))


def start_counting(store: Store, settings: Settings, now: datetime) -> None:
    """A new home is owed nothing until the next morning."""
    if not store.cursor(SENT):
        with store.write() as tx:
            tx.move_cursor(SENT, _last_morning(settings, now))


def dream_unfinished(store: Store, settings: Settings, now: datetime) -> bool:
    return is_locked(dream_lock(store.home)) or next_dream(store, settings.dream.at, now) <= now


def _last_morning(settings: Settings, now: datetime) -> int:
    local = now.astimezone()
    return local.toordinal() - (local.time() < settings.briefing.digest_at)

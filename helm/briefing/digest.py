"""The morning's one screen."""

from datetime import datetime

from helm.home.settings import Settings
from helm.store.ledger import Store


def compose_digest(store: Store, settings: Settings, now: datetime) -> None:
    """Record the digest for `now`. Its content follows in the next commit."""

"""What most commands begin with."""

import os
from typing import TYPE_CHECKING

from helm.home.disk import require_room
from helm.home.paths import find_home
from helm.orders.events import MARK

if TYPE_CHECKING:
    from helm.store.ledger import Store


def the_store() -> "Store":
    import apsw

    from helm.wiring import open_store

    home = find_home()
    try:
        return open_store(home)
    except (apsw.IOError, apsw.CantOpenError):  # all that SQLite says when it has no room for the WAL's index
        require_room(home)
        raise


def catch_up(store: "Store") -> None:
    """Return once everything in the ledger is banked and recallable."""
    from helm.home.settings import load_settings
    from helm.interfaces.cli.progress import progress_bar
    from helm.memory.indexing import Indexer

    with progress_bar("Indexing") as show:
        Indexer(store, load_settings(store.home).models).drain(show)


def launched_by_helm() -> bool:
    """Whether this command was run by something that an order started, and so not by the operator."""
    order = os.environ.get(MARK)
    return bool(order and the_store().rows("SELECT 1 FROM orders WHERE id = ?", order))

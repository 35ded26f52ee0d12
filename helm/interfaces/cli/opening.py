"""What most commands begin with."""

from typing import TYPE_CHECKING

from helm.home.paths import find_home

if TYPE_CHECKING:
    from helm.store.ledger import Store


def the_store() -> "Store":
    from helm.wiring import open_store

    return open_store(find_home())

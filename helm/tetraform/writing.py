"""How a run writes to its project's memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from helm.home.locks import yield_to_turns
from helm.orders.asking import sent_by
from helm.orders.run import Run, TryAgain
from helm.store.ledger import Transaction


@contextmanager
def writing(run: Run) -> Iterator[Transaction]:
    """Use it inside a step. Nothing is stored that was made from something since forgotten."""
    yield_to_turns(run.store.home)
    with run.store.write() as tx:
        if tx.any_erased(sent_by(run)):
            raise TryAgain("Something that it had read was forgotten.")
        yield tx

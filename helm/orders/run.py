"""One attempt at an order. A kind is a function from a `Run` to a `Result`, written as if it were never interrupted.

After a kill or a wait it is simply called again from the top. Each step that had finished returns what it returned
before, so whatever costs money or changes the world belongs inside a step, and nothing else may depend on chance.
"""

import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeVar

import msgspec

from helm.errors import HelmError
from helm.home.disk import is_full
from helm.home.locks import yield_to_turns
from helm.home.settings import Settings
from helm.orders import queue
from helm.orders.events import Logged, StepDone
from helm.orders.queue import Claim, Refused
from helm.store.events import Authority, Event
from helm.store.ledger import Store, StoreDamaged

T = TypeVar("T")

ROOM_WAIT = timedelta(minutes=1)  # after an attempt that met a full disk


class Result(NamedTuple):
    text: str
    outcome: str | None = None


class TryAgain(HelmError):
    """A failure that may pass. Any other HelmError fails the order at once."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait or 15  # seconds


class Postponed(Exception):
    """Not the order's fault, and no use trying before then: the day's spending cap is reached, say."""

    def __init__(self, reason: str, until: datetime) -> None:
        super().__init__(reason)
        self.until = until


class _Asking(BaseException):
    """Unwinds the kind, past any handler of its own, so that the order holds no process while it waits."""


def is_yes(reply: str) -> bool:
    """A reply that goes on to set conditions is not one."""
    return bool(
        re.fullmatch(r"(?:(?:y|yes|ok|okay|approved?|go ahead|do it|please)\W*)+", reply.strip(), re.IGNORECASE)
    )


class _Seen(threading.local):
    def __init__(self) -> None:
        self.events: dict[str, None] = {}


class Run:
    def __init__(self, store: Store, settings: Settings, claim: Claim) -> None:
        self.store = store
        self.settings = settings
        self.order = claim.order
        self._claim = claim
        self._seen = _Seen()

    @property
    def sources(self) -> list[str]:
        """What this run has seen. Its steps and its result are erased with any of it.

        A step stands for all that it drew on, being their descendant, so this does not grow with the run.
        """
        return list(self._seen.events)

    def saw(self, *events: str) -> None:
        self._seen.events.update(dict.fromkeys(events))

    def step(self, name: str, kind: type[T], work: Callable[[], T], by: Authority = Authority.ASSISTANT) -> T:
        """Do a piece of work once. Its value is in the ledger, with credentials masked, before it is returned."""
        done = self._journalled(name)
        if done is None:
            if not queue.holds(self.store, self._claim):
                raise Refused("The claim has ended.")
            value = msgspec.to_builtins(work())
            yield_to_turns(self.store.home)
            with self.store.write() as tx:
                queue.insist(tx, self._claim)
                done = queue.journal(tx, self.order, StepDone(name, value), by, self._still_there())
        for parent in done.parents:
            self._seen.events.pop(parent, None)
        self.saw(done.id)
        return msgspec.convert(done.payload.value, kind)

    def together(self, *works: Callable[[], T]) -> list[T]:
        """Take independent steps side by side. None may `ask`. If one raises, the rest still finish and are kept."""
        before = self.sources

        def apart(work: Callable[[], T]) -> tuple[T, list[str]]:
            self._seen.events = dict.fromkeys(before)
            try:
                return work(), self.sources
            finally:
                self.store.close()

        with ThreadPoolExecutor(max(len(works), 1), "step") as threads:
            started = [threads.submit(apart, work) for work in works]
        ended = [future.result() for future in started]
        self._seen.events = dict.fromkeys([source for _, sources in ended for source in sources] or before)
        return [value for value, _ in ended]

    def note(self, text: str) -> str:
        """Keep output from within a step. Unlike a step, it is no sign that the order is getting anywhere."""
        with self.store.write() as tx:
            queue.insist(tx, self._claim)
            noted = tx.append(Logged(text), Authority.TOOL, project=self.order.project, parents=[self.order.id])
        return noted.payload.text

    def finished(self, name: str) -> bool:
        return self._journalled(name) is not None

    def ask(self, name: str, question: str) -> str:
        """The operator's reply. Until there is one, the order waits, for days if need be."""
        if done := self._journalled(name):
            self.saw(done.id)
            return str(done.payload.value)
        queue.ask_operator(self.store, self._claim, name, question, self._still_there())
        raise _Asking

    def carry_out(self, kind: "Kind") -> None:
        """Every way in which an attempt can end, except the death of its process, which the worker sees."""
        store, claim = self.store, self._claim
        try:
            result = kind(self)
            if not result.text.strip():
                raise TryAgain("It produced an empty result.")
            queue.accept_result(
                store, self.order, result.text, Authority.ASSISTANT, claim.fence, result.outcome, self._still_there()
            )
        except (_Asking, Refused):
            pass
        except Postponed as delay:
            queue.postpone(store, claim, str(delay), delay.until)
        except StoreDamaged:
            raise
        except HelmError as error:
            if is_full(store.home):
                queue.postpone(store, claim, str(error), datetime.now(UTC) + ROOM_WAIT)
            else:
                queue.set_back(store, claim, str(error), error.wait if isinstance(error, TryAgain) else None)

    def _journalled(self, name: str) -> Event[StepDone] | None:
        clause = "WHERE seq = (SELECT seq FROM order_steps WHERE order_id = ? AND name = ?)"
        return next(iter(self.store.events(StepDone, clause, self.order.id, name)), None)

    def _still_there(self) -> list[str]:
        """What is made from something that was erased meanwhile must not be stored, so the attempt starts over."""
        if self.store.any_erased(self.sources):
            raise TryAgain("Something that it had read was forgotten.")
        return self.sources


Kind = Callable[[Run], Result]

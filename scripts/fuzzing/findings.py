"""Counting cases, and what went wrong in them."""

import signal
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helm.store.ledger import Store
from helm.store.rebuild import rebuild
from helm.store.verify import verify

SLOW, HUNG = 2, 15  # seconds of processor time for one case
LONGEST_SENTENCE = 600  # characters


class Hung(BaseException):
    """Not an Exception, so that no reader takes it for a bad record."""


class Findings:
    def __init__(self) -> None:
        self.cases = 0
        self.by_kind: defaultdict[str, list[str]] = defaultdict(list)
        self.outcomes: defaultdict[str, Counter[object]] = defaultdict(Counter)  # to show how far the cases got
        self._case = ""

    def add(self, kind: str) -> None:
        self.by_kind[kind].append(self._case)

    def add_error(self, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if "/helm/" in frame.filename] or frames)[-1]
        self.add(f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno} in {last.name}")

    @contextmanager
    def case(self, name: str, slow: float = SLOW) -> Iterator[None]:
        def give_up(*_: object) -> None:
            raise Hung

        self.cases, self._case, began = self.cases + 1, name, time.process_time()
        before = signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, slow + HUNG)
        try:
            yield
        except (Exception, Hung) as error:  # noqa: BLE001  # whatever escapes is the finding
            self.add_error(error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, before)
        if time.process_time() - began > slow:
            self.add(f"more than {slow} s of processor time")

    def check_sentence(self, sentence: str) -> None:
        if not (0 < len(sentence) <= LONGEST_SENTENCE and sentence.isprintable()) or ": None" in sentence:
            self.add(f"not one clear sentence: {sentence[:24]!a}")

    def check_store(self, store: Store, name: str) -> None:
        def contents() -> list[list[str]]:
            return [sorted(map(repr, store.rows(f"SELECT * FROM {table}"))) for table in store.schema.tables]

        with self.case(name, slow=60):
            before = contents()
            rebuild(store)
            if contents() != before:
                self.add("a rebuild disagrees")
            if not verify(store).ok:
                self.add("the store does not verify")
        self.cases -= 1

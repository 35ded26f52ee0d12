"""Exactly once: the same message seen twice is one, and the same words said twice are two.

Most formats give each entry an identity. One that has none gets two keys, and is old if either is known:
its words and how often they came before in this file, which survives an edit elsewhere in the file;
and a chain over all the words up to it, which survives a move, a copy or a fork.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Self

from helm.memory.words import System
from helm.store.events import key_of
from helm.store.ledger import Reader
from helm.sweep.formats.reader import Entry
from helm.sweep.reading import Step

OPENING = 3  # entries that two files must share before one is taken for a copy of the other
LONGEST_PRELUDE = 1000  # records
SHORT_REPLY = 3  # words


def _content(entry: Entry) -> bytes:
    text = entry.text.replace("\r\n", "\n").strip()
    return key_of(entry.kind.TYPE, entry.speaker, entry.at and entry.at.timestamp(), entry.message_id, text)


class Keys:
    """The keys of one file's entries, in order."""

    def __init__(self, path: str, start: bytes, settled: bool, appending: bool) -> None:
        self.chain = start
        self.settled = settled  # False while the file is shorter than an opening, so that its chain will yet change
        self._path = path
        self._appending = appending  # all that came before in the file is stored, and will not be shown again
        self._times: dict[bytes, int] = {}
        self._last_new: Entry | None = None

    @classmethod
    def of_file(cls, path: str, steps: Iterator[Step], resumed: bytes | None) -> tuple[Self, Iterator[Step]]:
        """The chain starts from the whole opening, so two conversations that begin "Hello" stay two."""
        if resumed is not None:
            return cls(path, resumed, settled=True, appending=True), steps
        ahead: list[Step] = []
        opening: list[Entry] = []
        while len(opening) < OPENING and len(ahead) < LONGEST_PRELUDE and (step := next(steps, None)):
            ahead.append(step)
            opening += [entry for entry in step.entries if entry.kind is not System]
        start = key_of(*(_content(entry).hex() for entry in opening[:OPENING]))
        settled = len(opening) >= OPENING or len(ahead) == LONGEST_PRELUDE
        return cls(path, start, settled, appending=False), chain(ahead, steps)

    def of(self, store: Reader, via: str, entry: Entry) -> tuple[list[bytes], str | None]:
        """An entry's keys, and the event that already holds it, if one does."""
        if entry.identity is not None:
            keys = [key_of(via, *identity) for identity in (entry.identity, entry.alias) if identity]
            return keys, store.event_under(*keys)
        content = _content(entry)
        self.chain = key_of(self.chain.hex(), content.hex())
        times = self._times.get(content, 0)
        # After an interruption or a restore, this very entry may be known although the watermark has not passed it.
        while self._appending and store.event_under(self._key(content, times)) not in (
            None,
            store.event_under(self.chain),
        ):
            times += 1
        self._times[content] = times + 1
        keys = [self._key(content, times), self.chain]
        if entry.at:
            keys = [key_of(content.hex(), times), *keys]  # its time tells it apart in any file
        elif self._answers_something_new(entry) and store.event_under(keys[0]):
            keys = [self.chain]
        event = store.event_under(*keys)
        self._last_new = None if event else entry
        return keys, event

    def _key(self, content: bytes, times: int) -> bytes:
        return key_of(self._path, content.hex(), times)

    def _answers_something_new(self, entry: Entry) -> bool:
        """A "yes" in a file that was overwritten with another conversation is not the earlier "yes"."""
        asked = self._last_new
        return bool(asked and asked.authority != entry.authority and len(entry.text[:200].split()) <= SHORT_REPLY)

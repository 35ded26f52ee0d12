"""Conversations kept as trees, where siblings are edits and regenerations. Every node is read, and read once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from helm.memory.words import Message, System
from helm.store.events import Authority
from helm.sweep.formats.reader import Entry, Record, Unreadable, moment
from helm.sweep.formats.wrappers import peel


class Node(Struct, frozen=True):
    parent: str | None
    message: object = None
    message_id: str | None = None
    time: object = None


class Tree(Struct, frozen=True):
    conversation: str
    nodes: Mapping[str, Node]
    current: str | None = None
    began: object = None
    scope: str | None = None  # what a message's id is unique within, if it is not unique everywhere

    def walk(self) -> Iterator[tuple[str, str | None]]:
        """Each node's key with that of its branch's first node. The main line, which has none, comes first."""
        children: defaultdict[str | None, list[str]] = defaultdict(list)
        for key, node in self.nodes.items():
            children[node.parent if node.parent in self.nodes else None].append(key)
        main = self._climb(self.current if self.current in self.nodes else self._latest_leaf(children))
        yield from ((key, None) for key in main)
        seen = set(main)
        # No root leads to a cycle, so in the end every node is tried as a start.
        for start in (*(child for key in (None, *main) for child in children[key]), *self.nodes):
            waiting = [(start, start)]
            while waiting:
                key, branch = waiting.pop()
                if key not in seen:
                    seen.add(key)
                    yield key, branch
                    waiting += reversed([(child, child if n else branch) for n, child in enumerate(children[key])])

    def entries(self, read: Callable[[Record], Iterable[Entry]]) -> Iterator[Entry]:
        """A bad message is reported only after the rest, so that it costs no other."""
        times: dict[str | None, datetime | None] = {}
        began, faults = _time_if_any(self.began), []
        for key, branch in self.walk():
            node = self.nodes[key]
            at = times[key] = _time_if_any(node.time) or times.get(node.parent) or began
            conversation = f"{self.conversation}/{branch}" if branch else self.conversation
            try:
                for entry in self._identified(key, read):
                    yield replace(entry, conversation=conversation, at=at, message_id=node.message_id)
                moment(node.time)
            except Unreadable as fault:
                faults.append(str(fault))
            except (LookupError, TypeError, AttributeError):
                faults.append("it does not have the shape of a message")
        if faults:
            raise Unreadable(f"{len(faults)} of its messages could not be read in full; the first because {faults[0]}")

    def _identified(self, key: str, read: Callable[[Record], Iterable[Entry]]) -> Iterator[Entry]:
        node = self.nodes[key]
        if node.message is None:
            return
        if not isinstance(node.message, dict):
            raise Unreadable("it is not a JSON object")
        place = (self.scope, node.message_id) if node.message_id else (self.conversation, key)
        repeats: Counter[str] = Counter()
        for entry in map(Entry.checked, read(node.message)):
            repeats[entry.text] += 1
            # The text is part of it because a message can be edited or continued under its old id.
            yield entry if entry.identity else replace(entry, identity=(*place, repeats[entry.text], entry.text))

    def _latest_leaf(self, children: Mapping[str | None, list[str]]) -> str | None:
        def recency(key: str) -> float:
            at = _time_if_any(self.nodes[key].time)
            return at.timestamp() if at else 0

        leaves = [key for key in self.nodes if key not in children] or list(self.nodes)
        return max(reversed(leaves), key=recency, default=None)

    def _climb(self, key: str | None) -> list[str]:
        line: dict[str, None] = {}
        while key is not None and key in self.nodes and key not in line:
            line[key] = None
            key = self.nodes[key].parent
        return list(reversed(line))


def id_of(value: object) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None


def listed(messages: list[Any], id_field: str, parent_field: str, time_field: str) -> dict[str, Node]:
    """Nodes from a list, in which a message that names no parent follows the one before it."""
    nodes: dict[str, Node] = {}
    previous = None
    for position, message in enumerate(messages):
        fields = message if isinstance(message, dict) else {}
        given = id_of(fields.get(id_field))
        key = given if given and given not in nodes else f"#{position}"
        nodes[key] = Node(id_of(fields.get(parent_field)) or previous, message, given, fields.get(time_field))
        previous = key
    return nodes


def boilerplate(text: str) -> Entry:
    """Known by its words alone, so that what every conversation repeats is stored once."""
    entry = Entry(System, Authority.HARNESS, text).checked()
    return replace(entry, identity=("boilerplate", entry.text))


def typed(text: str) -> tuple[Entry, Entry]:
    wrapped, words = peel(text)
    return boilerplate(wrapped), Entry(Message, Authority.OPERATOR, words)


def _time_if_any(value: object) -> datetime | None:
    with suppress(Unreadable):
        return moment(value or None)
    return None

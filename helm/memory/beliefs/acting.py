"""What ratified beliefs do: the chat model is told them, and recall leans to what they are about."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helm.memory.beliefs.records import Proposed, changes_of
from helm.memory.recall.hits import Query
from helm.memory.recall.matching import Match
from helm.memory.recall.meaning import cosines
from helm.memory.recall.unembedded import embedder_in_use
from helm.projects.lineage import owns
from helm.projects.policy import must_stay_local
from helm.seats.encoders import Embedder
from helm.store.ledger import Reader

MOST = 12  # that act at once, since each costs every search and every prompt something
LONGEST_TOLD = 600  # characters
PULL = 0.75  # points: enough to settle a near tie, and never to outweigh what was asked
UNRELATED, RELATED = 0.35, 0.65  # cosines


class Held(NamedTuple):
    text: str
    event: str
    project: str | None
    weakening: bool


def held(store: Reader, project: str | None) -> list[Held]:
    """The firm ones first, and of those the latest."""
    sql = f"""SELECT seq FROM belief_states WHERE state IN ('ratified', 'weakening') AND {owns("?1")}
              ORDER BY state, seq DESC LIMIT {MOST}"""
    found = []
    for made in store.events_at(Proposed, store.column(sql, project)).values():
        changes = changes_of(store, made.payload.id)
        edits = [(change.payload.text, change.id) for change in changes if change.payload.text]
        text, event = edits[-1] if edits else (made.payload.text, made.id)
        found.append((made.seq, Held(text, event, made.project, changes[-1].payload.state == "weakening")))
    return [belief for _, belief in sorted(found, key=lambda pair: (pair[1].weakening, -pair[0]))]


def told(store: Reader, project: str | None) -> tuple[str, list[str]]:
    """What follows the seed in a prompt, and the events that it quotes. It changes only when a belief does.

    A local-only project's beliefs stay in that project's chats, or they would keep every chat from a hosted engine.
    """
    lines, events, room = [], [], LONGEST_TOLD
    for belief in held(store, project):
        line = f"- {belief.text}{' (This may no longer hold.)' if belief.weakening else ''}"
        if len(line) <= room and (project or not must_stay_local(store, None, [belief.event])):
            lines.append(line)
            events.append(belief.event)
            room -= len(line)
    return "\n".join(["\n\nThe operator stands by these words of theirs:", *lines]) if lines else "", events


class Interests:
    """Not to be shared between threads."""

    def __init__(self, store: Reader, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def favour(self, query: Query, matches: list[Match]) -> list[Match]:
        """A search of the past is left alone, since these are today's beliefs."""
        beliefs = [] if query.as_of else [b for b in held(self._store, query.project) if b.project not in query.hidden]
        if not (beliefs and matches) or embedder_in_use(self._store) != self._embedder.name:
            return matches
        passages, pull = np.array([match.passage for match in matches]), np.zeros(len(matches))
        for belief in beliefs:
            if belief.text not in self._vectors:
                self._vectors[belief.text] = self._embedder.embed([belief.text])[0]
            near = np.nan_to_num(cosines(self._store, self._vectors[belief.text], passages))
            pull = np.maximum(pull, np.interp(near, (UNRELATED, RELATED), (0, PULL / (1 + belief.weakening))))
        return [m._replace(score=m.score + more) for m, more in zip(matches, pull.tolist(), strict=True)]

from datetime import date, datetime, time, timedelta

import pytest

from helm.home.settings import Models
from helm.memory.beliefs.records import Evidenced, Proposed
from helm.memory.indexing import Indexer
from helm.memory.truth.conflicts import Conflicted
from helm.memory.words import Message, Source, remember
from helm.store.events import Authority, new_id


def at(day, hour=7, minute=0):
    """Local time. Day 0 is Monday 2 March 2026."""
    return datetime.combine(date(2026, 3, 2) + timedelta(days=day), time(hour, minute)).astimezone()


@pytest.fixture
def tell(store, models):
    """Banks the operator's words, and gives their messages."""
    indexer = Indexer(store, Models())

    def tell(*texts, day=0, hour=9, project=None):
        told = [remember(store, text, Authority.OPERATOR, project, at(day, hour, n)) for n, text in enumerate(texts)]
        indexer.drain()
        return told

    return tell


@pytest.fixture
def propose(store):
    """Records a belief as a dream would, and gives its id."""

    def propose(text, project=None):
        with store.write() as tx:
            said = [
                tx.append(Message(f"Said on day {n}.", Source("chat"), asks=True), Authority.OPERATOR, said_at=at(-n))
                for n in (3, 2, 1)
            ]
            belief = Proposed(new_id(), text, "preference")
            tx.append(belief, Authority.INFERRED, project=project, parents=[message.id for message in said])
            for message in said:
                piece = Evidenced(belief.id, 0, len(message.payload.text), True)
                tx.append(piece, Authority.INFERRED, said_at=message.said_at, parents=[message.id])
        return belief.id

    return propose


@pytest.fixture
def dispute(store, tell):
    """Records a conflict between two sentences as a dream would."""

    def dispute(earlier, later, project=None):
        messages = [*tell(earlier, day=-30, project=project), *tell(later, project=project)]
        sides = [store.value("SELECT id FROM statements WHERE message = ?", message.seq) for message in messages]
        with store.write() as tx:
            tx.append(Conflicted(*sides, 0.9), Authority.INFERRED, parents=[message.id for message in messages])
        return messages

    return dispute

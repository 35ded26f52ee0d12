"""Recall of Helm and of BM25, each conversation searched on its own. See recall_mempalace.py for the peer."""

import argparse
import tempfile
from functools import cache, partial
from pathlib import Path

import apsw
from recall_data import Haystack, Turn, groups, in_bursts, recall_at

from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.vectors import adopt, embed_next
from helm.memory.terms import content_words
from helm.memory.words import Message, Source
from helm.projects.identity import ensure_project, require_project
from helm.seats.encoders import Embedder
from helm.store.events import Authority
from helm.store.ledger import Store, Transaction
from helm.wiring import open_store


def append(tx: Transaction, turn: Turn, project: str | None) -> None:
    authority = Authority.PERSON if turn.speaker else Authority.OPERATOR if turn.role == "user" else Authority.ASSISTANT
    message = Message(turn.text, Source("benchmark", message_id=turn.id), turn.speaker)
    tx.append(message, authority, said_at=turn.at, project=project, conversation=turn.sitting)


def load(store: Store, embedder: Embedder, haystacks: list[Haystack]) -> None:
    adopt(store, embedder)
    for haystack in haystacks:
        with store.write() as tx:
            project = ensure_project(tx, haystack.name)
            for turn in haystack.turns:
                append(tx, turn, project)
    while embed_next(store, embedder):
        pass


class Bm25:
    """FTS5's own, with stemming and stop words, over the speaker's name and the text."""

    def __init__(self, haystack: Haystack) -> None:
        self._db = apsw.Connection(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE turns USING fts5 (id UNINDEXED, text, tokenize = 'porter unicode61')")
        rows = [(turn.id, f"{turn.speaker or ''} {turn.text}") for turn in haystack.turns]
        self._db.executemany("INSERT INTO turns VALUES (?, ?)", rows)

    def search(self, question: str) -> list[str]:
        match = " OR ".join(f'"{word}"' for word in content_words(question)) or '""'
        return [str(row[0]) for row in self._db.execute("SELECT id FROM turns(?) ORDER BY rank LIMIT 10", (match,))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and longmemeval/")
    parser.add_argument("--deep", action="store_true", help="with the cross-encoder too, which takes minutes")
    arguments = parser.parse_args()
    sets = groups(arguments.data)
    sets["LoCoMo 6-10 in bursts"] = [in_bursts(haystack) for haystack in sets["LoCoMo 6-10"]]
    everything = [haystack for group in sets.values() for haystack in group]
    with tempfile.TemporaryDirectory() as scratch:
        store, embedder = open_store(prepare_home(Path(scratch) / "home")), Embedder(Models().embedder)
        load(store, embedder, everything)
        recall, indexes = Recall(store, embedder), {haystack.name: Bm25(haystack) for haystack in everything}

        @cache
        def helm(name: str, question: str, deep: bool) -> list[str]:
            hits = recall.search(Query(question, project=require_project(store, name), deep=deep))
            return [hit.source.message_id or "" for hit in hits]

        methods = {"BM25": lambda h, q: indexes[h.name].search(q), "Helm": lambda h, q: helm(h.name, q, False)}
        if arguments.deep:
            methods["Helm, deep"] = lambda h, q: helm(h.name, q, True)
        for name, group in sets.items():
            for method, search in methods.items():
                at = partial(recall_at, haystacks=group, search=search)
                print(f"{name:22} {method:11} recall@10 {at(10):.1f}  recall@1 {at(1):.1f}", flush=True)


if __name__ == "__main__":
    main()

"""Recall: keywords and meaning together, with every filter applied before the best are chosen."""

import threading
from functools import cached_property

from msgspec.structs import replace

from helm.errors import BadInput
from helm.memory.beliefs.acting import Interests
from helm.memory.entities.spotting import entities_in
from helm.memory.recall.currency import current_first
from helm.memory.recall.hits import Hit, Query, hit_of
from helm.memory.recall.matching import CANDIDATES, Match, Matcher
from helm.memory.recall.research import RESULT, research_of
from helm.memory.recall.standing import Standing, Standings
from helm.memory.recall.subjects import cards, with_names
from helm.memory.sentences import Span
from helm.memory.words import Words, checked, well_formed
from helm.projects.vocabulary import other_wordings
from helm.seats.encoders import Embedder, Reranker
from helm.store.ledger import Store, listed

MOST_HITS = 500
LONGEST_QUESTION = 2000  # characters that are read of it
SPARE = 20  # matches beyond the k asked for, which a later step may move up
MOST_WORDINGS = 4  # of a question, besides its own
REREAD = 30  # matches that a deep search gives to the cross-encoder
RERANKER = 0.3  # points for one of its logits


class Recall:
    def __init__(self, store: Store, embedder: Embedder, candidates: int = CANDIDATES) -> None:
        """With as many candidates as there are passages, the search is exact."""
        self.store = store
        self.embedder = embedder
        self._candidates = candidates
        self._lock = threading.Lock()
        self.drop_cache()

    def search(self, query: Query) -> list[Hit]:
        query = _checked(query)
        with self.store.snapshot():
            with self._lock:
                named = entities_in(self.store, query.text, query.project)
                matches = self._in_every_wording(with_names(self.store, query, named))
                matches = self._interests.favour(query, matches)
            if query.deep:
                matches = self._reread(query.text, matches)
            matches.sort(key=lambda match: -match.score)
            standings = Standings(
                self.store, (m.message for m in matches[: query.k]), query.project, query.as_of, query.hidden
            )
            hits = self._hits(current_first(self.store, query, matches, standings), standings)
            hits = [
                replace(hit, research=research_of(self.store, hit.id, query.as_of)) if hit.kind == RESULT else hit
                for hit in hits
            ]
            return [*cards(self.store, query, named), *hits][: query.k]

    def drop_cache(self) -> None:
        """The speakers' names and sign bits held in memory. A search does this itself if it follows an erasure."""
        with self._lock:
            self._matcher = Matcher(self.store, self.embedder, self._candidates)
            self._interests = Interests(self.store, self.embedder)

    @cached_property
    def reranker(self) -> Reranker:
        return Reranker()

    def _in_every_wording(self, query: Query) -> list[Match]:
        """A question that uses a reworded term is asked in its other words too, and a message keeps its best score."""
        texts = [query.text, *other_wordings(self.store, query.project, query.text)[:MOST_WORDINGS]]
        found = [match for text in texts for match in self._matcher.best(replace(query, text=text), query.k + SPARE)]
        best: dict[int, Match] = {}
        for match in sorted(found, key=lambda match: -match.score):
            best.setdefault(match.message, match)
        return list(best.values())

    def _reread(self, question: str, matches: list[Match]) -> list[Match]:
        """The rest are taken to be as bad as the worst that was read."""
        sql = """SELECT coalesce(speaker || ': ', '') || coalesce(wording, terms)
                 FROM json_each(?) JOIN passages ON passages.id = value ORDER BY key"""
        texts = self.store.column(sql, listed(match.passage for match in matches[:REREAD]))
        logits = self.reranker.score(question, texts).tolist()
        logits += [min(logits, default=0)] * (len(matches) - len(logits))
        return [m._replace(score=m.score + RERANKER * logit) for m, logit in zip(matches, logits, strict=True)]

    def _hits(self, matches: list[Match], standings: Standings) -> list[Hit]:
        sql = (
            "SELECT id, coalesce(message, seq), start, stop FROM passages WHERE id IN (SELECT value FROM json_each(?))"
        )
        rows = self.store.rows(sql, listed(passage for match in matches for passage in (match.passage, *match.beside)))
        events = self.store.events_at(Words, {seq for _, seq, _, _ in rows})
        hits = {passage: hit_of(events[seq], Span(start, stop)) for passage, seq, start, stop in rows}
        found = [replace(hits[m.passage], neighbours=tuple(hits[side] for side in m.beside)) for m in matches]
        return [_with_standing(hit, standings.of.get(m.message, [])) for hit, m in zip(found, matches, strict=True)]


def _with_standing(hit: Hit, standings: list[Standing]) -> Hit:
    decided = any(standing.status == "in_force" for standing in standings)
    return replace(hit, kind="decision" if decided else hit.kind, statements=tuple(standings))


def _checked(query: Query) -> Query:
    if not 1 <= query.k <= MOST_HITS:
        raise BadInput(f"Ask for between 1 and {MOST_HITS} hits.")
    if any(moment and not 1900 <= moment.year <= 3000 for moment in (query.since, query.until, query.as_of)):
        raise BadInput("A date must be between the years 1900 and 3000.")
    if query.since and query.until and query.since.timestamp() > query.until.timestamp():
        raise BadInput("`since` is later than `until`, so nothing could match.")
    person = query.person and well_formed(query.person[:LONGEST_QUESTION])
    return replace(query, text=checked(query.text).strip()[:LONGEST_QUESTION], person=person)

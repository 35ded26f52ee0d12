"""The dream's phase for beliefs: weigh what is new against those on record, propose more, and let the old ones fade."""

from collections.abc import Sequence

import numpy as np

from helm.dream.fading import fade
from helm.dream.leanings import Leaning, all_leanings, days_of, is_copy, is_independent, read_leanings
from helm.dream.likeness import NEAR, Comparer, Wording
from helm.dream.night import Night
from helm.dream.reserving import reserved_for
from helm.dream.signing import Draft, draft_of
from helm.memory.beliefs.gate import gate
from helm.memory.beliefs.records import LEAST_EVIDENCE, Changed, Evidenced, Proposed, beliefs_where
from helm.memory.words import Words
from helm.store.events import Authority, new_id
from helm.store.ledger import Transaction

CURSOR = "beliefs.weighed"
SAME, OPPOSITE = 0.5, 0.7  # the chances at which a sentence counts for a view, and against it
ECHO = 0.35  # at which it is too like a belief on record to be proposed beside it
SURE = 0.85  # two sentences this likely to be lasting need only be as alike as an echo
CONVINCING = 0.7  # the mean chance that the three best pieces say something lasting
CLOSE = 0.42  # the cosine at which one sentence alone is read against a belief
NEIGHBOURS = 6  # that are read beside a sentence
LEAST_TRIED, MOST_TRIED = 15, 150  # sentences that a night tries to build a belief round


def form_beliefs(night: Night) -> None:
    store = night.store
    read_leanings(night)
    if (last := store.value("SELECT max(n) FROM leanings") or 0) > (weighed := store.cursor(CURSOR)):
        _Formation(night).weigh(weighed)
        with store.write() as tx:  # a night that was killed before this skips what it had already used
            tx.move_cursor(CURSOR, last)
    fade(store, night.now)


class _Formation:
    def __init__(self, night: Night) -> None:
        self._night, self._store, self._comparer = night, night.store, Comparer(night)
        with self._store.snapshot():
            self._leanings, self._evidence = all_leanings(self._store)
            self._projects = dict(self._store.rows("SELECT id, project FROM belief_rows"))
            rejected = self._store.column("SELECT belief FROM belief_changes WHERE state = 'rejected'")
            edited = (
                "id IN (SELECT belief FROM belief_changes JOIN payloads USING (seq) WHERE body ->> 'text' NOT NULL)"
            )
            edits = beliefs_where(self._store, edited)
        # A rejection outlasts the erasure of what it rejected.
        self._views = {belief: self._evidence[belief, True] for belief in (*self._projects, *rejected)}
        self._edits = {b.id: Wording(b.text, night.embedder.embed([b.text])[0]) for b in edits}
        self._vectors = np.array([leaning.vector for leaning in self._leanings])
        self._used = {leaning for pieces in self._views.values() for leaning in pieces}

    def weigh(self, after: int) -> None:
        fresh = [leaning for leaning in self._leanings if leaning.n > after and leaning not in self._used]
        for leaning in fresh:
            self._weigh(leaning)
        promise = {leaning: self._promise(leaning) for leaning in fresh if leaning not in self._used}
        tries = min(MOST_TRIED, max(LEAST_TRIED, len(fresh) // 10))
        tried = list[Leaning]()
        for seed in sorted(promise, key=lambda leaning: -promise[leaning]):
            if not promise[seed] or len(tried) == tries:
                break
            if seed not in self._used and not any(is_copy(seed.text, other.text) for other in tried):
                tried.append(seed)
                self._build_round(seed)

    def _weigh(self, leaning: Leaning) -> None:
        for belief in self._nearest_beliefs(leaning, CLOSE):
            pieces = self._views[belief]
            if any(is_copy(leaning.text, piece.text) for piece in pieces):
                self._used.add(leaning)
                continue
            like = self._comparer.overall(leaning, [self._edits[belief]] if belief in self._edits else pieces)
            if like.same >= SAME:
                self._add(belief, [leaning], True)
            elif like.opposite >= OPPOSITE and _bears_on(leaning, self._projects.get(belief)):
                self._add(belief, [leaning], False)

    def _nearest_beliefs(self, wording: Wording, least: float) -> list[str]:
        """By their first evidence, so that a belief does not drift with each piece that it gains."""
        near = {
            belief: max(float(wording.vector @ piece.vector) for piece in pieces)
            for belief, own in self._views.items()
            if (pieces := [*own[:NEIGHBOURS], *filter(None, [self._edits.get(belief)])])
        }
        return sorted((belief for belief in near if near[belief] >= least), key=lambda belief: -near[belief])[:2]

    def _neighbours(self, seed: Leaning, besides: Sequence[Leaning] = ()) -> list[Leaning]:
        near, found = self._vectors @ seed.vector, list[Leaning]()
        rows = np.flatnonzero(near >= NEAR)
        for row in rows[np.argsort(-near[rows], kind="stable")][:100]:
            other = self._leanings[row]
            if other not in self._used and is_independent(other, [seed, *besides, *found]):
                found.append(other)
                if len(found) == NEIGHBOURS:
                    break
        return found

    def _promise(self, seed: Leaning) -> float:
        others = self._neighbours(seed)
        if seed.chance < SAME or not _enough([seed, *others]):
            return 0
        return seed.chance * sum(other.chance * float(seed.vector @ other.vector) for other in others[:3])

    def _build_round(self, seed: Leaning) -> None:
        """The new sentence may be at the edge of a view, so those most like it are asked for their neighbours too."""
        pieces, against = self._sides(seed, [seed])
        for centre in [piece for piece in pieces[1:] if piece.chance >= CONVINCING][:2]:
            pieces, more = self._sides(centre, pieces)
            against += [leaning for leaning in more if leaning not in against]
        against = [leaning for leaning in against if leaning not in pieces]
        pieces = self._coherent(pieces) if _enough(pieces) else []
        if not _enough(pieces):
            return
        for belief in self._nearest_beliefs(seed, NEAR):
            known = [*self._views[belief], *filter(None, [self._edits.get(belief)])]
            echo, opposite = np.mean([self._comparer.overall(p, known) for p in pieces[:LEAST_EVIDENCE]], axis=0)
            if opposite >= SAME:  # together they show a change of mind that some of them left in doubt
                self._add(belief, [p for p in pieces if _bears_on(p, self._projects.get(belief))], False)
            if echo >= ECHO:
                self._used.update(pieces)
                return
        projects = {piece.project for piece in pieces}
        project = projects.pop() if len(projects) == 1 else None
        against = [leaning for leaning in against if _bears_on(leaning, project)]
        # A view that was held and then given up is no belief. What went before a change of mind does not spoil one.
        since = [leaning for leaning in against if leaning.said > sorted(p.said for p in pieces)[-LEAST_EVIDENCE]]
        if 2 * len(since) > len(pieces) - 1 or any(a.said > max(p.said for p in pieces) for a in since):
            return
        self._used.update(pieces)
        if draft := draft_of(self._night, self._comparer, pieces, against, project):
            self._propose(draft, pieces, against, project)

    def _coherent(self, pieces: list[Leaning]) -> list[Leaning]:
        """A chain of likenesses can wander, so each piece must be like the most central one."""
        total = np.sum([piece.vector for piece in pieces], axis=0)
        centre, *others = sorted(pieces, key=lambda piece: -float(piece.vector @ total))
        read = zip(others, self._comparer.each(centre, others), strict=True)
        kept = [(other, like.same) for other, like in read if like.same >= ECHO]
        return [centre, *(other for other, _ in kept)] if any(same >= SAME for _, same in kept) else []

    def _sides(self, centre: Leaning, pieces: list[Leaning]) -> tuple[list[Leaning], list[Leaning]]:
        others = self._neighbours(centre, pieces)
        read = sorted(zip(others, self._comparer.each(centre, others), strict=True), key=lambda pair: -pair[1].same)
        pieces = list(pieces)
        for other, like in read:
            sure = min(centre.chance, other.chance) >= SURE and like.opposite < like.same
            if like.same >= (ECHO if sure else SAME) and self._comparer.each(pieces[0], [other])[0].opposite < SAME:
                pieces.append(other)
        return pieces, [other for other, like in read if like.opposite >= OPPOSITE]

    def _propose(self, draft: Draft, pieces: list[Leaning], against: list[Leaning], project: str | None) -> None:
        reserved = reserved_for([draft.text, *(piece.text for piece in pieces)], self._night.embedder)
        made, now = Proposed(new_id(), draft.text, draft.kind, reserved), self._night.now
        with self._store.write() as tx:
            messages = tx.events_at(Words, (leaning.message for leaning in (*pieces, *against)))
            if any(leaning.message not in messages for leaning in (*pieces, *against)):  # erased meanwhile
                return
            parents = [messages[leaning.message].id for leaning in draft.sources]
            tx.append(made, Authority.INFERRED, said_at=now, project=project, parents=parents)
            _record(tx, made.id, pieces, True)
            _record(tx, made.id, against, False)
            if not (reserved or against) and gate(tx).wide:
                tx.append(Changed(made.id, "ratified"), Authority.INFERRED, said_at=now, project=project)
        self._projects[made.id], self._views[made.id], self._evidence[made.id, False] = project, pieces, against

    def _add(self, belief: str, leanings: list[Leaning], supports: bool) -> None:
        known = self._views[belief] if supports else self._evidence[belief, False]
        if supports:
            self._used.update(leanings)
        if leanings := [leaning for leaning in leanings if is_independent(leaning, known)]:
            with self._store.write() as tx:
                _record(tx, belief, leanings, supports)
            known += leanings


def _record(tx: Transaction, belief: str, leanings: list[Leaning], supports: bool) -> None:
    messages = tx.events_at(Words, (leaning.message for leaning in leanings))
    for leaning in leanings:
        if message := messages.get(leaning.message):
            piece = Evidenced(belief, leaning.start, leaning.stop, supports)
            tx.append(piece, Authority.INFERRED, said_at=message.said_at, project=message.project, parents=[message.id])


def _enough(pieces: list[Leaning]) -> bool:
    best = sorted(piece.chance for piece in pieces)[-LEAST_EVIDENCE:]
    return len(pieces) >= LEAST_EVIDENCE and days_of(pieces) > 1 and sum(best) >= CONVINCING * LEAST_EVIDENCE


def _bears_on(leaning: Leaning, project: str | None) -> bool:
    """Two projects may well have opposite ways."""
    return project is None or leaning.project in (None, project)

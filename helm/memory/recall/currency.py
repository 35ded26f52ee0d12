"""Recall prefers what is current: whatever superseded a match comes just before it, even if it did not match itself."""

from helm.memory.recall.hits import Query
from helm.memory.recall.matching import Match
from helm.memory.recall.standing import Standings
from helm.memory.terms import stems_of
from helm.store.ledger import Reader


def current_first(store: Reader, query: Query, matches: list[Match], standings: Standings) -> list[Match]:
    asked, matched = stems_of(query.text), {match.message: match for match in matches}
    # A successor that did not match has passed no filter but the scope and the moment.
    filtered = bool(query.person or query.kind or query.since or query.until)
    ordered: dict[int, Match] = {}
    for match in matches[: query.k]:
        own = standings.of.get(match.message, [])
        relevant = [standing for standing in own if asked & stems_of(standing.text)] or own
        for later in (standings.successors[s.id] for s in relevant if s.id in standings.successors):
            if later in matched or not filtered:
                passage = store.value("SELECT min(id) FROM passages WHERE seq = ?", later)
                ordered.setdefault(later, matched.get(later) or Match(later, match.score, passage, ()))
        ordered.setdefault(match.message, match)
    standings.add(ordered)
    return list(ordered.values())[: query.k]

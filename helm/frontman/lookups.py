"""Questions that a table answers better than any one quote: what is owed, what is decided, and who someone is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.memory.decisions.rulings import decisions
from helm.memory.entities.cards import card_of
from helm.memory.entities.spotting import entities_in
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import promises
from helm.memory.recall.hits import Hit, hit_of
from helm.memory.sentences import Span
from helm.memory.terms import content_words
from helm.memory.words import Words
from helm.prose import one_line
from helm.store.ledger import Store, listed

MOST = 3  # lines in a reply; a command has the rest

_I_OWE = re.compile(r"wh(?:at|o) (?:else )?do (?:I|we) (?:still )?owe(?: (?:to )?(?P<who>[\w .'’-]+))?", re.IGNORECASE)
_OWED = re.compile(
    r"(?:what does (?P<who>[\w .'’-]+?)|who) (?:still )?owes? (?:me|us)(?: what)?|what am I (?:still )?owed", re.I
)
_DECIDED = re.compile(r"what (?:have|did) (?:I|we) decided?(?: so far)?", re.IGNORECASE)
_WHO = re.compile(r"(?:who(?: is|['’]?s)|tell me about|what do you know about) (?P<who>.+)", re.IGNORECASE)


class Looked(NamedTuple):
    text: str
    evidence: tuple[Hit, ...]
    sources: tuple[str, ...] = ()  # other events whose words it holds


def look_up(store: Store, question: str, project: str | None, sir: str) -> Looked | None:
    """None unless the question has one of these forms and the table has something for it."""
    question = question.strip(" ?.!")[:200]
    for pattern, direction, lead in ((_I_OWE, Direction.OWES, "You owe"), (_OWED, Direction.OWED, "You are owed")):
        if asked := pattern.fullmatch(question):
            whom = set(content_words(asked["who"] or "")) - {"anyone", "people", "anything"}
            open_ = [
                p
                for p in promises(store, project)
                if p.direction is direction and whom <= {*content_words(p.who or "")}
            ]
            if not open_ and whom:
                return None
            lines = [(f"{p.who}: {p.what}" if p.who else p.what, [quote.event for quote in p.quotes]) for p in open_]
            if not lines:
                return Looked(f"I have no record of any{sir}.", ())
            # A promise's "who" may come from the message before, which its mentions have as a parent.
            sql = "SELECT id FROM promise_mentions JOIN events USING (seq) WHERE promise IN (SELECT value FROM json_each(?))"
            sources = tuple(store.column(sql, listed(promise.id for promise in open_[:MOST])))
            return _listing(store, f"{lead}{sir}", lines, "helm owed")._replace(sources=sources)
    if _DECIDED.fullmatch(question) and (rulings := decisions(store, project)):
        lines = [(ruling.text, [ruling.message]) for ruling in reversed(rulings)]
        looked = _listing(store, f"You decided{sir}", lines, "helm decisions")
        return looked._replace(sources=tuple(ruling.event for ruling in rulings[-MOST:]))
    if (asked := _WHO.fullmatch(question)) and (named := entities_in(store, asked["who"], project)):
        entity, *others = named[-1].candidates
        if named[-1].span == (0, len(asked["who"])) and not others:
            card = card_of(store, entity, project)
            lines = [(f"“{line.text}”", [line.message]) for line in (*reversed(card.facts), *card.state, *card.moments)]
            return _listing(store, f"On record{sir}", lines, "helm who") if lines else None
    return None


def _listing(store: Store, lead: str, lines: Sequence[tuple[str, list[str]]], command: str) -> Looked:
    shown = lines[:MOST]
    found = store.events_named(Words, (event for _, events in shown for event in events))
    more = f" `{command}` has {len(lines) - MOST} more." if len(lines) > MOST else ""
    text = f"{lead}: {'; '.join(one_line(line, 170).rstrip('.') for line, _ in shown)}.{more}".replace(".”.", ".”")
    return Looked(text, tuple(hit_of(event, Span(0, min(len(event.payload.text), 600))) for event in found))

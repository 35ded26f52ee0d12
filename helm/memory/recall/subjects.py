"""What entities add to a search: the names behind "my wife", and a card when the question is only who someone is."""

from msgspec.structs import replace

from helm.memory.entities.cards import brief_card
from helm.memory.entities.spotting import Named, entities_in
from helm.memory.recall.hits import Hit, Query
from helm.memory.sentences import Span
from helm.memory.terms import content_words
from helm.memory.words import Source
from helm.prose import one_line
from helm.store.events import Authority
from helm.store.ledger import Reader

CARD_LINES = 5


def with_names(store: Reader, query: Query, named: list[Named]) -> Query:
    """An ambiguous mention adds nothing, and nor does one that already uses the name."""
    person = _names_behind(query.person, entities_in(store, query.person, query.project)) if query.person else []
    text = " ".join([query.text, *_names_behind(query.text, named)])
    return replace(query, text=text, person=person[-1].split()[0] if person else query.person)


def cards(store: Reader, query: Query, named: list[Named]) -> list[Hit]:
    """A card shows how things stand today, so a search that is narrowed in any other way than by scope gets none."""
    if not named or query != Query(query.text, query.k, query.project, deep=query.deep):
        return []
    if not set(content_words(query.text)) <= {"tell", "know", *content_words(named[-1].span.of(query.text))}:
        return []
    hits = []
    for card in (brief_card(store, entity, query.project) for entity in named[-1].candidates[: query.k // 3]):
        if lines := [*card.facts, *card.state, *card.engage, *card.moments][:CARD_LINES]:
            text = "\n".join([", ".join(card.aliases), *(one_line(line.text, 300) for line in lines)])
            at, whole = max(line.at for line in lines), Span(0, len(text))
            hits.append(
                Hit(
                    card.id,
                    "entity",
                    text,
                    at,
                    Authority.INFERRED,
                    Source("card"),
                    None,
                    query.project,
                    None,
                    whole,
                    False,
                )
            )
    return hits


def _names_behind(text: str, named: list[Named]) -> list[str]:
    sure = [(mention.span.of(text), mention.candidates[0].name) for mention in named if len(mention.candidates) == 1]
    return list(dict.fromkeys(name for written, name in sure if not {*content_words(written)} & {*content_words(name)}))

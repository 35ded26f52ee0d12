"""Questions that a table answers better than any one quote: what is decided, and who someone is."""

from helm.frontman.answers import Answer
from helm.memory.decisions.rulings import decisions_where
from helm.memory.entities.cards import brief_card
from helm.memory.entities.directory import Entity
from helm.memory.recall.hits import Hit, hit_of
from helm.memory.sentences import Span
from helm.memory.words import Words
from helm.projects.lineage import may_read
from helm.prose import day, one_line
from helm.store.events import VOICES
from helm.store.ledger import Reader

MOST = 3  # quotes in a reply; a command has the rest


def latest_decisions(store: Reader, project: str | None, sir: str) -> Answer:
    own = f"status = 'in_force' AND {may_read('?1')}"
    latest = f"id IN (SELECT id FROM decisions WHERE {own} ORDER BY said DESC, seq DESC LIMIT {MOST + 1})"
    rulings = decisions_where(store, latest, project, scope=project)[::-1]
    if not (shown := rulings[:MOST]):
        return Answer(f"I have no decisions on record{sir}.", "abstain")
    lines = "; ".join(f"“{one_line(ruling.text, 140)}” ({day(ruling.at)})" for ruling in shown)
    text = f"Most recently{sir}, you decided {lines}.{' `helm decisions` has the rest.' if rulings[MOST:] else ''}"
    evidence = hits_of(store, [ruling.message for ruling in shown])
    return Answer(text, "answer", evidence, sources=tuple(ruling.event for ruling in shown))


def portrait(store: Reader, entity: Entity, project: str | None, sir: str) -> Answer | None:
    """How they were introduced, then how things stand."""
    card = brief_card(store, entity, project)
    lines = [
        *card.facts[-1:],
        *card.state[:1],
        *reversed(card.facts[:-1]),
        *card.engage,
        *card.state[1:],
        *card.moments,
    ]
    if not (shown := sorted(lines, key=lambda line: line.authority not in VOICES)[:MOST]):
        return None
    quotes = " ".join(f"“{one_line(line.text, 160)}”" for line in shown)
    more = " `helm who` has more." if lines[MOST:] else ""
    text = f"Of {entity.name}{sir}, as of {day(max(line.at for line in shown))}, I have: {quotes}{more}"
    return Answer(text, "answer", hits_of(store, [line.message for line in shown]))


def hits_of(store: Reader, messages: list[str]) -> tuple[Hit, ...]:
    return tuple(
        hit_of(event, Span(0, min(len(event.payload.text), 600))) for event in store.events_named(Words, messages)
    )

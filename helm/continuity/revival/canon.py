"""The first four questions: what a project is, and what in it is settled."""

from collections.abc import Iterator

from helm.continuity.capsule.lines import Section
from helm.continuity.knowtext import IDENTITY, knowtext
from helm.continuity.revival.bindings import AMONG
from helm.continuity.revival.dossier import SHOWN, Dossier, Sentence
from helm.memory.decisions.rulings import Decision, decisions_where
from helm.memory.words import Words
from helm.projects.lineage import edges, naming_history
from helm.prose import counted, day
from helm.store.events import SHORT_ID

DECISIONS = 10
DOUBTFUL = 2
MATTER = 100  # characters of the question that a decision settles
SURE = 0.9  # the least confidence of a proposal that is worth showing
SHORTEST = 25  # characters of one that can be understood alone

# A message that the operator has answered with a ruling is no longer merely proposed.
_PROPOSALS = f"""
    SELECT events.id, s.authority, speaker, kind, text FROM events CROSS JOIN statements AS s ON s.message = events.seq
    WHERE events.{AMONG} AND events.type = 'message' AND kind IN ('proposal', 'assumption') AND confidence >= {SURE}
        AND length(text) >= {SHORTEST} AND text NOT LIKE '%:'
        AND NOT EXISTS (SELECT 1 FROM superseded WHERE statement = s.id)
        AND NOT EXISTS (SELECT 1 FROM decision_rows WHERE decision_rows.id = s.id)
        AND events.id NOT IN (
            SELECT body ->> 'proposal' FROM decisions JOIN payloads USING (seq) WHERE {AMONG} AND body ->> 'proposal' NOT NULL
        )
    ORDER BY said DESC, message DESC, start LIMIT {SHOWN}"""
_OPENING = f"""WHERE seq = (SELECT seq FROM events WHERE {AMONG} AND type = 'message' AND authority = 'operator'
                            ORDER BY unixepoch(said_at), seq LIMIT 1)"""
_RESEARCH = f"""SELECT id, body ->> 'text' FROM results JOIN payloads USING (seq)
                WHERE {AMONG} AND confidence = ?2 ORDER BY seq DESC LIMIT {SHOWN}"""


def purpose(facts: Dossier) -> Iterator[Sentence]:
    for entry in [entry for entry in knowtext(facts.store, facts.project)[IDENTITY] if entry.text.strip()][:SHOWN]:
        yield Sentence(
            f"{'You' if entry.by_operator else 'Research'} wrote: {facts.quoted(entry.text)}", (entry.event,)
        )
    objectives = facts.lines(Section.OBJECTIVE, "Objective:")
    yield from objectives
    for event in [] if objectives else facts.store.events(Words, _OPENING, facts.scope):
        text = f"No objective is on record. On {day(event.said_at)} you began with: {facts.quoted(event.payload.text)}"
        yield Sentence(text, (event.id,))


def identity(facts: Dossier) -> Iterator[Sentence]:
    yield Sentence(f"It is {facts.name}, and its id, {facts.project[:SHORT_ID]}, never changes.")
    verbs = {"named": "It was first named", "renamed": "It was renamed", "alias": "It gained the alias"}
    for naming in naming_history(facts.store, facts.project):
        yield Sentence(f"{verbs[naming.kind]} {naming.name} on {day(naming.at)}.", (naming.event,))
    for edge in edges(facts.store, facts.project):
        if edge.source != edge.target:
            yield Sentence(f"Since {day(edge.at)}: {edge.text}.", (edge.event,))


def accepted(facts: Dossier) -> Iterator[Sentence]:
    for decision in _decisions(facts, "in_force", DECISIONS):
        verb = "chose an assistant's proposal" if decision.proposal else "decided"
        text = f"On {day(decision.at)} you {verb}: {_ruling(facts, decision)}"
        if decision.reason and decision.reason not in decision.text:
            text += f" The reason: {facts.quoted(decision.reason)}"
        yield Sentence(text, (decision.message,))
    count = facts.store.value(f"SELECT count(*) FROM decisions WHERE {AMONG} AND status = 'in_force'", facts.scope)
    if count > DECISIONS:
        yield Sentence(f"{facts.command('decisions --project')} also has {counted(count - DECISIONS, 'other')}.")
    for result in reversed(facts.accepted[:SHOWN]):
        yield Sentence(f"On {day(result.at)} you accepted {result}", (result.event,))


def proposed(facts: Dossier) -> Iterator[Sentence]:
    for decision in _decisions(facts, "review", DOUBTFUL):
        yield Sentence(f"Perhaps a decision, awaiting `helm review`: {_ruling(facts, decision)}", (decision.message,))
    for event, authority, speaker, kind, text in reversed(facts.store.rows(_PROPOSALS, facts.scope)):
        who = {"operator": "You", "assistant": "An assistant"}.get(authority, speaker or "Someone")
        yield Sentence(f"{who} {'suggested' if kind == 'proposal' else 'assumed'}: {facts.quoted(text)}", (event,))
    yield from [
        Sentence(f"A return ({each.origin}) proposes: {facts.quoted(text)}", (each.id,))
        for each in facts.waiting
        for text in each.proposals
    ][-SHOWN:]
    yield from research(facts, "provisional", "Research holds provisionally:")


def research(facts: Dossier, confidence: str, opening: str) -> Iterator[Sentence]:
    for event, text in reversed(facts.store.rows(_RESEARCH, facts.scope, confidence)):
        yield Sentence(f"{opening} {facts.quoted(text)}", (event,))


def _decisions(facts: Dossier, status: str, most: int) -> list[Decision]:
    """The latest, but those made by command or with a reason come before passing instructions."""
    latest = f"""SELECT id FROM decisions JOIN payloads USING (seq) WHERE {AMONG} AND status = ?2
                 ORDER BY body ->> 'reason' NOT NULL OR (SELECT reading IS NULL FROM decision_rows WHERE seq = decisions.seq) DESC,
                     said DESC, seq DESC LIMIT {most}"""
    return decisions_where(facts.store, f"id IN ({latest})", facts.scope, status, scope=facts.project)


def _ruling(facts: Dossier, decision: Decision) -> str:
    return facts.quoted(decision.text) + (f" (on {facts.quoted(decision.matter, MATTER)})" if decision.matter else "")

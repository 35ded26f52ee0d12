"""The stretches of the record that could be quoted in answer to a question."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helm.memory.decisions.rulings import Decision, decisions_where
from helm.memory.recall.hits import Hit
from helm.memory.recall.standing import Standing
from helm.memory.sentences import Span, is_question, sentences
from helm.memory.words import Words
from helm.store.ledger import Reader, listed

LONGEST_QUOTE = 300  # characters
LONGEST_CODE = 400
REACH = 800  # how far beyond the passage that matched a quote may lie
LEAD = 120


class Quote(NamedTuple):
    hit: Hit
    text: str
    setting: str  # the message around it, which may name what the quote only calls "it"
    lead: str  # that message's opening, when the quote is from further on
    ruling: Decision | None = None  # made by pointing at a proposal, so not in the message's own words


def standings_in(hit: Hit, text: str) -> list[Standing]:
    return [standing for standing in hit.statements if standing.text in text or text in standing.text]


def quotes_from(store: Reader, hits: Sequence[Hit]) -> list[Quote]:
    messages = {event.id: event.payload.text for event in store.events_named(Words, (hit.id for hit in hits))}
    decided = listed(standing.id for hit in hits for standing in hit.statements if standing.kind == "decision")
    rulings = [
        made for made in decisions_where(store, "id IN (SELECT value FROM json_each(?))", decided) if made.proposal
    ]
    quotes = []
    for hit in (hit for hit in hits if hit.id in messages and not _overturned(hit, hits)):
        quotes += [_ruled(hit, made) for made in rulings if made.message == hit.id]
        quotes += _said(hit, messages[hit.id])
    return quotes


def grounds_of(made: Decision, hit: Hit) -> str | None:
    """A short reply is given whole, since the reason for one option is often a fault of another."""
    return hit.text if made.proposal and made.text not in hit.text and 30 < len(hit.text) <= 200 else made.reason


def _overturned(hit: Hit, hits: Sequence[Hit]) -> bool:
    """A retracted result gives way to those of the run that retracted it."""
    standing = {other.research.order for other in hits if other.research and not other.research.grounds}
    return bool(hit.research and hit.research.grounds and hit.research.order in standing)


def _ruled(hit: Hit, made: Decision) -> Quote:
    declined = made.text.removeprefix("Declined: ")
    parts = [f"Decided against this: {declined}" if declined != made.text else f"Decided: {made.text}"]
    parts += [f"Reason: {reason}"] if (reason := grounds_of(made, hit)) else []
    parts += [f"Rejected: {'; '.join(made.rejected)}"] if made.rejected and declined == made.text else []
    text = " ".join(f"{part.rstrip('.')}." for part in parts)
    return Quote(hit, text, f"{made.matter or ''} {text}", made.matter or "", made)


def _said(hit: Hit, message: str) -> Iterator[Quote]:
    """Runs of whole sentences within a paragraph, none of them a question. A colon keeps what it introduces."""
    near = [s for s in sentences(message[: hit.span.stop + 2 * REACH]) if s.start - hit.span.start > -REACH]
    near = [sentence for sentence in near if sentence.start < hit.span.stop + REACH]
    runs, broken = list[Span](), True
    for sentence in near:
        if is_question(sentence.of(message)):
            broken = True
        elif not broken and _belongs(message, runs[-1], sentence):
            runs[-1] = Span(runs[-1].start, sentence.stop)
        else:
            runs.append(sentence)
            broken = False
    for run in runs:
        setting = Span(near[0].start, near[-1].stop).of(message)
        yield Quote(hit, run.of(message), setting, lead=message[: min(run.start, LEAD)].strip())


def _belongs(message: str, run: Span, sentence: Span) -> bool:
    length = sentence.stop - run.start
    if run.of(message).rstrip("*").endswith(":") or sentence.of(message).startswith("```"):
        return length <= LONGEST_QUOTE + LONGEST_CODE
    return length <= LONGEST_QUOTE and message.count("\n", run.stop, sentence.start) < 2

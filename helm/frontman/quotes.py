"""The stretches of the record that could be quoted in answer to a question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from helm.memory.recall.hits import Hit
from helm.memory.recall.standing import Standing
from helm.memory.sentences import Span, is_question, sentences

LONGEST_QUOTE = 280  # characters
LONGEST_CODE = 400
REACH = 800  # how far beyond the passage that matched a quote may lie

# What a question asks for, and what any answer to it must then contain.
_SHAPES = [
    (
        r"\b(?:how (?:much|many|old|big)|number|price|cost|rate|port|version)\b",
        r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred|dozen|free|no)\b",
    ),
    (
        r"^when\b|\b(?:what|which) (?:time|day|date|year|month)\b",
        r"\d|days?\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|week|month|year|morning|night|noon|to[mn])",
    ),
    (r"\b(?:what|which)(?:['’]?s| is| was)?(?: \w+){0,2} command\b", r"```|`[\w./-]+ [^`\n]+`| --?[a-z]"),
]
SHAPES = [(re.compile(asks, re.IGNORECASE), re.compile(has, re.IGNORECASE)) for asks, has in _SHAPES]


class Quote(NamedTuple):
    hit: Hit
    text: str
    setting: str  # the message around it, which may name what the quote only calls "it"
    lead: str  # that message's opening, when the quote is from further on
    ruling: bool = False

    @property
    def outdated(self) -> Standing | None:
        return next(
            (s for s in self.hit.statements if s.outdated and (s.text in self.text or self.text in s.text)), None
        )


def quotes_in(hit: Hit, message: str) -> Iterator[Quote]:
    """Runs of whole sentences within a paragraph, none of them a question. A colon keeps what it introduces."""
    near = [s for s in sentences(message[: hit.span.stop + 2 * REACH]) if s.start - hit.span.start > -REACH]
    near = [sentence for sentence in near if sentence.start < hit.span.stop + REACH]
    outdated = {standing.text for standing in hit.statements if standing.outdated}
    setting, runs, broken = Span(near[0].start, near[-1].stop).of(message), list[Span](), True
    for sentence in near:
        if is_question(sentence.of(message)):
            broken = True
        elif sentence.of(message) in outdated:  # stands alone, so that what still holds can be quoted without it
            runs.append(sentence)
            broken = True
        elif not broken and _belongs(message, runs[-1], sentence):
            runs[-1] = Span(runs[-1].start, sentence.stop)
        else:
            runs.append(sentence)
            broken = False
    for run in runs:
        yield Quote(hit, run.of(message), setting, lead=message[: min(run.start, 120)])
    for standing in hit.statements:  # a decision that was made by pointing at a proposal is not in the message's words
        if standing.status in ("in_force", "superseded", "revoked") and standing.text not in message:
            yield Quote(
                hit,
                standing.text,
                f"decided {standing.matter or ''} {standing.text}",
                standing.matter or "",
                ruling=True,
            )


def has_the_shape(question: str, text: str) -> bool:
    return all(has.search(text) for asks, has in SHAPES if asks.search(question))


def without_shape(question: str, text: str) -> str:
    """A sum answers "what price", though it holds no such word."""
    for asks, has in SHAPES:
        question = asks.sub(" ", question) if has.search(text) else question
    return question


def _belongs(message: str, run: Span, sentence: Span) -> bool:
    length = sentence.stop - run.start
    if run.of(message).rstrip("*").endswith(":") or sentence.of(message).startswith("```"):
        return length <= LONGEST_QUOTE + LONGEST_CODE
    return length <= LONGEST_QUOTE and message.count("\n", run.stop, sentence.start) < 2

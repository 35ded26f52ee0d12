"""Which sentences of a message are statements, and of what kind: a small classifier, and a few exact rules."""

import re
from collections.abc import Sequence
from pathlib import Path

from helm.memory.sentences import Span, is_question, sentences
from helm.memory.statements.heard import Heard, Sentence
from helm.memory.statements.readings import Kind, statement_id
from helm.memory.words import Words
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder
from helm.store.events import Authority, Event

MOST_SENTENCES = 200  # of one message
LONGEST = 600  # characters; what runs on for longer is data
NOT_KINDS = ("none", "acceptance", "refusal")

# The start of a line that is not its author's prose: code, a quotation, a table, a heading, a prompt, a log.
_NOT_PROSE = re.compile(
    r"""[ \t]*(?:```|>|\||\#{1,6}[ ]|\$[ ]|[/!]\w|[{}<]|@@|[+-]{3}|at[ ]\S+[ ]\(|File[ ]"|Traceback|\[?\d{4}-\d\d-\d\d[T ]\d\d:
    |\[?\d\d:\d\d:\d\d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS)\b|(?:fatal|error|warning|panic|hint|\w+Error):)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r'“[^“”]{25,2000}”|(?<!\w)"(?=\S)[^"]{25,2000}"')
_LETTER = re.compile(r"[^\W\d_]")


class Extractor:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._classifier = Classifier(Path(__file__).with_name("kinds.npz"))

    def chances(self, texts: Sequence[str]) -> list[dict[str, float]]:
        return self._classifier.chances(texts, self._embedder.embed(texts))

    def hear(self, messages: Sequence[Event[Words]]) -> list[Heard]:
        spans = [prose_of(message.payload.text) for message in messages]
        texts = [span.of(message.payload.text) for message, own in zip(messages, spans, strict=True) for span in own]
        vectors = self._embedder.embed(texts)
        judged = zip(texts, self._classifier.chances(texts, vectors), vectors, strict=True)
        return [
            Heard(message, [
                Sentence(statement_id(message.id, *span), span, text, *kind_of(text, chances, message), chances, vector)
                for span, (text, chances, vector) in zip(own, judged, strict=False)
            ])
            for message, own in zip(messages, spans, strict=True)
        ]  # fmt: skip


def prose_of(text: str) -> list[Span]:
    """The sentences that are their author's own prose."""
    quotations = [Span(*quoted.span()) for quoted in _QUOTED.finditer(text)]
    kept, line, pasted, scanned = [], -1, False, 0
    for span in sentences(text):
        if (start := text.rfind("\n", scanned, span.start) + 1) or line < 0:
            line, pasted = start, bool(_NOT_PROSE.match(text, start))
        scanned, size = span.start, span.stop - span.start
        while quotations and quotations[0].stop <= span.start:
            quotations.pop(0)
        quoted = (
            bool(quotations) and min(span.stop, quotations[0].stop) - max(span.start, quotations[0].start) > 0.7 * size
        )
        if (
            not (pasted or quoted)
            and size <= LONGEST
            and (size < 4 or len(_LETTER.findall(span.of(text))) >= 0.4 * size)
        ):
            kept.append(span)
            if len(kept) == MOST_SENTENCES:
                break
    return kept


def kind_of(text: str, chances: dict[str, float], message: Event[Words]) -> tuple[Kind | None, float]:
    """The chance that it is a statement at all is shared among twelve kinds, so that is judged first."""
    via = message.payload.source.via
    if via == "decide" and message.payload.text.startswith(text):
        return Kind.DECISION, 1
    if sum(chances[label] for label in NOT_KINDS) >= 0.5 and via != "remember":
        return None, 0
    kind = max(Kind, key=lambda kind: chances[kind])
    if is_question(text) and kind is not Kind.OPEN_QUESTION:  # "Shall we use X?" offers something; it settles nothing
        return (Kind.PROPOSAL, chances[kind]) if kind in (Kind.PROPOSAL, Kind.DECISION) else (None, 0)
    if kind is Kind.DECISION and message.authority is Authority.ASSISTANT:  # its "we decided" is only a claim
        return Kind.PROPOSAL, chances[kind]
    return kind, chances[kind]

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

KINDS = Path(__file__).with_name("kinds.npz")
MOST_SENTENCES = 200  # of one message
LONGEST = 600  # characters; what runs on for longer is data
NOT_KINDS = ("none", "acceptance", "refusal")

# How a line starts when it is not its author's prose: code, a quotation, a table, a heading, a command.
_NOT_PROSE = re.compile(r"[ \t]*(?:```|>|\||#{1,6} |[/!]\w|[{}<]|---)")
# How a terminal's or a log's line starts. What was pasted runs on from there to the next blank line.
_PASTED = re.compile(
    r"""[ \t]*(?:[$%➜❯λ][ ]|\w+@[\w.-]+[: ]\S*[$%\#]|PS[ ]\w:|@@|\+{3}|\+[ ]+\d+[ ]|\+\d{2,5}[ ]+[-\#*][ ]|={3,}[ ]\w|diff[ ]--
    |Traceback|at[ ]\S+[ ]\(|File[ ]"
    |[\w./-]{1,200}\.\w{1,5}:\d+:|\[?\d{4}-\d\d-\d\d[T ]\d\d:|\[?\d\d:\d\d:\d\d
    |\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS)\b|(?:fatal|error|warning|panic|hint|\w{1,40}Error):)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r'“[^“”]{25,2000}”|(?<!\w)"(?=\S)[^"]{25,2000}"')
# Words that make a ruling by being said, unless they are supposed or asked.
_DECLARES = re.compile(
    r"\b(?:I|we)(?:['’]?ve| have)?(?: \w+ly| just| now)? (?:decided|settled on|made up (?:my|our) minds?)\b(?! (?:nothing|yet))"
    r"|^\W*(?:final |my |new |standing |house )?(?:decision|decided|ruling|rule|policy):|\bfrom now on\b",
    re.IGNORECASE,
)
# What someone else thinks is no ruling, unless the speaker goes on to make it theirs.
_REPORTS = re.compile(
    r"(?:(?!(?:I|we|you)\b)[\w'’.-]+ ){1,4}(?:says|said|thinks|reckons|suggest(?:s|ed)|recommend(?:s|ed)|insists|feels|wants us)\b",
    re.IGNORECASE,
)
_OWNS = re.compile(r"\b(?:so|and|but) (?:I|we|let['’]?s)\b", re.IGNORECASE)
_AMENDS = re.compile(
    r"(?:sorry|oops|wait|correction|scratch that|make that|I meant)\b.{0,30}(?:\d|day\b)", re.IGNORECASE
)
_SUPPOSES = re.compile(r"\b(?:if|suppose|imagine|whether|once|until|when|wish|thought|think)\b", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")


class Extractor:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._classifier = Classifier(KINDS, embedder)

    def hear(self, messages: Sequence[Event[Words]]) -> list[Heard]:
        spans = [prose_of(message.payload.text) for message in messages]
        texts = [span.of(message.payload.text) for message, own in zip(messages, spans, strict=True) for span in own]
        vectors, forms = self._embedder.embed_with_form(texts)
        guesses = self._classifier.chances_given(texts, vectors, forms)
        judged = zip(texts, map(_as_declared, texts, guesses), vectors, strict=True)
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
    kept: list[Span] = []
    pasted, aside, scanned = False, False, 0
    for span in sentences(text):
        if (start := text.rfind("\n", scanned, span.start) + 1) or not scanned:
            pasted = (pasted and text.count("\n", scanned, span.start) < 2) or bool(_PASTED.match(text, start))
            aside = pasted or bool(_NOT_PROSE.match(text, start))
        scanned, size = span.stop, span.stop - span.start
        while quotations and quotations[0].stop <= span.start:
            quotations.pop(0)
        quoted = (
            bool(quotations) and min(span.stop, quotations[0].stop) - max(span.start, quotations[0].start) > 0.7 * size
        )
        if (
            not (aside or quoted)
            and size <= LONGEST
            and (size < 4 or len(_LETTER.findall(span.of(text))) >= 0.4 * size)
        ):
            kept.append(span)
            if len(kept) == MOST_SENTENCES:
                break
    return kept


def _as_declared(text: str, chances: dict[str, float]) -> dict[str, float]:
    if _REPORTS.match(text) and not _OWNS.search(text):
        ruling = chances["decision"] + chances["constraint"]
        return chances | {"decision": 0, "constraint": 0, "fact": chances["fact"] + ruling}
    declared = _DECLARES.search(text)
    if not declared or is_question(text) or _SUPPOSES.search(text, 0, declared.start()):
        return chances
    kind = "constraint" if chances["constraint"] > chances["decision"] else "decision"
    return {label: 0.1 * chance + 0.9 * (label == kind) for label, chance in chances.items()}


def kind_of(text: str, chances: dict[str, float], message: Event[Words]) -> tuple[Kind | None, float]:
    """The chance that it is a statement at all is shared among twelve kinds, so that is judged first."""
    via = message.payload.source.via
    if via == "decide" and message.payload.text.startswith(text):
        return Kind.DECISION, 1
    if _AMENDS.match(text) and not is_question(text) and message.authority is not Authority.ASSISTANT:
        return max(Kind.FACT, Kind.DECISION, key=chances.__getitem__), 0.9
    if sum(chances[label] for label in NOT_KINDS) >= 0.5 and via != "remember":
        return None, 0
    kind = max(Kind, key=lambda kind: chances[kind])
    if is_question(text) and kind is not Kind.OPEN_QUESTION:  # "Shall we use X?" offers something; it settles nothing
        return (Kind.PROPOSAL, chances[kind]) if kind in (Kind.PROPOSAL, Kind.DECISION) else (None, 0)
    if kind is Kind.DECISION and message.authority is Authority.ASSISTANT:  # its "we decided" is only a claim
        return Kind.PROPOSAL, chances[kind]
    return kind, chances[kind]

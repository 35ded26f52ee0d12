"""Finding the operator's rulings: those that they state, and those that they make by answering a proposal."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from helm.memory.decisions.acts import BY_COMMAND
from helm.memory.decisions.offers import Choice, Table, agreed_to, named_in, pointed_at, table_of
from helm.memory.decisions.reasons import reason_in, rejected_in
from helm.memory.decisions.replacing import replace_earlier
from helm.memory.decisions.rulings import Decided
from helm.memory.sentences import is_question
from helm.memory.statements.extractor import prose_of
from helm.memory.statements.heard import Banking, Conclusion, Heard, Sentence
from helm.memory.terms import stems_of
from helm.memory.words import Message
from helm.prose import one_line
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder
from helm.store.events import Authority, Event
from helm.store.ledger import Reader

# The chance that a sentence must have to count as a ruling. Asked to choose, people choose; unprompted, they mostly
# report. What falls short of this but reaches DOUBTFUL is held for review.
UNPROMPTED, SURE, DOUBTFUL = 0.7, 0.4, 0.25
CLOSING = 8  # sentences at the end of an assistant's message, among which its offer is looked for
REACH = 30  # messages back to a list that the operator is working through
SHORT_REPLY = 14  # words

_ADDS = re.compile(r"(?:and|also|but|plus|oh)\b", re.IGNORECASE)
_OWN_VIEW = re.compile(r"(?:I|we|it|that|they)\b", re.IGNORECASE)
_WILL = re.compile(
    r"\b(?:I|we|let|no|not|never|always|only|must|should|rule|deci\w+|instead|from now|going|use|keep|drop|stick|stays?)\b|n['’]?t\b",
    re.IGNORECASE,
)
# "Then the build crashed" tells what happened. "The fee is capped" may lay something down.
_RECOUNTS = re.compile(
    r"(?:(?:and|but|then|so|well),? )*(?:it|this|that|(?:the|my|our)(?: (?!is\b|are\b|be\b|gets?\b)\w+){1,3})"
    r"(?: just)? \w{2,}[^e]ed\b(?! \w+ (?:is|it|please)\b)",
    re.IGNORECASE,
)
_YES = re.compile(r"(?:yes|yeah|yep|sure)\b(?!,? no\b)", re.IGNORECASE)
_NUMBERED = re.compile(r"\d[.)] (?:\S+ ){3}")
_PARAGRAPH = re.compile(r"\n\s*\n")
_NO = re.compile(r"(?:no+|nope|nah)[,.!] (?!(?:idea|problem|worries|rush|wait)\b)", re.IGNORECASE)


class _Made(NamedTuple):
    decided: Decided
    sentence: Sentence
    also_from: tuple[str, ...] = ()


class DecisionNoticer:
    def __init__(self, store: Reader, embedder: Embedder) -> None:
        self._store = store
        self._offers = Classifier(Path(__file__).with_name("offers.npz"), embedder)

    def notice(self, heard: Heard) -> Conclusion | None:
        message = heard.message
        if message.authority is not Authority.OPERATOR or not heard.sentences:
            return None
        made = []
        if message.payload.source != BY_COMMAND:
            earlier = self._before(message.conversation, message.seq)
            table = self._table(earlier[0]) if earlier and _proposes(earlier[0]) else None
            made = self._copied(heard) or (_answering(heard, earlier, table) if table else [])
            choosing = table and not made and not table.errand and (table.options or table.suggestions)
            sure = DOUBTFUL if choosing else SURE if any(map(_proposes, earlier)) else UNPROMPTED
            made += _stated(heard, UNPROMPTED if _is_document(message.payload.text) else sure, made)
            if not made:
                return None

        def conclude(banking: Banking) -> None:
            for ruling in made:
                if not banking.tx.any_erased(ruling.also_from):
                    banking.conclude(ruling.decided, *ruling.also_from)
            replace_earlier(banking, heard)

        return conclude

    def _before(self, conversation: str | None, seq: int, most: int = 6) -> list[Event[Message]]:
        clause = "WHERE conversation = ? AND seq < ? AND type = 'message' ORDER BY seq DESC LIMIT ?"
        return self._store.events(Message, clause, conversation, seq, most) if conversation else []

    def _copied(self, heard: Heard) -> list[_Made]:
        """A numbered line, copied back with nothing added, picks it from whichever earlier list it was in."""
        message, reply = heard.message, heard.sentences[0]
        if not _NUMBERED.match(reply.text) or "\n" in message.payload.text.strip() or is_question(reply.text):
            return []
        own = stems_of(reply.text)
        for earlier in filter(_proposes, self._before(message.conversation, message.seq, REACH)):
            if any(own <= stems_of(line) for line in earlier.payload.text.splitlines()):
                choice = Choice([reply.text[3:]], [], certain=True)
                return [_Made(_bound(heard, reply, choice, False, earlier.id, None), reply, (earlier.id,))]
        return []

    def _table(self, message: Event[Message]) -> Table:
        text = message.payload.text
        closing = [span.of(text) for span in prose_of(text)[-CLOSING:]]
        return table_of(text, closing, self._offers.chances(closing))


def _proposes(message: Event[Message]) -> bool:
    return message.authority is Authority.ASSISTANT and not message.payload.route


def _is_document(text: str) -> bool:
    """Several paragraphs answer no question, and are often someone else's: a review, a report."""
    return len(text) > 300 and len(_PARAGRAPH.findall(text.strip())) >= 2


def _answering(heard: Heard, earlier: list[Event[Message]], table: Table) -> list[_Made]:
    """Only the very next thing that the operator says can take up a proposal. Silence accepts nothing."""
    first = heard.sentences[0]
    brief = takewhile(lambda pair: len(pair[0].text.split()) <= 2, pairwise(heard.sentences))  # "Okay. Hm. The second."
    replies = [reply for reply in (first, *(following for _, following in brief)) if not is_question(reply.text)][:3]
    before_a_paste = takewhile(lambda sentence: not sentence.text.endswith(":"), heard.sentences[:3])
    opening = [sentence for sentence in before_a_paste if not is_question(sentence.text)]
    picks = [(reply, choice, False) for reply in opening if (choice := pointed_at(reply.text, table))]
    picks += [(reply, choice, False) for reply in opening if (choice := named_in(reply.text, table))]
    picks += [
        (reply, choice, _refuses(reply))
        for reply in reversed(replies)
        if (_answers(reply) or _NO.match(reply.text)) and (choice := agreed_to(reply.text, table, _refuses(reply)))
        # A "no" that goes on to rule otherwise is recorded in its own words.
        if _answers(reply) or _ruling(reply) < DOUBTFUL
    ]
    if not picks:
        return []
    reply, choice, refuses = picks[0]
    if _YES.match(reply.text):  # "Yes, but not until Friday" is no refusal, and no plain acceptance either
        choice, refuses = choice._replace(certain=choice.certain and not refuses and " but " not in reply.text), False
    # A numbered line may be a paste from another list.
    own, asked_to_pick = stems_of(reply.text), any(map(is_question, table.closing))
    if (
        _NUMBERED.match(reply.text)
        and not asked_to_pick
        and 2 * len(own & stems_of(" ".join(choice.chosen))) < len(own)
    ):
        return []
    asked = next((event for event in earlier if event.authority is Authority.OPERATOR), None)
    if asked and not (
        is_question(asked.payload.text) or stems_of(asked.payload.text) & stems_of(earlier[0].payload.text)
    ):
        asked = None  # about something else, and forgetting it must not take the decision along
    decided = _bound(heard, reply, choice, refuses, earlier[0].id, one_line(asked.payload.text, 200) if asked else None)
    return [_Made(decided, reply, (earlier[0].id, *([asked.id] if asked else [])))]


def _refuses(reply: Sentence) -> bool:
    return reply.chances["refusal"] > reply.chances["acceptance"] if _answers(reply) else True


def _bound(heard: Heard, reply: Sentence, choice: Choice, refuses: bool, proposal: str, matter: str | None) -> Decided:
    what = "; ".join(choice.chosen)
    return Decided(
        id=reply.id,
        message=heard.message.id,
        text=f"Declined: {what}" if refuses else what[:1].upper() + what[1:],
        reason=_reason(heard, reply),
        rejected=tuple(choice.chosen if refuses else choice.passed_over),
        matter=matter,
        proposal=proposal,
        doubtful=not choice.certain,
    )


def _stated(heard: Heard, sure: float, bound: Sequence[_Made]) -> Iterator[_Made]:
    absorbed: Sentence | None = None
    taken = {text for made in bound for text in (made.sentence.text.rstrip("."), made.decided.reason)}
    for sentence, following in zip(heard.sentences, [*heard.sentences[1:], None], strict=True):
        chance = _ruling(sentence)
        if chance < DOUBTFUL or sentence is absorbed or sentence.text.rstrip(".") in taken:
            continue
        decided = Decided(
            sentence.id, heard.message.id, sentence.text, _reason(heard, sentence), rejected_in(sentence.text)
        )
        if following and _only_rejects(following):
            absorbed, decided = following, replace(decided, rejected=decided.rejected + rejected_in(following.text))
        # Out of the blue, "rent is 900" may lay something down or may just report it.
        willed = _WILL.search(sentence.text)
        if not willed and _RECOUNTS.match(sentence.text):
            continue
        flat = sure == UNPROMPTED and not willed
        if not flat or chance >= sure:
            unsure = flat or chance < (sure if willed else max(sure, SURE)) or is_question(sentence.text)
            yield _Made(replace(decided, doubtful=unsure), sentence)


def _only_rejects(sentence: Sentence) -> bool:
    return bool(
        rejected_in(sentence.text) and re.search(r"\b(?:ruled|rejected|against|but|out|table)\b", sentence.text)
    )


def _reason(heard: Heard, ruling: Sentence) -> str | None:
    """A clause that says it is one or, in a short message, the remark straight after."""
    after: Sequence[Sentence] = [s for s in heard.sentences if s.span.start > ruling.span.start][:1]
    for sentence in (ruling, *after):
        if (reason := reason_in(sentence.text)) and (
            sentence is ruling or _ruling(sentence) < SURE or _only_rejects(sentence)
        ):
            return reason
    for sentence in after if len(heard.sentences) <= 4 else ():
        explains = (
            (sentence.kind is not None or _OWN_VIEW.match(sentence.text))
            and not is_question(sentence.text)
            and not _only_rejects(sentence)
        )
        if explains and not _ADDS.match(sentence.text) and (_answers(ruling) or _ruling(sentence) < SURE):
            return sentence.text.rstrip(".")
    return None


def _ruling(sentence: Sentence) -> float:
    return sentence.chances["decision"] + sentence.chances["constraint"]


def _answers(sentence: Sentence) -> bool:
    brief = len(sentence.text.split()) <= SHORT_REPLY
    return brief and max(sentence.chances["acceptance"], sentence.chances["refusal"]) >= 0.4

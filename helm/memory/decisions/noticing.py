"""Finding the operator's rulings: those that they state, and those that they make by answering a proposal."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from helm.memory.decisions.acts import BY_COMMAND
from helm.memory.decisions.offers import Choice, agreed_to, pointed_at, table_of
from helm.memory.decisions.reasons import reason_in, rejected_in
from helm.memory.decisions.replacing import replace_earlier
from helm.memory.decisions.rulings import Decided
from helm.memory.sentences import is_question
from helm.memory.statements.extractor import Extractor
from helm.memory.statements.heard import Banking, Conclusion, Heard, Sentence
from helm.memory.words import Message
from helm.prose import one_line
from helm.store.events import Authority, Event
from helm.store.ledger import Reader

SURE, DOUBTFUL = 0.5, 0.3  # chances that a sentence is a ruling; between them it is held for review
ERRAND = 0.2  # below this, a proposal is a chore such as running the tests, and agreeing to it settles nothing
SHORT_REPLY = 14  # words


class _Made(NamedTuple):
    decided: Decided
    sentence: Sentence
    also_from: tuple[str, ...] = ()


class DecisionNoticer:
    def __init__(self, store: Reader, extractor: Extractor) -> None:
        self._store = store
        self._extractor = extractor

    def notice(self, heard: Heard) -> Conclusion | None:
        message = heard.message
        if message.authority is not Authority.OPERATOR or not heard.sentences:
            return None
        made = []
        if message.payload.source != BY_COMMAND:
            bound = self._answering(heard)
            made = [
                *bound,
                *(ruling for ruling in _stated(heard) if not any(b.sentence is ruling.sentence for b in bound)),
            ]
            if not made:
                return None

        def conclude(banking: Banking) -> None:
            for ruling in made:
                if all(_still_there(banking.tx, event) for event in ruling.also_from):
                    banking.conclude(ruling.decided, *ruling.also_from)
            replace_earlier(banking, heard)

        return conclude

    def _answering(self, heard: Heard) -> list[_Made]:
        """Only the very next thing that the operator says can take up a proposal. Silence accepts nothing."""
        reply = heard.sentences[0]
        if len(heard.sentences) > 1 and len(reply.text.split()) <= 2 and _answers(heard.sentences[1]):
            reply = heard.sentences[1]  # "Okay. The second one."
        if is_question(reply.text) or len(reply.text.split()) > 2 * SHORT_REPLY:
            return []
        earlier = self._before(heard.message.conversation, heard.message.seq)
        if not earlier or earlier[0].authority is not Authority.ASSISTANT or earlier[0].payload.route:
            return []
        if not (_answers(reply) or _ruling(reply) >= DOUBTFUL or len(reply.text.split()) <= 4):
            return []
        table = table_of(self._extractor.hear(earlier[:1])[0])
        choice, refuses = pointed_at(reply.text, table), False
        if choice is None:
            choice, refuses = agreed_to(reply.text, table), reply.chances["refusal"] > reply.chances["acceptance"]
            stated = not _answers(reply)
            if choice is None or (stated and not (choice.picked and self._merely_names(reply))):
                return []
            refuses &= not stated
        if not choice.picked and not self._settles_something(choice):
            return []
        asked = next((event for event in earlier if event.authority is Authority.OPERATOR), None)
        decided = _bound(heard, reply, choice, refuses, earlier[0].id, asked and one_line(asked.payload.text, 200))
        return [_Made(decided, reply, (earlier[0].id, *([asked.id] if asked else [])))]

    def _before(self, conversation: str | None, seq: int) -> list[Event[Message]]:
        clause = "WHERE conversation = ? AND seq < ? AND type = 'message' ORDER BY seq DESC LIMIT 6"
        return self._store.events(Message, clause, conversation, seq) if conversation else []

    def _settles_something(self, choice: Choice) -> bool:
        return any(
            _weight(chances) >= ERRAND for chances in self._extractor.chances([f"let's {c}" for c in choice.chosen])
        )

    @staticmethod
    def _merely_names(reply: Sentence) -> bool:
        """As "Postgres, then" does. A longer ruling says enough in its own words."""
        negative = re.search(r"\b(?:no|not|never|drop|skip|without)\b|n['’]t\b", reply.text, re.IGNORECASE)
        return not negative and len(reply.text.split()) <= 7 and _ruling(reply) + reply.chances["acceptance"] >= SURE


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


def _stated(heard: Heard) -> Iterator[_Made]:
    absorbed: Sentence | None = None
    for sentence, following in zip(heard.sentences, [*heard.sentences[1:], None], strict=True):
        chance = _ruling(sentence)
        if chance < DOUBTFUL or sentence is absorbed:
            continue
        decided = Decided(
            sentence.id, heard.message.id, sentence.text, _reason(heard, sentence), rejected_in(sentence.text)
        )
        if following and _only_rejects(following):
            absorbed, decided = following, replace(decided, rejected=decided.rejected + rejected_in(following.text))
        yield _Made(replace(decided, doubtful=chance < SURE or is_question(sentence.text)), sentence)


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
        explains = sentence.kind is not None and not is_question(sentence.text) and not _only_rejects(sentence)
        if explains and (_answers(ruling) or _ruling(sentence) < SURE):
            return sentence.text.rstrip(".")
    return None


def _ruling(sentence: Sentence) -> float:
    return _weight(sentence.chances)


def _weight(chances: dict[str, float]) -> float:
    return chances["decision"] + chances["constraint"]


def _answers(sentence: Sentence) -> bool:
    brief = len(sentence.text.split()) <= SHORT_REPLY
    return brief and max(sentence.chances["acceptance"], sentence.chances["refusal"]) >= 0.4


def _still_there(store: Reader, event: str) -> bool:
    return bool(store.rows("SELECT 1 FROM events JOIN payloads USING (seq) WHERE id = ?", event))

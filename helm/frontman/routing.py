"""What kind of thing the operator just said. In doubt it is news or talk, and never a command."""

import re
from pathlib import Path
from typing import NamedTuple

from helm.memory.sentences import Span, is_question, sentences
from helm.memory.statements.extractor import KINDS, NOT_KINDS, prose_of
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder

QUESTIONS = ("record", "owes", "owed", "whether", "decisions", "who")  # about the operator's world
COMMANDS = ("remind", "research", "handoff", "status", "digest", "review", "forget", "undo", "mute")
NEWS = ("tell", "remember")
REPLIES = ("confirm", "cancel")
BEYOND = ("hard", "action")  # the small model, and Helm

WORTH_A_LOOK = 0.1  # the chance that talk, or a request beyond the small model, is about the record after all
SURE = 0.55  # of a command
PLAIN = 0.8  # so sure that the words around it do not matter
MOST_SENTENCES = 4  # a longer message is an account of something, though it may end in a question
WORTH_ASKING = 0.03  # the chance of a command at which a trusted engine is offered the acts

# The words that ask for a reminder. There is none without them, and they are no part of its text.
REMINDING = re.compile(
    r"""\b(?:(?:remind(?:ing)?|ping|nudge|prod|poke|prompt|alert|buzz|bug|wake|warn|notify|tell
        |nag|pester|chase|text|message|(?:shout|yell|holler)[ ]at)
        [ ](?:me|us)(?![ ]never)(?:[ ]up)?
    |(?:(?:i(?:['’]d|[ ]would)?[ ](?:like|need|want)|set(?:[ ]up)?|add|create|make|put(?:[ ]in)?|give|drop|send|new|one[ ]more)[ ])?
        (?:me[ ])?(?:an?[ ])?(?:reminder|nudge|prod|timer|alarm)(?:[ ]please)?(?:[ ]for(?=[ ]\d))?
    |give[ ](?:me|us)[ ]an?[ ](?:shout|yell|bell|buzz|kick|poke|ping|heads[- ]up)
    |(?:i\S*[ ]\w+[ ](?:to[ ])?)?be[ ]reminded|(?:don['’]?t|do[ ]not)[ ]let[ ]me[ ](?:forget|miss)|make[ ]sure[ ]i|jog[ ]my[ ]memory)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# "has Farouk signed yet" asks, with no mark to show it. "did the dishes" and "will send it" tell.
_INVERTED = re.compile(r"(?i:has|is|does|was|are|were) (?:it|the|that|[A-Z]\w+) [^,.!]+")
_DIGESTING = re.compile(r"(?:\b(?:to|and|cannot|not)|n['’]?t) digest\b|\bdigest(?:ing|ed|ion)\b", re.IGNORECASE)
# A price, or what somebody once did, is no debt unless the question says so.
_NO_DEBT = re.compile(
    r"""(?!.*\b(?:owe|owing|promis|sa(?:y|id)|tell|told|agree|commit|offer|sign|volunt|undert|still|yet|due|wait|suppos|mean|need|forg|back))
    (?:(?:what|how[ ]much)[ ]did\b|.*\b(?:charges?|costs?|come[ ]to)\b|what[ ]does[ ].*[ ]do[ ]for\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_SUM = re.compile(
    r"\d\d\s*(?:[*×÷^+]|x |times|plus|minus|divided by|multiplied by|% of)\s*\d", re.IGNORECASE
)  # the small model guesses
# Wordings that can mean only one thing.
_PLAINLY = re.compile(
    r"""(?:(?:helm|please|ok|okay|and|also|(?:can|could|would|will)[ ]you)\b[ ,]+)*
    (?:(?P<remind>(?:(?:remind|nudge|prod)[ ]me|give[ ]me[ ]a[ ](?:shout|nudge|prod))
        [ ](?:to|at[ ]\d|every|tomorrow|tonight|in[ ](?:\d+|an?)[ ](?:min|hour|day|week)\w*)\b
        |(?:move|change|push|reschedule|snooze|postpone)[ ](?:the|my|that)[ ](?:\S+[ ]){0,4}reminder\b)
    |(?P<whether>(?:did|have|had)(?:n['’]?t)?[ ](?:i|we)[ ](?:(?:ever|actually|already|finally|really|definitely)[ ])?
        (?:decided?|settled?[ ]on)\b(?![ ](?:any|some|what|wh[eio]|how))(?!.*\bor\b(?![ ]not)))
    |(?P<forget>(?:forget|erase)[ ](?:what|everything|anything|all)[ ](?:I[ ](?:\w+[ ])?(?:said|told)|you[ ]know|about)\b(?![^,;]*[,;])
        |forget[ ]that[ ](?:I|we|my|our|(?-i:[A-Z][a-z]+))[ ]\w+[ ]\w+(?![^,;]*[,;]))
    |(?P<mute>(?:cancel|delete|remove)[ ](?:the|my|that)[ ](?:\S+[ ]){0,4}reminder\b
        |(?:don['’]?t|do[ ]not|no[ ]need[ ]to)[ ]remind[ ]me[ ](?:to|about)\b))""",
    re.IGNORECASE | re.VERBOSE,
)


class Intent(NamedTuple):
    kind: str  # one of the labels above, or "general"
    look: bool  # search the record before anything else
    question: str  # the part that asks or commands
    only_asks: bool  # nothing in the message is to be banked
    may_command: bool = False  # it was not taken for a command, but could be one


class _Part(NamedTuple):
    text: str
    kind: str
    chances: dict[str, float]
    states: bool


class Router:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._classifier = Classifier(Path(__file__).with_name("routes.npz"), embedder)
        self._kinds = Classifier(KINDS, embedder)

    def intent(self, text: str) -> Intent:
        spans, own = sentences(text), prose_of(text)
        last = [span for span in spans[-MOST_SENTENCES:] if span in own]
        whole, *parts = self._read([text.strip(), *(span.of(text) for span in last if len(spans) > 1)])
        if len(spans) == 1:
            if not _speaks(text, spans, own):
                return _intent(_uncommanding(whole), whole.text, whole.states)
            doubt = sum(whole.chances[label] for label in (*COMMANDS, "remember", "action"))
            return _intent(whole, whole.text, whole.states)._replace(may_command=doubt >= WORTH_ASKING)
        parts = [_in_context(part, whole) for part in parts]
        commands = [part for part in parts if part.kind in COMMANDS]
        asking = [part for part in parts if is_question(part.text) and part.kind not in (*COMMANDS, *NEWS)]
        tells = len(parts) < len(spans) or any(part.states for part in parts)
        if len(spans) <= MOST_SENTENCES and _speaks(text, spans, own):
            if whole.kind in COMMANDS and commands and commands[0] is parts[0]:  # the rest says more of the same
                return _intent(whole, whole.text, tells and whole.kind not in ("research", "handoff", "forget"))
            if commands:
                return _intent(commands[-1], commands[-1].text, tells and commands[-1].kind != "forget")
        if asking:
            return _intent(_uncommanding(asking[-1]), " ".join(part.text for part in asking), tells)
        if parts and parts[-1].kind in QUESTIONS and not parts[-1].states:
            return _intent(parts[-1], parts[-1].text, tells)
        return _intent(_uncommanding(whole), whole.text, tells)

    def _read(self, texts: list[str]) -> list[_Part]:
        embedded = self._embedder.embed_with_form(texts)
        routes, kinds = (model.chances_given(texts, *embedded) for model in (self._classifier, self._kinds))
        return list(map(_judged, texts, routes, kinds))


def _judged(text: str, chances: dict[str, float], stated: dict[str, float]) -> _Part:
    inverted = bool(_INVERTED.fullmatch(text))
    asked, statement = inverted or is_question(text), 1 - sum(stated[label] for label in NOT_KINDS)
    chances = chances | {"tell": 0} if inverted or text.endswith("?") else chances
    chances = chances if REMINDING.search(text) else chances | {"remind": 0}
    chances = chances | {"digest": 0} if _DIGESTING.search(text) else chances
    kind = plain.lastgroup or "" if (plain := _PLAINLY.match(text)) else _likeliest(chances)
    kind = "record" if kind in ("owes", "owed") and _NO_DEBT.match(text) else kind
    kind = "hard" if kind == "general" and _SUM.search(text) else kind
    letters = [letter for letter in text if letter.isalpha()]
    if not (asked or "؟" in text) and 2 * sum(letter > "\u024f" for letter in letters) > len(letters):
        kind = "tell"  # in a script that the classifiers cannot read, so it is kept
    news = sum(chances[label] for label in NEWS)
    # Losing a statement costs more than keeping a question, so the extractor's opinion breaks a near tie.
    if not asked and kind not in (*NEWS, *COMMANDS, *REPLIES) and statement >= 0.5 and news * 3 >= chances[kind]:
        kind = "tell"
    states = kind in NEWS or (not asked and statement >= 0.5 and kind not in (*COMMANDS, *REPLIES) and news >= 0.02)
    return _Part(text, kind, chances, states)


def _likeliest(chances: dict[str, float]) -> str:
    """The kinds of question share one chance, as do the kinds of news, so each family is weighed as a whole first."""
    alone = [(label,) for label in ("general", *REPLIES, *BEYOND, *COMMANDS)]
    families = [QUESTIONS, NEWS, *(one for one in alone if one[0] == "general" or chances[one[0]] >= _needed(one[0]))]
    family = max(families, key=lambda labels: sum(chances[label] for label in labels))
    return max(family, key=chances.__getitem__)


def _needed(kind: str) -> float:
    return 0.4 if kind in ("status", "digest", "review", *BEYOND, *REPLIES) else SURE  # these change nothing


def _in_context(part: _Part, whole: _Part) -> _Part:
    """A passing remark can sound like a command, so one that is in doubt needs the whole message to agree."""
    if whole.kind in ("research", "handoff") and whole.chances[whole.kind] >= PLAIN and part.chances[whole.kind] >= 0.4:
        return part._replace(kind=whole.kind)
    if part.kind not in COMMANDS or part.kind in (whole.kind, "remind") or part.chances[part.kind] >= PLAIN:
        return part
    if _PLAINLY.match(part.text):
        return part
    if is_question(part.text):
        return part._replace(kind=whole.kind if whole.kind in QUESTIONS else "general")
    return part._replace(kind="tell", states=True)


def _speaks(text: str, spans: list[Span], own: list[Span]) -> bool:
    """Whether it is all the speaker's own words: nothing pasted, quoted or forwarded."""
    introduces = any(line.rstrip().endswith(":") for line in text.strip().splitlines()[:-1])
    return spans == own and not introduces and text.lstrip()[0] not in "\"“'‘`"


def _uncommanding(part: _Part) -> _Part:
    if part.kind not in (*COMMANDS, *REPLIES):
        return part
    return part._replace(kind="general" if is_question(part.text) else "tell")


def _intent(part: _Part, question: str, tells: bool) -> Intent:
    about_them = sum(part.chances[label] for label in QUESTIONS)
    look = part.kind in QUESTIONS or (part.kind in ("general", *BEYOND) and about_them >= WORTH_A_LOOK)
    return Intent(part.kind, look, question, not tells and part.kind not in NEWS)

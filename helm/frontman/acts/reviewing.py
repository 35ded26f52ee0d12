"""The review queue, one question a turn."""

import re

from helm.briefing import review
from helm.briefing.review import Question, Ruling
from helm.frontman.acts.records import Acted, Call, Outcome, quoted

# A ruling is the operator's signature, so it is taken only from these words.
_RULINGS: dict[Ruling | None, str] = {
    "ratify": r"y|yes|yep|yeah|ratify|accept|sign|correct|true|that'?s right",
    "reject": r"n|no|nope|reject|dismiss|wrong|false",
    "earlier": r"1|first|earlier|former|older",
    "later": r"2|second|later|latter|newer",
    "both": r"both(?: are true)?",
    None: r"skip|next|pass|not sure",
}
_EDIT = re.compile(r"edit\s*:\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_STOP = re.compile(r"(?:stop|quit|done|enough|that'?s (?:all|enough))\W*", re.IGNORECASE)


def stops(text: str) -> bool:
    return bool(_STOP.fullmatch(text.strip()))


def is_a_ruling(text: str) -> bool:
    return bool(_EDIT.match(text.strip()) or _named(text))


def begin(call: Call) -> Outcome:
    return _next(call, "", (), ())


def take_ruling(call: Call, asked: Acted) -> Outcome:
    current = asked.about[0]
    edit = _EDIT.match(call.words.strip())
    ruling = "edit" if edit else _named(call.words)[0]
    question = next((each for each in review.queue(call.store, call.request.project) if each.id == current), None)
    if ruling is None or question is None:
        return _next(call, "Skipped. " if question else "That one is already settled. ", (), asked.about)
    if ruling not in question.rulings:
        return Outcome(_choices(question), Acted("review", awaits="ruling", about=asked.about))
    done = review.rule(call.store, current, ruling, edit[1] if edit else None, call.request.project, [call.message.id])
    outcome = _next(call, f"{done.rstrip('.')}. ", (current,), asked.about)
    return outcome._replace(sources=[*outcome.sources, *_sources(question)])


def _next(call: Call, lead: str, made: tuple[str, ...], seen: tuple[str, ...]) -> Outcome:
    left = [question for question in review.queue(call.store, call.request.project) if question.id not in seen]
    if not left:
        return Outcome(f"{lead}Nothing {'more ' if seen else ''}awaits review{call.sir}.", Acted("review", made))
    question = left[0]
    shown = question.text if question.kind == "conflict" else quoted(question.text, 200)
    text = f"{lead}A {question.kind} ({len(left)} to go): {shown}. {question.why} {_choices(question)}"
    return Outcome(text, Acted("review", made, "ruling", (question.id, *seen)), _sources(question))


def _named(text: str) -> list[Ruling | None]:
    said = text.strip().replace("’", "'")
    shape = r"(?:keep )?(?:the )?(?:{})(?:,? (?:one|it|that|please))*[.!]*"
    return [ruling for ruling, words in _RULINGS.items() if re.fullmatch(shape.format(words), said, re.IGNORECASE)]


def _choices(question: Question) -> str:
    if question.kind == "conflict":
        return "Which holds: first, second or both? Or skip, or stop."
    if "edit" not in question.rulings:
        return "Say yes, no, skip or stop."
    return "Say yes, no, “edit: your wording”, skip or stop."


def _sources(question: Question) -> list[str]:
    return [question.event, *(piece.message for piece in question.evidence)]

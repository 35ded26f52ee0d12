"""Reading a clause that makes a promise, or moves one. Directions are from the speaker's side."""

import re
from typing import NamedTuple

from helm.memory.promises.matters import Direction, Matter
from helm.memory.promises.wording import ANYONE, FILLER, NAME, PERSON, action, frame, thing_owed

OWES, OWED = Direction.OWES, Direction.OWED
_WHO = rf"(?P<who>{ANYONE})"
_I = rf"(?:(?:i|we)(?:'ve|'m|'re| have| am| are)? )?{FILLER}"
_WOULD = r"(?:'d|'ll|d|ll| would| will| can| could|'m going to| was going to|'s going to|'re going to)"
_DO = r"(?P<do>\w.*)"
_THING = r"(?P<thing>.+)"

# The wording itself says that there is a promise.
_EXPLICIT = [
    (OWES, frame(rf"{_I}(?:told|promised|assured|said to|agreed with) {_WHO} (?:that )?(?:i|we){_WOULD} {_DO}")),
    (OWES, frame(rf"{_I}(?:said|promised?|swore) (?:that )?(?:i|we){_WOULD} {_DO}")),
    (OWES, frame(rf"{_I}(?:promised?|agreed|committed|offered) to {_DO}")),
    (OWES, frame(rf"{_I}promised {_WHO} to {_DO}")),
    (OWES, frame(rf"{_I}(?:promised|owe) {_WHO} {_THING}")),
    (OWES, frame(rf"{_I}(?:promised|owe) {_THING} to {_WHO}$")),
    (OWES, frame(rf"{_WHO}(?: is|'s| are) {FILLER}waiting (?:on|for) (?:me|us) (?:to {_DO}|for {_THING})")),
    (OWES, frame(rf"{_WHO}(?: needs| wants| expects| is expecting) {_THING} from (?:me|us)")),
    (
        OWED,
        frame(
            rf"{_WHO}(?: has|'s)? {FILLER}(?:said|says|promised|promises|confirmed|swore"
            rf"|told|tells|assured)(?: me| us)? (?:that )?(?:he|she|they){_WOULD} {_DO}"
        ),
    ),
    (
        OWED,
        frame(
            rf"{_WHO}(?: has|'s)? {FILLER}(?:promised|agreed|offered|committed|is supposed|was supposed|is meant)(?: me| us)? to {_DO}"
        ),
    ),
    (OWED, frame(rf"{_WHO}(?: has|'s)? {FILLER}(?:owes?|promised) (?:me|us) {_THING}")),
    (OWED, frame(rf"{_I}waiting (?:on|for) {_WHO} (?:to {_DO}|for {_THING})")),
    (OWED, frame(rf"{_I}(?:waiting (?:on|for)|expecting) (?P<thing>(?:\S+ )?\S+'s .+|.+ from .+)")),
    (OWED, frame(rf"{_I}waiting to (?P<do>hear)(?: back)? from {_WHO}\b")),
]
# Only the classifier can tell these from a plan or a forecast.
_PLAIN = [
    (OWES, frame(rf"(?:\b(?:i|we)(?:'ll| will|'m going to|'re going to| am going to|'m gonna)|^(?:ill|will)) {_DO}")),
    (
        OWES,
        frame(
            rf"(?:\b(?:i|we)(?:'ve|'m| have| am)? |^){FILLER}(?:need to|have to|got to|gotta|must|supposed to) {_DO}"
        ),
    ),
    (OWES, frame(rf"^(?:i'm|i am|we're) {FILLER}(?P<do>\w+ing .+)")),
    (OWED, frame(rf"^(?P<who>{PERSON})(?:'ll| will|(?: is|'s| are|'re) (?:going to|gonna)) {_DO}")),
    (OWED, frame(rf"^(?P<who>{PERSON})(?: is|'s| are|'re) (?P<do>\w+ing .+)")),
    (OWES, frame(rf"^(?P<who>{NAME}|he|she|my \w+) (?:needs|wants|expects) {_THING}")),
]
_MOVES = [
    frame(
        rf"(?:{ANYONE} )??(?:have |has )?(?:moved|pushed|postponed|rescheduled|bumped"
        r"|extended|delayed|make) (?P<thing>.+?)(?: back| out)?(?: to| until)?$"
    ),
    frame(
        r"(?P<thing>.+?)(?: is| has| was|'s)?(?: been)? (?:now due|due now|due|moved|pushed"
        r"|postponed|slipped|delayed|can wait|now coming)(?: back| out| now)?(?: to| until)?$"
    ),
    frame(rf"{_WHO} (?:now )?(?:said|says) (?P<thing>)(?:is (?:fine|ok|okay)|instead|now|it'll be)"),
]
_UNSURE = re.compile(
    r"^(?:if|unless|suppose|imagine|what if)\b|\b(?:maybe|might|perhaps|wish|joking|kidding)\b", re.IGNORECASE
)
_NO_DEED = re.compile(r"(?:not|never|be|probably|think|see|need|want|love|like|rather|nothing|no)\b", re.IGNORECASE)


class Pledge(NamedTuple):
    matter: Matter
    explicit: bool


def pledge_in(clause: str) -> Pledge | None:
    if _UNSURE.search(clause):
        return None
    for frames in (_EXPLICIT, _PLAIN):
        for direction, pattern in frames:
            if found := _at_a_start(pattern, clause) if frames is _EXPLICIT else pattern.search(clause):
                who, do, thing = (found.groupdict().get(name) for name in ("who", "do", "thing"))
                if _NO_DEED.match(do or thing or ""):
                    return None
                matter = action(direction, do, who) if do else thing_owed(direction, thing or "", who)
                return Pledge(matter, frames is _EXPLICIT)
    return None


def move_in(clause: str) -> Matter | None:
    """In a clause that had a date: "pushed the deck to", "make that"."""
    found = None if _UNSURE.search(clause) else next(filter(None, (move.match(clause) for move in _MOVES)), None)
    return thing_owed(None, found["thing"], found.groupdict().get("who")) if found else None


def _at_a_start(pattern: re.Pattern[str], clause: str) -> re.Match[str] | None:
    """Anywhere else, "Sam told Marta I'd" and "I never said I'd" would read as the speaker's promises."""
    starts = [0, *(mark.end() for mark in re.finditer(r", | and ", clause))]
    return next(filter(None, (pattern.match(clause, start) for start in starts[:4])), None)

"""Reading a clause that makes a promise, or moves one. Directions are from the speaker's side."""

import re
from enum import IntEnum
from typing import NamedTuple

from helm.memory.promises.matters import Direction, Matter
from helm.memory.promises.wording import ANYONE, FILLER, NAME, PERSON, action, frame, is_machine, thing_owed

OWES, OWED = Direction.OWES, Direction.OWED
_WHO = rf"(?P<who>{ANYONE})"
_I = rf"(?:(?:i|we)(?:'ve|'m|'re| have| am| are)? )?{FILLER}"
_WOULD = r"(?:'d|'ll|d|ll| would| will| can| could|(?:'m|'s|'re| am| is| are| was| were) going to)"
_IS = rf"(?: is|'s|s| are|'re| was| were)? {FILLER}"
_HAS = rf"(?: has| have| had|'s)? {FILLER}"
_TELL = r"(?:told|telling|promised|promising|assured|said to|swore to|agreed with|texted|emailed|messaged)"
_WHERE = r"(?:(?:(?:on|at|in|over|during|after|by) (?:\w+ ){1,3}?)|earlier |again )?"
_AGREED = r"(?:promised?|agreed|committed|offered|volunteered|undert(?:ook|aken)|signed up|took an action|swore)"
_FOR_ME = r"(?=.*\b(?:me|us|my|our|back)\b)"
_DO = r"(?P<do>\w.*)"
_THING = r"(?P<thing>.+)"
REPAYMENT = r"\b(?:refund|rebate|deposit|credit note|reimbursement|compensation|payout|money back)\b"
_BACK = rf"(?:(?!(?:no|not|to|of|for|if|\w+n't)\b)\S+ ){{0,4}}?{REPAYMENT}"

# The wording itself says that there is a promise, whatever the classifier makes of it.
_SWORN = [
    (OWES, frame(rf"{_I}(?:ended up )?{_TELL} {_WHO} {_WHERE}(?:to say )?(?:that )?(?:i|we){_WOULD} {_DO}")),
    (OWES, frame(rf"{_I}{_TELL} {_WHO} (?:that )?(?:he|she|they){_WOULD} (?:have|get) {_THING}")),
    (OWES, frame(rf"{_I}(?:gave|given) {_WHO} my word (?:that )?(?:i|we){_WOULD} {_DO}")),
    (
        OWES,
        frame(
            rf"{_WHO}{_HAS}asked (?:me )?(?:(?:to|if i could|if i'd) {_DO}|for {_THING}),?"
            r" and i (?:said|agreed)(?: yes| ok| sure| i would| i will|$)"
        ),
    ),
    (OWES, frame(rf"{_I}(?:said|promised?|swore) (?:that )?(?:i|we){_WOULD} {_DO}")),
    (OWES, frame(rf"{_I}{_AGREED} to {_DO}")),
    (OWES, frame(rf"{_I}(?:on the hook|down) (?:to {_DO}|for (?P<thing>the .+))")),
    (OWES, frame(rf"(?:i|we)(?:'m|'re| am| are| was) {FILLER}(?:supposed|meant|due) to {_DO}")),
    (OWES, frame(rf"{_I}promised {_WHO} to {_DO}")),
    (OWES, frame(rf"{_I}(?:promised|owe) {_WHO} {_THING}")),
    (OWES, frame(rf"{_I}(?:promised|owe) {_THING} to {_WHO}$")),
    (
        OWES,
        frame(rf"{_WHO}{_IS}(?:waiting (?:on|for)|chasing|counting on|expecting) (?:me|us) (?:to {_DO}|for {_THING})"),
    ),
    (OWES, frame(rf"{_WHO}{_IS}(?:needs|wants|expects|expecting|waiting (?:on|for)) {_THING} (?:from|off) (?:me|us)")),
    (
        OWED,
        frame(
            rf"{_WHO}{_HAS}(?:\w+ (?:to|and) )?(?:said|says?|promise[ds]?|confirm(?:ed|s)|swore|swears|reckons?|reckoned"
            rf"|told|tells?|assure[ds]?)(?: me| us)? (?:that )?(?:he|she|they)(?:{_WOULD}|(?:'s|'re| is| are)(?= \w+ing )) {_DO}"
        ),
    ),
    (OWED, frame(rf"{_WHO}{_HAS}{_AGREED}(?: me| us)? to {_DO}")),
    (OWED, frame(rf"{_WHO}{_IS}(?:supposed|meant) to {_FOR_ME}{_DO}")),
    (
        OWED,
        frame(
            rf"(?!i\b|we\b|you\b){_WHO} (?:still (?:has|have|needs?)|has yet|have yet) to {_FOR_ME}"
            r"(?P<do>(?:pay|repay|refund|return|send|give|bring) .+)"
        ),
    ),
    (OWED, frame(rf"{_WHO}{_HAS}(?:owes?|promised) (?:me|us) {_THING}")),
    (OWED, frame(rf"{_WHO}{_HAS}promised (?P<thing>(?:an?|the|some) .+)")),
    (OWED, frame(rf"{_I}owed {_THING} (?:by|from) {_WHO}\b")),
    # Money that is to come back is told in passing, often with nobody promising it.
    (
        OWED,
        frame(
            rf"(?:(?:i|we)(?:'m|'re|'ll| am| are| will)? )?{FILLER}(?:due|owed|expecting|awaiting|waiting (?:on|for)|been promised"
            rf"|(?:should|meant to|supposed to) (?:get|be getting|see)|(?:be )?getting) (?P<thing>{_BACK}.*)"
        ),
    ),
    (
        OWED,
        frame(
            rf"(?!.*\bto (?-i:[A-Z]))(?P<thing>{_BACK}(?: (?:from|for|on|of)(?: \S+){{1,4}}?)?)(?:'s| is| are)? {FILLER}"
            r"(?:on (?:its|the) way|to (?:come|follow)|coming|due back|pending"
            r"|(?:should|will) (?:come|arrive|land|follow|be (?:back|with (?:me|us)|in (?:my|our))))\b"
        ),
    ),
    (
        OWED,
        frame(
            rf"(?!i\b|we\b){_WHO}(?:'ll| will|{_IS}going to|(?: is|'s| are|'re)(?= \w+ing )) (?P<do>(?:refund|reimburs)\w* .+"
            rf"|(?:send|issu|giv|return|rais|process)\w* (?:(?:me|us) |(?=(?:an?|my|our|the) )){_BACK}.*)"
        ),
    ),
]
# As true of a build or a train as of a person.
_EXPLICIT = [
    (OWED, frame(rf"{_WHO}{_IS}(?:supposed|meant|due) to {_DO}")),
    (OWED, frame(rf"{_WHO} (?:has|have) (?:still )?yet to {_DO}")),
    (OWED, frame(rf"{_I}(?:need to chase|chasing|chased) {_WHO} (?:up )?for {_THING}")),
    (OWED, frame(rf"{_I}waiting (?:on|for) (?P<who>{ANYONE}|\w+ \w+(?= to ))(?: to {_DO}| for {_THING})")),
    (OWED, frame(rf"{_I}(?:waiting (?:on|for)|expecting|awaiting) (?P<thing>(?:\S+ )?\S+'s .+|.+ from .+)")),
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
    (OWED, frame(rf"^(?P<who>{PERSON})(?:'ll| will| is to|(?: is|'s| are|'re) going to) {_DO}")),
    (OWED, frame(rf"^{_WHO}(?:'ll| will| is to|{_IS}going to) {_FOR_ME}{_DO}")),
    (OWED, frame(rf"^(?P<who>{PERSON})(?: is|'s| are|'re) (?P<do>(?!going)\w+ing .+)")),
    (OWED, frame(rf"^{_WHO}(?: is|'s| are)? (?P<do>\w+ing (?:me|us) .+)")),
    (
        OWES,
        frame(
            rf"^(?P<who>{NAME}|he|she|my \w+) (?:needs|wants|expects) (?P<thing>(?:the|an?|my|our|his|her|their|it|them|th[eo]se|that)\b.*)"
        ),
    ),
]
_PENDING = frame(r"\b(?:no sign of|ha(?:ve|s)n't|not yet|yet to|waiting (?:on|for)|need to|must|chase|forgot)\b")
_A_THING = r"\b(?P<thing>(?:the|that|those) (?:\w+ ){0,2}?\w+) (?:that |which )?"
_RELATIVE = [
    (OWES, frame(rf"{_A_THING}i (?:promised|owe) {_WHO}\b")),
    (
        OWED,
        frame(
            rf"{_A_THING}(?P<who>{NAME}|he|she) (?:promised|owes me|(?:was (?:going|meant|supposed) to|said s?he'd) \w+)(?: me| us)?$"
        ),
    ),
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
    r"^(?:if|unless|suppose|imagine|what if)\b|\b(?:maybe|might|perhaps|think i'll|wish|joking|kidding)\b",
    re.IGNORECASE,
)
_NO_DEED = frame(
    r"(?:not|never|be(?! \w+ing\b)|probably|think|see|need|want|love|like|rather|nothing|no|disagree"
    r"|it all|it to|a (?:lot|great deal)|so much|everything|my (?:life|success|career))\b"
)
# Where a clause may begin inside another. Not after "thinks" or "says": those are someone else's words.
_START = frame(
    r", | and |\b(?:forget|remember|remembered|realised|realized|me|add|mention) that |\b(?:which|where|so) (?=i )"
)


class Wording(IntEnum):
    PLAIN = 0
    EXPLICIT = 1
    SWORN = 2


class Pledge(NamedTuple):
    matter: Matter
    wording: Wording


def pledge_in(clause: str) -> Pledge | None:
    if _UNSURE.search(clause):
        return None
    if matter := _in_passing(clause):
        return Pledge(matter, Wording.SWORN)
    for wording, frames in ((Wording.SWORN, _SWORN), (Wording.EXPLICIT, _EXPLICIT), (Wording.PLAIN, _PLAIN)):
        for direction, pattern in frames:
            if found := _at_a_start(pattern, clause) if wording else pattern.search(clause):
                who, do, thing = (found.groupdict().get(name) for name in ("who", "do", "thing"))
                if (
                    _NO_DEED.match(do or thing or "")
                    or (who and is_machine(who))
                    or (wording < Wording.SWORN and (do or "").istitle())
                ):
                    return None
                matter = action(direction, do, who) if do else thing_owed(direction, thing or "", who)
                return Pledge(matter, wording)
    return None


def _in_passing(clause: str) -> Matter | None:
    """ "Still no sign of the forms Hamid promised", but not "sent the contract I promised him"."""
    if not (pending := _PENDING.search(clause)):
        return None
    for direction, pattern in _RELATIVE:
        if found := pattern.search(clause, pending.end()):
            return thing_owed(direction, found["thing"], found["who"])
    return None


def move_in(clause: str) -> Matter | None:
    """In a clause that had a date: "pushed the deck to", "make that"."""
    found = None if _UNSURE.search(clause) else next(filter(None, (move.match(clause) for move in _MOVES)), None)
    return thing_owed(None, found["thing"], found.groupdict().get("who")) if found else None


def _at_a_start(pattern: re.Pattern[str], clause: str) -> re.Match[str] | None:
    """Anywhere else, "Sam told Marta I'd" and "I never said I'd" would read as the speaker's promises."""
    starts = [0, *(mark.end() for mark in _START.finditer(clause))]
    return next(filter(None, (pattern.match(clause, start) for start in starts[:6])), None)

"""Reading a clause that says a thing was done, or need not be. Directions are from the speaker's side."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from helm.memory.promises.matters import Direction, Matter, State, deed_of
from helm.memory.promises.wording import ANYONE, FILLER, NAME, PERSON, action, frame, people_in, thing_owed

OWES, OWED = Direction.OWES, Direction.OWED
_WHO = rf"(?P<who>{ANYONE})"
_THING = r"(?P<thing>.+?)"
_END = r"(?: any ?more| after all| now)?(?:,.*)?$"
_I = rf"{FILLER}(?:(?:i|we)(?:'ve| have)? )?{FILLER}"
_DID = (
    r"(?:\w+[^e\W]ed|sent|paid|repaid|gave|given|got|brought|lent|rang|spoke"
    r"|drew|ran|spoken|told|wrote|written|made|built|bought|did|done|read|let|took|taken|drove|taught|fed|put)\b"
)

_CANCELS = [
    (
        OWES,
        frame(
            rf"(?:{ANYONE} (?:said|says) )?{_WHO} (?:doesn'?t|does not|don'?t|won'?t|no longer) "
            rf"(?:needs?|wants?) (?:(?:me )?to (?P<do>.+?)|{_THING}){_END}"
        ),
    ),
    (
        OWES,
        frame(
            rf"{_I}(?:no need to|(?:don'?t|do not|no longer) (?:need|have) to|"
            rf"(?:won't be|not going to|no longer)(?! owe| wait| need)) (?P<do>.+?){_END}"
        ),
    ),
    (
        OWES,
        frame(
            rf"{_WHO} (?:said|says|told me) (?:not to|to not|don't|no need to|to) "
            rf"(?:bother|worry|forget)(?: (?:with|about))? ?(?P<thing>.*?){_END}"
        ),
    ),
    (OWES, frame(rf"{_I}(?:don'?t|no longer) owe {_WHO}(?: anything| {_THING})??{_END}")),
    (OWED, frame(rf"{_I}(?:don'?t|do not|no longer) need {_THING}{_END}")),
    (OWED, frame(rf"{_I}(?:no longer|not) waiting (?:on|for) (?:{_WHO} for )?{_THING}{_END}")),
    (OWED, frame(rf"{_I}told {_WHO} (?:not to|to) (?:bother|worry|forget)(?: (?:with|about))? ?(?P<thing>.*?){_END}")),
    (OWED, frame(rf"{_WHO} (?:doesn'?t|no longer) owes? me(?: anything| {_THING})??{_END}")),
    (None, frame(rf"(?:never ?mind|forget|scrap|scratch)(?: about)? (?P<thing>(?!it\b|that\b).+?){_END}")),
    (
        None,
        frame(
            rf"{_THING}(?: is| are| was| has been|'s| got) (?:cancell?ed|called off|no longer needed|not needed){_END}"
        ),
    ),
]
_NOT_YET = re.compile(
    r"n'?t\b(?<=n't)|'ll\b|'d\b|\b(?:not|never|no|nothing|nobody|havent|hasnt|didnt"
    r"|will|would|should|could|must|going to|gonna|about to|needs? to|have to|yet"
    r"|if|once|when|unless|until|whether|almost|nearly|half|partly|part of|most of"
    r"|forgot|meant|tried|wish|hope|thought|think|maybe|wrong|bounced|supposed)\b",
    re.IGNORECASE,
)
_BARE = frame(
    rf"(?:(?:that|it|this)(?:'s| is) )?{FILLER}(?:all )?(?:done|did (?:it|that)|sorted|finished|handled|taken care of)(?: it| that| now)*$"
)
_RECEIVED = frame(rf"{_I}(?:got|received|(?P<heard>heard)(?: back)?) (?!back to|in touch|it done)(?P<thing>.+)")
_ARRIVED = frame(
    rf"{_THING}(?: has| have|'s)? {FILLER}(?:(?:came|come) (?:in|through|back)|came$"
    r"|cleared$|(?:hit|(?:is |are )?(?:back )?in) (?:my|our|the) (?:account|bank)|(?:is )?back on (?:my|our|the) card"
    r"|arrived|landed|turned up|showed up|(?:is|are) (?:in|here)(?=$| from | now)|(?:has |have )?(?:now )?been received)(?P<from> from .+)?"
)
_PASSIVE = frame(
    rf"{_THING}(?: is| are| was| were|'s| has| have)? {FILLER}(?:been )?(?:all )?"
    r"(?P<verb>posted|emailed|ordered|transferred|sent|paid|done|finished|submitted"
    r"|written|drafted|bought|collected|refunded|repaid|settled|handed in|dropped off"
    r"|booked|delivered|returned|signed|filed|fixed|renewed|sorted|(?:went|gone) (?:out|off|through))(?P<to> (?:to|for) .+)?(?: now)?$"
)
_HOLDS = frame(
    rf"{_WHO}(?:'s got| has got| has| have| got| now has) (?P<thing>(?:his|her|their|the) .+?)(?: back| now)?$"
)
_CAME_THROUGH = frame(rf"{_WHO}(?: has|'s)? {FILLER}(?:came|come) (?:through|good|round|over|by) with (?P<thing>.+)")
_MINE = frame(rf"{_I}(?P<do>{_DID}.*)")
_THEIRS = frame(rf"{_WHO}(?: has| have|'s|'ve)? {FILLER}(?P<do>{_DID}.*)")
_ELSEWHERE = frame(
    rf"\w+ (?:(?!me\b|us\b|it\b|her\b|them\b)(?:{PERSON}) (?:the|a|an|his|her)\b|{NAME} back\b|.*\bto (?!me\b|us\b)(?-i:[A-Z]))"
)

# For a sentence that fits no frame, and so must name what it closes.
_CALLED_OFF = frame(
    r"\b(?:no need|no longer|(?:\w+n't|not) (?:need|want|requir|bother|worry|happening|going ahead|doing)\w*"
    r"|cancell?ed|called off|(?:is|'s|are) off$"
    r"|off (?:my plate|the hook|the table)|scrapped|shelved|fell through|never ?mind|forget (?:it|about)|let (?:me|him|her|them) off"
    r"|decided (?:against|not to)|changed (?:his|her|their) mind|pulled out|not needed|wr[io]t\w+ (?:it |that )?off|waived"
    r"|(?:him|her|them)sel(?:f|ves)|someone else|(?:went|gone|going) elsewhere)\b"
)
_KEPT = frame(
    r"\b(?:sent|posted|emailed|paid|delivered|received|returned|arrived|landed|handed|dropped (?:\w+ ){0,3}(?:off|round|in|at)"
    r"|\w+ed (?:it|them) (?:over|off|across)|inbox"
    r"|picked (?:\w+ ){0,3}up|collected|(?:went|gone) (?:off|out|to|in)|(?:came|come) (?:in|through|back)|(?:turned|showed) up"
    r"|(?:is|are|'s) (?:now )?(?:with|back|in my)|sorted|settled|thanked me for|(?:loved|liked|(?:happy|pleased|delighted) with))\b"
)
_PUT_OFF = frame(r"\b(?:until|till|yet|before|by|right now|still|if|unless|might|maybe)\b")
_A_PART = frame(r"\b(?:in|of|on) (?:the|my|his|her|their) [^,]*")  # "the charts in the deck" are not the deck
_BESIDE_THE_POINT = frame(r"\b(?:about|re|regarding|(?<!me )(?<!need )for|remind\w*|chas\w+|ask\w*|idea)\b[^,]*")


class Report(NamedTuple):
    matter: Matter
    state: State


def report_in(clause: str) -> Report | None:
    for direction, pattern in _CANCELS:
        if found := pattern.match(clause):
            who, do, thing = (found.groupdict().get(name) for name in ("who", "do", "thing"))
            if re.search(r"\b(?:until|till|yet|before|by|right now)\b", clause):  # put off, not called off
                return None
            thing = _A_PART.sub("", thing or "")
            return Report(action(direction, do, who) if do else thing_owed(direction, thing, who), State.DROPPED)
    matter = None if _NOT_YET.search(clause) else _done(clause.partition(", ")[0]) or _done(clause)
    return Report(matter, State.DONE) if matter else None


def gist_of(sentence: str, direction: Direction | None) -> Report | None:
    """`direction` is what the grammar made of a handing over in it, if anything."""
    if _PUT_OFF.search(sentence):
        return None
    people, whole = people_in(sentence), _A_PART.sub("", sentence)
    who = people[0] if len(people) == 1 and not people[0].lower().startswith("my ") else None
    if _CALLED_OFF.search(sentence) and not re.search(r"(?:not|n't|never) (?:been )?(?:cancel|called|scrap)", sentence):
        return Report(Matter(who=who, thing=whole, gist=True), State.DROPPED)
    if _KEPT.search(sentence) and not _NOT_YET.search(sentence):
        return Report(
            Matter(direction, who, deed="send", thing=_BESIDE_THE_POINT.sub("", whole), gist=True), State.DONE
        )
    return None


def _done(clause: str) -> Matter | None:
    if _BARE.match(clause):
        return Matter(OWES)
    if found := _RECEIVED.match(clause):
        given = action(OWES, f"got {found['thing']}")
        if (
            given.who
            and not found["heard"]
            and given.thing != "back"
            and not re.search(r"\bfrom |'s |^(?:his|her|their|your) (?!the\b)", found["thing"])
        ):
            return given  # "got Marta the deck"
        return _arrived(f" {found['thing']}", "contact" if found["heard"] else "send")
    if found := _CAME_THROUGH.match(clause):
        return thing_owed(OWED, found["thing"], found["who"])
    if (found := _HOLDS.match(clause)) and not clause.lower().startswith(("i ", "we ")):
        return replace(thing_owed(OWES, found["thing"], found["who"]), deed=None)
    if found := _ARRIVED.match(clause):
        return _arrived(found["thing"] + (found["from"] or ""), "send")
    if found := _MINE.match(clause):
        return action(OWES, found["do"])
    passive, theirs = _PASSIVE.match(clause), _THEIRS.match(clause)
    if passive and not (
        theirs
        and theirs["who"].istitle()
        and not passive["to"]
        and " " not in passive["thing"]
        and passive["verb"] == "paid"
    ):
        deed = "send" if " " in passive["verb"] else deed_of(passive["verb"])
        return replace(thing_owed(None, passive["thing"] + (passive["to"] or "")), deed=deed)
    if theirs and not _ELSEWHERE.match(theirs["do"]):
        return action(OWED, theirs["do"], theirs["who"])
    return None


def _arrived(thing: str, deed: str) -> Matter:
    matter = thing_owed(OWED, thing if thing.startswith(" from") else thing.strip())
    return replace(matter, deed=matter.deed or deed)

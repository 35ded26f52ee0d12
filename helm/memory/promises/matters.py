"""What a sentence says is owed or was done, and whether two sentences speak of the same matter."""

import re
from enum import StrEnum

from msgspec import Struct

from helm.memory.terms import content_words, stem


class Direction(StrEnum):
    OWES = "owes"  # the operator does
    OWED = "owed"


class State(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


class Due(Struct, frozen=True, array_like=True):
    phrase: str
    by: int | None  # Unix time, after which it is late; None if the phrase could be read two ways
    timed: bool


class Matter(Struct, frozen=True, omit_defaults=True):
    direction: Direction | None = None
    who: str | None = None  # as written
    what: str = ""
    deed: str | None = None  # a kind in DEEDS, or else the verb's stem; None fits any
    thing: str = ""
    due: Due | None = None

    @property
    def is_bare(self) -> bool:
        return not (self.who or terms(self.thing))


# Verbs that keep the same promise: whoever said they would email it may report that they sent it.
DEEDS = {
    "send": "send sent email e-mail mail post forward share give gave given get got deliver hand drop return bring brought "
    "submit ship lend lent pass upload file provide receive arrive",
    "pay": "pay paid repay repaid reimburse refund transfer wire settle venmo",
    "contact": "call ring rang rung phone speak spoke spoken talk text message ping reply respond answer tell told let "
    "contact update hear heard",
    "make": "write wrote written draft prepare make made build built",
    "review": "review read check look proofread",
    "book": "book reserve schedule arrange",
    "buy": "buy bought order pick collect",
    "fix": "fix repair mend",
    "introduce": "introduce intro connect",
    "finish": "finish complete do did done sort handle wrap",
}
_DEED_OF = {stem(verb): deed for deed, verbs in DEEDS.items() for verb in verbs.split()}
MONEY = re.compile(
    r"[$£€]|\b(?:money|cash|quid|bucks|dollars?|euros?|pounds|rent|deposit|payment|refund)\b|^\d+(?: for|$)",
    re.IGNORECASE,
)
_VAGUE = frozenset(
    """back up out off one thing stuff now finally already still first soon later asap sometime latest end time way
    new final updated revised signed copy quick know yet more anymore longer thanks earlier promised instead sure sorry
    dr mr mrs ms m""".split()  # noqa: SIM905
)
_ASIDE = re.compile(r"\b(?:for|about|on|from|with|of|to|so|because|once|when|after|before|as|at)\b|[,(]", re.IGNORECASE)


def deed_of(verb: str) -> str:
    root = stem(verb.lower())
    return _DEED_OF.get(root, root)


def terms(text: str | None) -> frozenset[str]:
    return frozenset(stem(word) for word in content_words(text or "") if word not in _VAGUE)


def cues(matter: Matter) -> set[str]:
    return {*sorted(terms(matter.who) | terms(matter.thing))[:8], f"deed:{matter.deed}", "any:"}


def fit(said: Matter, promise: Matter) -> int | None:
    """How much the two have in common, or None if anything in them differs."""
    if said.direction and said.direction != promise.direction:
        return None
    ours, theirs = terms(said.who), terms(promise.who)
    if ours and theirs and not (ours <= theirs or theirs <= ours):
        return None
    person = bool(ours and theirs) or bool(theirs & terms(said.thing)) or bool(ours & terms(promise.thing))
    thing = _same_thing(said, promise, ours | theirs)
    if thing is False or not _same_deed(said, promise, bool(thing)):
        return None
    if not (person or thing or said.is_bare):
        return None
    return 2 * bool(thing) + person + (len(terms(said.thing) & terms(promise.thing)) if thing else 0)


def _same_thing(a: Matter, b: Matter, names: frozenset[str]) -> bool | None:
    """ "The deck" is "the pitch deck for Monday", but the Q3 report is not the Q4 report. None: one of them does not say."""
    whole = [terms(matter.thing) - names for matter in (a, b)]
    if not all(whole):
        return None
    heads = [terms(_ASIDE.split(matter.thing)[0]) - names or own for matter, own in zip((a, b), whole, strict=True)]
    if heads[0] <= whole[1] or heads[1] <= whole[0]:
        asides = [own - heads[0] - heads[1] for own in whole]
        return not all(asides) or bool(asides[0] & asides[1])
    sums = [{term for term in own if term.isdigit()} for own in whole]
    return None if MONEY.search(a.thing) and MONEY.search(b.thing) and not all(sums) else False


def _same_deed(said: Matter, promise: Matter, same_thing: bool) -> bool:
    deeds = {said.deed, promise.deed}
    if None in deeds or len(deeds) == 1:
        return True
    if said.deed == "finish":  # a finished deck has not been sent
        return promise.deed != "send" or said.is_bare
    if deeds == {"send", "pay"}:
        return bool(MONEY.search(said.thing)) or (same_thing and bool(MONEY.search(promise.thing)))
    if deeds == {"send", "contact"}:
        return same_thing and said.deed == "send"
    return same_thing and (promise.deed == "finish" or (said.deed, promise.deed) in (("send", "make"), ("buy", "send")))

"""What a sentence says is owed or was done, and whether two sentences speak of the same matter."""

import re
from enum import StrEnum

from msgspec import Struct

from helm.memory.entities.lexicon import is_ordinary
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
    noun: bool = False  # `what` has no verb: "the contract"
    gist: bool = False  # `thing` is the words of a whole sentence, whose grammar was not understood

    @property
    def is_bare(self) -> bool:
        return not (self.who or terms(self.thing))


# Verbs that keep the same promise: whoever said they would email it may report that they sent it.
DEEDS = {
    "send": "send sent email e-mail mail post forward share give gave given get got deliver hand drop return bring brought "
    "submit ship lend lent pass upload file provide receive arrive circulate supply resend",
    "pay": "pay paid repay repaid reimburse refund transfer wire settle square venmo",
    "contact": "call ring rang rung phone speak spoke spoken talk text message ping reply respond answer tell told let "
    "contact update hear heard",
    "make": "write wrote written draft prepare make made build built draw drew drawn",
    "review": "review read check look proofread",
    "book": "book reserve schedule arrange",
    "buy": "buy bought order pick collect",
    "fix": "fix repair mend",
    "introduce": "introduce intro connect",
    "sign": "sign countersign fill",
    "finish": "finish complete do did done sort handle wrap",
}
_DEED_OF = {stem(verb): deed for deed, verbs in DEEDS.items() for verb in verbs.split()}
_DEED_OF |= {
    stem(past): stem(verb)
    for verb, *pasts in map(str.split, ("take took taken", "run ran", "drive drove driven", "teach taught", "feed fed"))
    for past in pasts
}
_FORM = re.compile(r"\b(?:slips?|forms?|sign\w*)\b", re.IGNORECASE)
MONEY = re.compile(
    r"[$£€]|\b(?:money|cash|quid|bucks|dollars?|euros?|pounds|rent|deposit|payment|refund|rebate)\b|^\d+(?: for|$)",
    re.IGNORECASE,
)
_ALSO_KEEPS = {("send", "make"), ("buy", "send"), ("send", "buy"), ("send", "book"), ("send", "introduce")}
_VAGUE = frozenset(
    """back up out off one thing stuff now finally already still first soon later asap sometime latest end time way
    new final updated revised signed copy quick know yet more anymore longer thanks earlier promised instead sure sorry
    dr mr mrs ms m""".split()  # noqa: SIM905
)
_ASIDE = re.compile(r"\b(?:for|about|on|from|with|of|to|so|because|once|when|after|before|as|at)\b|[,(]", re.IGNORECASE)


def deed_of(verb: str) -> str:
    root = stem(verb.lower())
    return _DEED_OF.get(root, root)


def plain_form(verb: str) -> str:
    """ "Getting" is "get", and "sharing" is "share"."""
    root = verb.lower().removesuffix("ing")
    if re.search(r"([bdgmnprt])\1$", root) and root != "add":
        return root[:-1]
    forms = (root + "e", root) if re.search(r"(?<![aeiou])[aeiou][^aeiouwxy]$", root) else (root, root + "e")
    return next((form for form in forms if is_ordinary(form) and stem(form) == stem(verb.lower())), root)


def terms(text: str | None) -> frozenset[str]:
    return frozenset(stem(word) for word in content_words(text or "") if word not in _VAGUE)


def cues(matter: Matter) -> set[str]:
    return {*sorted(terms(matter.who) | terms(matter.thing))[: 16 if matter.gist else 8], f"deed:{matter.deed}", "any:"}


def fit(said: Matter, promise: Matter) -> int | None:
    """How much the two have in common, or None if anything in them differs."""
    if said.direction and said.direction != promise.direction:
        return None
    ours, theirs = terms(said.who), terms(promise.who)
    if ours and theirs and not (ours <= theirs or theirs <= ours):
        return None
    if said.gist:
        return _gist_fit(said, promise)
    person = bool(ours and theirs) or bool(theirs & terms(said.thing)) or bool(ours & terms(promise.thing))
    thing = _same_thing(said, promise, ours | theirs)
    if thing is False or not _same_deed(said, promise, bool(thing)):
        return None
    if not (person or thing or said.is_bare):
        return None
    return 2 * bool(thing) + person + (len(terms(said.thing) & terms(promise.thing)) if thing else 0)


def _gist_fit(said: Matter, promise: Matter) -> int | None:
    """It must name the thing, and the person too unless it calls the thing off or has several words of it."""
    words, person = terms(said.thing), terms(promise.who)
    head = _head(promise, person)
    shared = words & head
    if not shared or (_numbered(words - head) and _numbered(head - words)):
        return None
    if words & person:
        return len(shared) + 1
    if said.deed:
        return len(shared) if len(shared) > 1 and said.direction is None else None
    noun = content_words(_ASIDE.split(promise.thing)[0])[-1:]
    return len(shared) if shared == head or (not person and terms(" ".join(noun)) & shared) else None


def _numbered(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in words if re.search(r"\d", word))


def _head(matter: Matter, names: frozenset[str]) -> frozenset[str]:
    return terms(_ASIDE.split(matter.thing)[0]) - names or terms(matter.thing) - names


def _same_thing(a: Matter, b: Matter, names: frozenset[str]) -> bool | None:
    """ "The deck" is "the pitch deck for Monday", but the Q3 report is not the Q4 report. None: one of them does not say."""
    whole = [terms(matter.thing) - names for matter in (a, b)]
    if not all(whole):
        return None
    heads = [_head(a, names), _head(b, names)]
    if _numbered(whole[0] - whole[1]) and _numbered(whole[1] - whole[0]):
        return False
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
    if said.deed == "sign":  # a form wants only signing, but a signed contract has yet to be sent
        return same_thing and (promise.deed == "finish" or bool(_FORM.search(promise.what)))
    if (
        promise.deed not in DEEDS or promise.deed == "sign"
    ):  # whoever was to "knock up" the plan may report that they sent it
        return same_thing and said.deed in ("send", "fix", "make")
    return same_thing and (promise.deed == "finish" or (said.deed, promise.deed) in _ALSO_KEEPS)

"""Which promises a question is about: in which direction, with whom, for what and by when."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from helm.memory.dates.finding import find_times
from helm.memory.entities.lexicon import is_ordinary
from helm.memory.entities.names import names_in
from helm.memory.entities.relations import relations_in
from helm.memory.entities.spotting import entities_in
from helm.memory.promises.matters import DEEDS, Direction, terms
from helm.memory.promises.owed import Promise
from helm.memory.sentences import Span
from helm.memory.terms import content_words, folded
from helm.store.ledger import Reader

_ADVERBS = r"(?: (?:still|ever|actually|currently|already|really|even|just))*"
_ON_ME = r"(?:waiting|counting|relying|depending|chasing|blocked)(?: \w+)?? (?:on |for )?(?:me|us)\b|\bfrom (?:me|us)\b"
_MINE = re.compile(
    rf"{_ON_ME}|\b(?:i|we)(?:'ve| have|'m| am)?{_ADVERBS} (?:owe\b|owing|indebted|undert|promis|sa(?:y|id) (?:i|we)|t(?:ell|old)"
    r"|agree|commit|offer|(?:yet |left )?to do\b"
    r"|(?:supposed|meant|need|have|got|due) to (?!wait|chase|be (?:getting|receiving)(?!.* to )|receive|hear|get \w+ from)|on the hook"
    r"|sen[dt]|pa(?:y|id)|g[ai]ve|return|call|email|repl|finish|(?:get|got|gotten) (?:back|round|around) to)"
    r"|\bi have not\b|\bi haven't (?:done|sent|paid)|\b(?:promises|commitments) (?:have |did )?i\b"
    r"|\b(?:promises|commitments) to (?!me\b|us\b)|\bmy (?:\w+ )?(?:plate|promises|commitments|debts|side|end|court)\b"
)
_THEIRS = re.compile(
    r"\b(?:owes?|owed|owing|promis\w+|sen[dt]\w*|g[eo]t\w*|giv\w+|bring\w*|pa(?:y|id)\w*|due|back|deliver\w*)(?: to)? (?:me|us)\b"
    rf"|\b(?:i|we)(?:'m|'re| am| are)?{_ADVERBS} (?:owed|waiting|awaiting|expecting|chasing|(?:need|have) to chase|chase|receive|hear)"
    r"|(?<!am i )(?<!are we )\bwaiting (?:on|for) (?!me\b|us\b)|\b(?:come|came) (?:in|through|back)\b|\barrived?\b|\bmade to (?:me|us)\b"
    r"|\b(?:sa(?:y|id)|promised?) (?:that )?(?:he|she|they)\b|\bt(?:ell|old) (?:me|us) (?:he|she|they)\b"
)
_BOTH = re.compile(
    r"\b(?:each other|one another|(?:each|either|both) (?:ways?|directions?|sides?)|between|vice versa|who owes (?:what|who)"
    r"|other way|(?:square|even|quits) with|we (?:square|even|quits))"
)
_WHETHER = re.compile(
    r"(?:^|[,:;.] |\b(?:so|and|ok|hey) )(?:did|have|has)(?:n'?t)? (?!.*\b(?:any\w*|some\w+|promis\w+|owe\w*|say|said|agree\w*)\b)"
)
_DEADLINE = re.compile(r"\b(?:by|before|due|deadlines?|today|tonight|tomorrow)\b")
_LATE = re.compile(r"\b(?:overdue|late|behind|past due)\b")
# Words that ask for the list, and pick nothing out of it.
_ASKING = terms(
    """owe owed owing promise commit commitment obligation debt wait await expect chase outstanding open pending due
    overdue late behind supposed meant need said say told agreed anything something everything anyone anybody someone
    everyone people person folks others other else left list item task deliverable favour moment minute right currently
    plate side court ball hook loose remind show run rundown go going come came actually exactly today week month
    day next each either both way direction between square even hasn haven hasnt havent im ive whos helm hey ok okay
    pls ppl rn atm many much rest lot top things stand status deadline follow ups undelivered unfinished take keep work
    undertaking hold drop forget forgot yet turn money world office"""
    + " ".join(("", *DEEDS.values()))
)
# The record seldom says who belongs to a group, so a question about one gets all that is open.
_GROUP = re.compile(
    r"\b(?:(?:the|my|our) (?:\w+ )??)?(?:family|relatives|(?:grand)?(?:kids|children)|boys|girls|friends|neighbou?rs|staff|team"
    r"|colleagues|employees|customers|clients|suppliers|vendors|wholesalers|contractors|trades\w+|tenants|students|parents)\b(?!')"
)
_PICKS_OUT = re.compile(r"\b(?:the|that(?! \w+(?:s|ed|n)\b)|those|my|our|his|her|their|\w+'s) (?=(\w+))")
_PARTY = re.compile(r"\b(?:owe|does|did|has|is|from|to|on|for|with|promised?|tell|told) (?=(\w+))")


class Asked(NamedTuple):
    promises: list[Promise]  # closed ones too
    directions: frozenset[Direction]
    who: str | None  # as the question has it
    limit: str  # "overdue" or "due by then", if it asked only for such
    whether: bool  # it asks if something has been done
    particular: bool  # it names the thing


def asked_of(
    store: Reader, question: str, guess: Direction, known: Sequence[Promise], project: str | None, now: datetime
) -> Asked | None:
    """None if it picks out a person or a thing that is not on record."""
    question = question[:500].replace("’", "'")
    lower = question.lower()
    directions = _directions(lower)
    whether = bool(_WHETHER.search(lower))
    times = find_times(question, now, "future")
    people, found = _with_whom(store, question, known, project)
    rest = _without(lower, [*people, *(when.span for when in times)])
    if _GROUP.search(lower) and not whether and all(_GROUP.search(span.of(lower)) for span in people):
        rest = _GROUP.sub("_", rest)
        people, found = (people, found) if found else ([], list(known))
    wanted = terms(rest) - _ASKING
    if _names_a_stranger(question, rest, wanted - {term for promise in known for term in terms(promise.what)}):
        return None
    if not directions:
        particular = whether or people or any(wanted & terms(promise.what) for promise in found)
        directions = frozenset(Direction if particular else [guess])
    found = [promise for promise in found if promise.direction in directions]
    shared = [len(wanted & terms(promise.what)) for promise in found]
    if best := max(shared, default=0):
        found = [promise for promise, count in zip(found, shared, strict=True) if count == best]
    elif (whether and not people) or any(terms(word) & wanted for word in _PICKS_OUT.findall(rest)):
        return None
    # "What am I waiting on this week?" sets no deadline, and would hide all that has none.
    limit = ""
    if times and not whether and times[-1].end > now and _DEADLINE.search(lower):
        limit = "due by then"
        found = [promise for promise in found if promise.due and promise.due <= times[-1].end]
    elif _LATE.search(lower) and not best:
        found, limit = [promise for promise in found if promise.overdue], "overdue"
    return Asked(found, directions, people[-1].of(question) if people else None, limit, whether, bool(best))


def _directions(lower: str) -> frozenset[Direction]:
    if _BOTH.search(lower):
        return frozenset(Direction)
    lower = re.sub(
        r"\b(?:give|get|send) me (?=an? (?:\w+ )?(?:list|rundown|summary)|the (?:list|rundown)|every|all|what)",
        "",
        lower,
    )
    tests = {Direction.OWES: _MINE.search(lower), Direction.OWED: _THEIRS.search(re.sub(_ON_ME, "", lower))}
    return frozenset(direction for direction, found in tests.items() if found)


def _with_whom(
    store: Reader, question: str, known: Sequence[Promise], project: str | None
) -> tuple[list[Span], list[Promise]]:
    """Where the question names people, and the promises with them: all, if it names nobody."""
    named = entities_in(store, question, project)
    named = [one for one in named if not any(o.span.start == one.span.start and o.span.stop > one.span.stop for o in named)]  # fmt: skip
    meant = {entity.id for one in named for entity in one.candidates}
    spans = [one.span for one in named]

    @cache
    def is_meant(who: str) -> bool:
        own = entities_in(store, who, project) if meant else []
        if own and not meant.isdisjoint(entity.id for entity in own[-1].candidates):
            return True
        name = r"\s+".join(map(re.escape, content_words(who)))
        written = re.search(rf"\b{name}\b", question, re.IGNORECASE) if name else None
        if not written or (own and any(one.span.start <= written.start() < one.span.stop for one in named)):
            return False
        spans.append(Span(*written.span()))
        return True

    found = [promise for promise in known if promise.who and is_meant(promise.who)]
    # "The Henley quote" and "the deck for Marta" name someone in the thing itself.
    words = [set(content_words(folded(one.span.of(question)))) for one in named]
    found = found or [p for p in known if any(own <= set(content_words(folded(p.what))) for own in words)]
    return sorted(spans, key=lambda span: (span.stop, -span.start)), found if spans else list(known)


def _names_a_stranger(question: str, rest: str, unknown: frozenset[str]) -> bool:
    names = [name.span.of(question) for name in names_in(question) if name.plain and name.span.start]
    names += [relation.noun for relation in relations_in(rest) if relation.listed]
    names += [word for word in _PARTY.findall(rest) if not is_ordinary(word)]
    return any(terms(name) & unknown for name in names)


def _without(text: str, spans: Sequence[Span]) -> str:
    for start, stop in spans:
        text = text[:start] + "_" * (stop - start) + text[stop:]
    return text

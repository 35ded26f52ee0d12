"""Finding names in a sentence by their capitals, and judging which are worth an entity."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from helm.memory.entities.lexicon import CALENDAR, fold, is_ordinary, known_as
from helm.memory.entities.records import EntityKind, Sex
from helm.memory.entities.relations import is_animal, is_relation_word
from helm.memory.sentences import Span
from helm.memory.terms import FUNCTION_WORDS

LONGEST = 4  # words; a longer run of capitals is a title or a heading

TITLES: dict[str, Sex | None] = {
    **{"mr": "m", "sir": "m", "uncle": "m", "mrs": "f", "ms": "f", "miss": "f", "aunt": "f", "auntie": "f"},
    **dict.fromkeys(("dr", "doctor", "prof", "professor", "mx", "rev", "capt")),
}
_JOINERS = frozenset(("van", "von", "de", "der", "den", "da", "di", "del", "bin", "al", "la", "le", "&"))
_ORGANISATION = re.compile(
    r" (?:inc|ltd|llc|llp|gmbh|plc|co|corp|company|group|bank|labs?|studios?|university|college|school|academy|hospital|clinic"
    r"|dental|partners|associates|sons|systems|technologies|solutions|industries|logistics|insurance|foundation|council|club"
    r"|institute|agency|airlines|airways|motors|bakery|cafe|press|media|capital|consulting|health|energy|foods)$"
)
_PLACE = re.compile(r" (?:street|st|road|rd|avenue|ave|lane|park|lake|river|beach|square|valley|island|city|bay)$")
_NUMBERED_PART = re.compile(
    r"(?:step|option|phase|part|line|item|test|task|issue|case|day|week|page|round|level|version|point|heading) "
)
_WORD = re.compile(r"[^\W_]+(?:(?:-|['’](?!(?:s|ll|d|m|re|ve|t)\b)|(?<=\d)\.(?=\d))[^\W_]+)*|&")
_CODE = re.compile(r"`[^`]*`|\S*(?:[/\\_=<>{}@\[\]]|\w\(|\w\.[a-z]|::)\S*")
_NUMBER = re.compile(r"\d{1,4}(?:\.\d+)?[A-Za-z]?|[A-Z]\d*")
_OPENING = re.compile(r"(?:^|[:;!?.(\"“*•—–]| - |^\W*)\W*$")
_PREDICATE = re.compile(r"(?:['’]s| (?:is|was|has|had|will|can|and|from|at|[a-z]+(?:s|ed))|, (?:my|our|the|who))\b")
_HUMAN_VERB = re.compile(
    r" (?:(?:just|also|now|still|never|always|only) )?(?:said|says|told|asked|called|rang|emailed|texted|phoned|mentioned|thinks"
    r"|lives|likes|loves|hates|prefers|owes|promised|replied|drives|married|works (?:at|for|as)|is allergic|turns \d+)\b"
)
_HUMAN_OBJECT = re.compile(
    r"\b(?:met|meet|meeting|told|tell|asked|ask|emailed|texted|phoned|thanks|hey|hi|owe|promised"
    r"|(?:spoke|talked|lunch|coffee|dinner) (?:to|with)),? $",
    re.IGNORECASE,
)
_EMPLOYER = re.compile(
    r"\b(?:(?:work\w*|job|role|position|\w+(?:er|or|ist)) (?:at|for)|joined|company,?|firm,?|client,?) $"
)
_RESIDENCE = re.compile(r"\b(?:(?:live[sd]?|living|based|born|grew up) in|(?:move[sd]?|moving|flew|flying|trip) to) $")
_ADDRESSING = re.compile(r"(?:,|\b(?:hey|hi|hello|thanks|wow|yeah|congrats)) $", re.IGNORECASE)
_ABSTRACT = ("tion", "ment", "ness", "ity")
_PRODUCT = re.compile(
    r"\b(?:us(?:e|es|ed|ing)|bought|install\w*|runs? on|subscri\w+ to|drives?|upgraded to) (?:an? |the )?(?:new )?$"
)


class Name(NamedTuple):
    span: Span
    key: str
    kind: EntityKind | None = None
    sex: Sex | None = None
    plain: bool = False  # whether it is plainly a name, and so may found an entity

    @property
    def titled(self) -> bool:
        """Such as "Dr Rao". With a first name too, the title is not part of the key."""
        return " " in self.key and self.key.split()[0] in TITLES


def words_in(text: str) -> list[Span]:
    """Without those in code, paths and addresses."""
    prose = _CODE.sub(lambda code: "\0" * len(code[0]), text)
    return [Span(*word.span()) for word in _WORD.finditer(prose)]


def key_for(name: str) -> str:
    words = fold(name).split()
    if len(words) > 1 and words[0] in TITLES:
        words = (
            words[1:] if len(words) > 2 else [{"doctor": "dr", "professor": "prof"}.get(words[0], words[0]), words[1]]
        )
    return " ".join(words)


def names_in(text: str) -> Iterator[Name]:
    for run in _runs(text):
        words = [fold(word.of(text)) for word in run]
        opens = bool(_OPENING.search(text[max(0, run[0].start - 6) : run[0].start]))
        while words and _leads_in(words, opens, text[run[-1].stop :]):
            run, words, opens = run[1:], words[1:], False
        while words and (
            words[-1] in _JOINERS or (words[-1] in CALENDAR and len(words) > 1 and words[0] not in TITLES)
        ):
            run, words = run[:-1], words[:-1]
        if words and len(words) <= LONGEST:
            span = Span(run[0].start, run[-1].stop)
            before, after = text[max(0, span.start - 30) : span.start], text[span.stop :]
            kind = _kind(words, before, after)
            plain = _is_plain(span.of(text), words, kind, opens, after)
            yield Name(span, key_for(span.of(text)), kind, TITLES.get(words[0]), plain)


def is_addressed(text: str, span: Span) -> bool:
    """Whether a name is spoken to, as in "Thanks, Ana!", and so is not the "she" of what follows."""
    return (
        bool(_ADDRESSING.search(text[max(0, span.start - 12) : span.start]))
        and text[span.stop : span.stop + 1] in ",.!?"
    )


def _runs(text: str) -> Iterator[list[Span]]:
    """Capitalised words side by side, with what may stand between or after them: "Ana de Vries", "Room 101"."""
    run: list[Span] = []
    for span in words_in(text):
        word, last = span.of(text), run[-1].of(text) if run else ""
        gap = text[run[-1].stop : span.start] if run else ""
        joins = gap == " " or (gap == ". " and (last.lower() in TITLES or len(last) == 1))
        capital = word[0].isalpha() and not word[:2].islower() and word != "I"
        if joins and not last[0].isdigit() and (capital or word in _JOINERS or _is_label(word, text[span.stop :])):
            run.append(span)
        else:
            if run:
                yield run
            run = [span] if capital else []
    if run:
        yield run


def _is_label(word: str, after: str) -> bool:
    """A number that belongs to the name before it, unlike that in "gave Ana 20 dollars"."""
    counts = re.match(r"[:%,]\d|%| ?[ap]m\b| (?!(?:is|was|has|needs|costs|seats|holds|gets)\b)[a-z]+s\b", after)
    return word != "I" and bool(_NUMBER.fullmatch(word)) and not counts


def _leads_in(words: list[str], opens: bool, after: str) -> bool:
    """Whether the first word is no part of the name, as in "Yesterday Pavel" or "Ask Ana"."""
    first = words[0]
    if first in _JOINERS or first[0].isdigit():
        return True
    if len(words) == 1 or first in TITLES:
        return False
    if known_as(first) == "person" and not (first in FUNCTION_WORDS and after.endswith("?")):
        return False
    if first in FUNCTION_WORDS or first in CALENDAR or is_relation_word(first):
        return True
    if opens and len(words) == 2 and known_as(words[1]) == "person" and after.startswith("!"):  # "Woohoo Ana!"
        return True
    whole = " ".join(words)
    suffixed = len(words) == 2 and (_ORGANISATION.search(whole) or _PLACE.search(whole))
    stands = (
        suffixed or len(words[1]) == 1 or words[1][0].isdigit() or all(map(is_ordinary, words))
    ) and _PREDICATE.match(after)
    return opens and is_ordinary(first) and not stands


def _kind(words: list[str], before: str, after: str) -> EntityKind | None:
    whole, known = " ".join(words), known_as(words[0])
    if words[0] in TITLES:
        return EntityKind.PERSON
    if _ORGANISATION.search(whole) or ("&" in words and len(words) == 3):
        return EntityKind.ORGANISATION
    if _PLACE.search(whole) or (_RESIDENCE.search(before) and known in ("place", "organisation")):
        return EntityKind.PLACE
    if any(letter.isdigit() for letter in whole):
        return EntityKind.THING if is_ordinary(words[0]) else EntityKind.PRODUCT
    if _HUMAN_VERB.match(after) or (_HUMAN_OBJECT.search(before) and known in (None, "person")):
        return EntityKind.PERSON
    if (trade := re.match(r" (?:is|was) an? (\w+)(?:[.,]|$| at )", after)) and is_relation_word(trade[1]):
        return None if is_animal(trade[1]) else EntityKind.PERSON
    if _PRODUCT.search(before):
        return EntityKind.PRODUCT
    if known == "person" and not re.search(r"\b(?:the|an?|in|at) $", before):
        return EntityKind.PERSON
    if _EMPLOYER.search(before) or (known == "organisation" and not is_ordinary(words[0])):
        return EntityKind.ORGANISATION
    return EntityKind.PLACE if known == "place" and len(words) == 1 else None


def _is_heading(words: list[str], after: str) -> bool:
    """Ordinary words with capitals, "Theme Handling", unless something is said of them: "Blue Lantern is closed"."""
    return all(word == "&" or is_ordinary(word) for word in words) and not _PREDICATE.match(after)


def _is_plain(written: str, words: list[str], kind: EntityKind | None, opens: bool, after: str) -> bool:
    first = words[0]
    if len(written) < 2 or _NUMBERED_PART.match(" ".join(words)) or after.startswith(("'t", "’t")):
        return False
    if written.isupper() or re.search(
        r"[a-z]{3}[A-Z]", written
    ):  # an acronym, a shout or an identifier, unless the words around say
        return kind in (EntityKind.ORGANISATION, EntityKind.PRODUCT) and len(written) < 14
    if kind is None and (first.endswith(_ABSTRACT) or (len(words) > 1 and _is_heading(words, after))):
        return False
    if len(words) > 1:
        return first not in CALENDAR or kind is EntityKind.PERSON
    if (
        first in TITLES
        or is_relation_word(first)
        or known_as(first) == "adjective"
        or first.removesuffix("s") in CALENDAR
    ):
        return kind is EntityKind.PERSON and known_as(first) == "person"
    if is_ordinary(first):
        if opens:
            return known_as(first) == "person" and bool(_HUMAN_VERB.match(after))
        return first not in FUNCTION_WORDS and (
            kind is EntityKind.ORGANISATION or (kind is not None and known_as(first) is not None)
        )
    return not opens or kind is not None or bool(_PREDICATE.match(after) and not first.endswith(("ing", "ed", "ly")))

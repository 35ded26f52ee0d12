"""Relations: "my wife", "Pavel's sister", "the designer"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from helm.memory.entities.records import EntityKind, Sex
from helm.memory.sentences import Span
from helm.memory.terms import FUNCTION_WORDS

_FEMALE = "wife|girlfriend|fiancee|mother|stepmother|grandmother|sister|daughter|granddaughter|aunt|niece"
_MALE = "husband|boyfriend|fiance|father|stepfather|grandfather|brother|son|grandson|uncle|nephew"
_ANIMALS = "dog|cat|puppy|kitten|horse|rabbit|parrot|hamster|turtle|snake"
_KIN = f"{_FEMALE}|{_MALE}|{_ANIMALS}|cousin"
# A person has several of these, so without a name "my friend" picks out nobody.
_MANY = "friend|colleague|cousin|client|customer|teammate|classmate|student|neighbour|partner"
_ROLES = """boss|landlord|landlady|tenant|roommate|flatmate|doctor|gp|dentist|vet|therapist|physio|lawyer|solicitor|accountant
|bookkeeper|mechanic|plumber|electrician|contractor|architect|designer|nanny|babysitter|cleaner|teacher|tutor|coach|trainer
|mentor|adviser|advisor|supervisor|cofounder|ceo|cto|cfo|intern|barber|hairdresser|realtor|recruiter""".replace(
    "\n", ""
)
_SYNONYMS = {
    **dict.fromkeys(("mum", "mom", "mam"), "mother"),
    **dict.fromkeys(("grandma", "granny", "gran", "nan"), "grandmother"),
    **dict.fromkeys(("grandpa", "grandad", "granddad"), "grandfather"),
    **dict.fromkeys(("coworker", "co-worker"), "colleague"),
    **{"dad": "father", "hubby": "husband", "manager": "boss", "neighbor": "neighbour", "buddy": "friend"},
    **{"co-founder": "cofounder", "fiancée": "fiancee", "fiancé": "fiance", "veterinarian": "vet", "pup": "puppy"},
}
_NOUNS = frozenset((*f"{_KIN}|{_MANY}|{_ROLES}".split("|"), *_SYNONYMS))
_TRADE = re.compile(r"\w{3,}(?:er|or|ist|ant|ian)|lead|chef|nurse|agent")
_EMPTY = frozenset(("new", "current", "own", "dear", "lovely", "wonderful", "amazing", "good", "close", "little"))
_PAST = frozenset(("ex", "former", "old", "previous", "late", "last", "future", "first"))
_QUALIFIERS = (
    _EMPTY | _PAST | {"best", "older", "younger", "oldest", "eldest", "elder", "youngest", "big", "twin", "other"}
)
_OWNER = re.compile(r"\b(?:(?i:my|our|your|his|her|the)|[^\W\d_]+['’]s)(?= )")
_NEXT = re.compile(r" ((?:[Ee]x(?=-))|[^\W\d_]+(?:-[^\W\d_]+)*)|-([^\W\d_]+)")
_QUOTED = re.compile(r'["“][^"“”]*(?:["”]|$)')
_INDEFINITE = re.compile(
    r"\b(?:(?i:an?|the|this|some|another)(?: (?!an? |the )[a-z]+){1,2}|(?i:someone|somebody|my (?:youngest|[eo]ldest|kid|child|baby)))\b"
)
_ANYONE = frozenset(
    (
        "man",
        "woman",
        "guy",
        "lady",
        "girl",
        "boy",
        "kid",
        "child",
        "baby",
        "someone",
        "somebody",
        "oldest",
        "eldest",
        "youngest",
    )
)
_DESCRIBES = re.compile(r"(?:\b(?:is|was|as|became)|['’]s)(?: now| also)? $")
_TRADE_WORDS = re.compile(r"\b(?:business|project|product|property|package|account|office|window|task|building|site)$")


class Relation(NamedTuple):
    span: Span
    owner: str  # "my", "the", "his" and so on, or a possessive such as "pavel's"
    noun: str
    qualifier: str  # "older", "former", "piano"
    listed: bool  # otherwise it only looks like a trade: "our sommelier", but also "our server"

    @property
    def phrase(self) -> str:
        return f"{self.qualifier} {self.noun}".strip()

    @property
    def past(self) -> bool:
        """An ex-wife does not answer to "my wife", as an older sister does to "my sister"."""
        return not _PAST.isdisjoint(self.qualifier.split()) or bool(_TRADE_WORDS.search(self.qualifier))

    @property
    def picks_out(self) -> bool:
        return self.noun == "partner" or self.noun not in _MANY.split("|") or self.qualifier == "best"

    @property
    def sex(self) -> Sex | None:
        noun = self.noun.removesuffix("-in-law")
        return "f" if noun in _FEMALE.split("|") else "m" if noun in _MALE.split("|") else None

    @property
    def kind(self) -> EntityKind | None:
        if not self.listed:
            return None
        return EntityKind.ANIMAL if self.noun in _ANIMALS.split("|") else EntityKind.PERSON


def is_relation_word(word: str) -> bool:
    return word in _NOUNS


def is_animal(word: str) -> bool:
    return word in _ANIMALS.split("|")


def strangers_in(text: str) -> Iterator[Span]:
    """People with no name, whom a pronoun may mean: "a nurse", "the waiter". "Ana is a nurse" has none."""
    for found in _INDEFINITE.finditer(text):
        human = any(word in _NOUNS or word in _ANYONE or _TRADE.fullmatch(word) for word in found[0].lower().split())
        if human and not _DESCRIBES.search(text[max(0, found.start() - 12) : found.start()]):
            yield Span(*found.span())


def compatible(one: str, other: str) -> bool:
    """Whether two relations, each with only a first name, are likely one person. A sister and a dentist are not."""
    nouns = {one.split()[-1], other.split()[-1]}
    if len(nouns) == 1 or nouns in ({"dog", "puppy"}, {"cat", "kitten"}):
        return True
    if nouns <= {"partner", "wife", "husband", "girlfriend", "boyfriend", "fiance", "fiancee"}:
        return True
    return nouns.isdisjoint(_KIN.split("|")) and not nouns.isdisjoint(("friend", "colleague"))


def unquoted(text: str) -> str:
    """With quotations blanked, since their "my" and "she" are somebody else's."""
    return _QUOTED.sub(lambda quoted: " " * len(quoted[0]), text)


def relations_in(text: str) -> Iterator[Relation]:
    for owner in _OWNER.finditer(unquoted(text)):
        who = owner[0].lower().replace("’", "'")
        if who.endswith("'s") and who[:-2] in (*FUNCTION_WORDS, "let"):
            continue
        words, at, found = list[str](), owner.end(), None
        while len(words) < 3 and (following := _NEXT.match(text, at)):
            written, at = following[1] or following[2], following.end()
            word = written.lower()
            listed = word.removesuffix("-in-law") in _NOUNS
            if word in FUNCTION_WORDS or (written.istitle() and not listed):
                break
            modifiers = [before for before in words if before not in _QUALIFIERS]
            if (listed or _TRADE.fullmatch(word)) and word not in _QUALIFIERS and len(modifiers) < 2:
                qualifier = " ".join("former" if w == "ex" else w for w in words if w not in _EMPTY)
                if listed or not (found and found.listed):
                    found = Relation(Span(owner.start(), at), who, _SYNONYMS.get(word, word), qualifier, listed)
                if listed:
                    break
            words.append(word)
        if found:
            yield found

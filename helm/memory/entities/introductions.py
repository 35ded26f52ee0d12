"""Relations said together with a name: "my sister Ana", "Ana, our vet,", "Ana is my sister"."""

import re

from helm.memory.entities.lexicon import CALENDAR, known_as
from helm.memory.entities.names import Name
from helm.memory.entities.records import EntityKind
from helm.memory.entities.relations import Relation
from helm.memory.terms import FUNCTION_WORDS

_RELATION_THEN_NAME = re.compile(
    r"(?:,| \(| [-–—]|:|,? (?:who is |is |whose name is )?(?:called|named)|['’]s name is| is(?: now)?|['’]s)? ?"
)
_NAME_THEN_RELATION = re.compile(r"(?:,| \(| [-–—]|,? (?:who )?is(?: now| also)?|['’]s)? ?")
_ENDS_PHRASE = re.compile(r"$|[,.;:!)]| [-–—(]| (?:and|but|at|from|now|who|on|in|for|since|these)\b")


def introductions(text: str, names: list[Name], relations: list[Relation]) -> dict[Relation, Name]:
    pairs: dict[Relation, Name] = {}
    for relation in relations:
        for name in names:
            if name not in pairs.values() and _introduces(text, relation, name):
                pairs.setdefault(relation, name)
    return pairs


def _introduces(text: str, relation: Relation, name: Name) -> bool:
    if not name.plain and not (relation.listed and _could_be_person(name)):
        return False
    if name.span.start >= relation.span.stop:
        between, after = text[relation.span.stop : name.span.start], text[name.span.stop :]
        if not _RELATION_THEN_NAME.fullmatch(between) or (between != " " and after.startswith(("'s", "’s"))):
            return False
        if not relation.listed and name.kind is not EntityKind.PERSON:
            return False
        listing = between == ", " and re.match(r",? and (?:I|me|my|[A-Z])|, [A-Z]", after)  # "my wife, Tom and I"
        return (
            not listing
            and (between == " " or name.kind is not EntityKind.PLACE)
            and (between == " " or bool(_ENDS_PHRASE.match(after)) or between == ", ")
        )
    between, after = text[name.span.stop : relation.span.start], text[relation.span.stop :]
    if name.span.stop > relation.span.start or not _NAME_THEN_RELATION.fullmatch(between):
        return False
    if between == " ":  # "Sam the plumber", but not "I told Sam my sister was ill"
        return (
            relation.owner == "the"
            and relation.listed
            and not re.search(r"\b(?:told|tell|gave|sent) $", text[: name.span.start])
        )
    if between == ", ":  # not "Thanks Ana, my sister is fine" or "Ana, my sister and I"
        addressed = re.search(r"\b(?:thanks|hey|hi|in|at|to),? $", text[: name.span.start], re.IGNORECASE)
        closed = re.match(r"$|[.;!)]|,(?! and (?:I|me|my)\b)| (?:at|from) ", after)
        return bool(closed) and not (addressed and name.kind is EntityKind.PLACE)
    return bool(_ENDS_PHRASE.match(after))


def _could_be_person(name: Name) -> bool:
    """With a relation beside it, even an ordinary word is a name: "my dog Biscuit". "My wife is French" has none."""
    known = known_as(name.key)
    return known == "person" or not (
        known == "adjective" or name.key in FUNCTION_WORDS or name.key.removesuffix("s") in CALENDAR
    )

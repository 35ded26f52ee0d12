"""The names and relations in a text, with known names found however they are typed."""

import re
from typing import NamedTuple

from helm.memory.entities.directory import Entity, answering_to, describe, holders, known_keys, related
from helm.memory.entities.lexicon import fold, is_ordinary
from helm.memory.entities.names import LONGEST, Name, key_for, names_in, words_in
from helm.memory.entities.relations import relations_in
from helm.memory.sentences import Span
from helm.memory.terms import FUNCTION_WORDS
from helm.store.ledger import Reader

LONGEST_QUESTION = 2000  # characters
_ASKING = ("who", "what", "when", "where", "why", "how", "which")  # "Who is…" is not about Doctor Who


class Named(NamedTuple):
    span: Span
    candidates: list[Entity]  # several when it is ambiguous


def entities_in(store: Reader, text: str, project: str | None = None) -> list[Named]:
    """The known entities that the operator means by a text, in order. In "Pavel's wife" there are two."""
    text = text[:LONGEST_QUESTION]
    found: dict[Span, list[str]] = {}
    for name in with_known(store, text, list(names_in(text))):
        found[name.span] = answering_to(store, name.key, project)
        if name.titled and not found[name.span]:
            found[name.span] = holders(store, "family", name.key.split()[-1], project)
    for relation in relations_in(text):
        owners, span = [""] if relation.owner in ("my", "our", "the") else [], relation.span
        for before, entities in found.items():
            if before.stop == span.start + len(relation.owner) - 2 and relation.owner.endswith("'s"):
                owners, span = entities, Span(before.start, span.stop)
        found[span] = [entity for owner in owners for entity in related(store, owner, relation.phrase, project)]
    described = ((span, [describe(store, entity, project) for entity in found[span]]) for span in sorted(found))
    return [Named(span, known) for span, entities in described if (known := [entity for entity in entities if entity])]


def with_known(store: Reader, text: str, names: list[Name]) -> list[Name]:
    """The plain names, and every other phrase that is a known one. An ordinary word needs its capital: "Mark"."""
    words = words_in(text)
    phrases: dict[Span, str] = {}
    for n, first in enumerate(words):
        for last in words[n : n + LONGEST] if first.of(text) not in FUNCTION_WORDS else ():
            span = Span(first.start, last.stop)
            phrases[span] = key_for(span.of(text))
    known = known_keys(store, list(set(phrases.values())))
    kept = {name.span: name for name in names if name.plain}
    for span in sorted((span for span in phrases if phrases[span] in known), key=lambda span: span.start - span.stop):
        overlapped = [other for other in kept if other.start < span.stop and span.start < other.stop]
        longer = all(span.start <= other.start and other.stop <= span.stop and other != span for other in overlapped)
        if longer and _reads_as_name(text, span):
            kept = {other: name for other, name in kept.items() if other not in overlapped}
            kept[span] = Name(span, phrases[span])
    return sorted(kept.values(), key=lambda name: name.span)


def _reads_as_name(text: str, span: Span) -> bool:
    written, after = span.of(text), text[span.stop :]
    if fold(written) in _ASKING:
        return False
    if " " in written or not is_ordinary(fold(written)):
        return True
    if written.islower():
        return after.startswith(("'s", "’s")) and not re.search(r"\b(?:the|an?|my|our|this) $", text[: span.start])
    return (
        span.start > 0
        or not after
        or bool(re.match(r"['’]s| (?:is|was|has|had|will|and|said|[a-z]+(?:s|ed))\b", after))
    )

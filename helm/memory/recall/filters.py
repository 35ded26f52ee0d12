"""A query's filters as masks over the catalogue, so that they apply before the best are chosen."""

import numpy as np

from helm.errors import BadInput
from helm.memory.recall.catalogue import Catalogue, Mask
from helm.memory.recall.hits import Query
from helm.memory.recall.identifiers import phrase
from helm.memory.recall.keywords import Keywords
from helm.memory.recall.people import among
from helm.memory.recall.research import RESULT
from helm.memory.statements.readings import Kind
from helm.memory.terms import folded, searchable, words_of
from helm.memory.words import PROSE, TOOL_TRAFFIC
from helm.projects.lineage import readable
from helm.store.events import Authority
from helm.store.ledger import Reader

EVENT_TYPES = [*(payload.TYPE for payload in (*PROSE, *TOOL_TRAFFIC)), RESULT, "return"]
KINDS = [*EVENT_TYPES, *(kind.value for kind in Kind)]


def visible_to(query: Query, store: Reader, catalogue: Catalogue) -> Mask:
    """What the search may know of at all: as a hit, as a neighbour, or in a word's rarity."""
    visible = catalogue["prose"] & ~catalogue["asks"] if query.evidence_only else np.ones(len(catalogue), np.bool_)
    if query.project:
        codes = [catalogue.code("project", project) for project in readable(store, query.project)]
        visible &= np.logical_or.reduce([catalogue["project"] == code for code in codes])
    for project in query.hidden:
        visible &= catalogue["project"] != catalogue.code("project", project)
    if query.as_of:
        visible &= catalogue["said"] <= query.as_of.timestamp()
    return visible


def wanted_by(query: Query, store: Reader, catalogue: Catalogue, keywords: Keywords) -> Mask:
    """What may be a hit. The rest of what is visible still lends it context."""
    wanted = np.ones(len(catalogue), np.bool_)
    if query.since:
        wanted &= catalogue["said"] >= int(query.since.timestamp())
    if query.until:
        wanted &= catalogue["said"] <= query.until.timestamp()
    if query.kind:
        wanted &= _of_kind(query.kind, store, catalogue)
    if query.person:
        wanted &= _of_person(query.person, catalogue, keywords)
    return wanted


def _of_kind(kind: str, store: Reader, catalogue: Catalogue) -> Mask:
    if kind not in KINDS:
        raise BadInput(f"The kind must be one of {', '.join(KINDS)}.")
    if kind in EVENT_TYPES:
        return np.isin(catalogue["type"], catalogue.code("type", kind))
    if kind == Kind.DECISION:
        return np.isin(catalogue["message"], store.column("SELECT message FROM decisions WHERE status = 'in_force'"))
    return catalogue.stating(store, kind)


def _of_person(name: str, catalogue: Catalogue, keywords: Keywords) -> Mask:
    if not (words := words_of(folded(name))):
        raise BadInput("Give the person's name.")
    if words == ["me"]:
        return np.isin(catalogue["authority"], catalogue.code("authority", Authority.OPERATOR.value))
    speakers = set.intersection(*({code for code, _ in catalogue.name_words.get(word, ())} for word in words))
    # The last character of an unspaced name is paired with whatever follows it.
    terms = searchable(name, parts=False)
    naming = keywords.rows(phrase(terms) + ("*" if terms.endswith(" ") else ""))
    theirs = np.isin(catalogue["message"], catalogue["message"][naming])
    theirs |= among(catalogue, list(speakers)) & catalogue["prose"]
    return theirs

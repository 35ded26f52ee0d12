"""A project's retired words, and what it says now. Only projections are reworded; a source keeps its wording."""

import re
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from helm.errors import BadInput
from helm.store.events import Authority, Event, Payload
from helm.store.ledger import Reader, Store, Transaction

LONGEST_TERM = 100


class Reworded(Payload, frozen=True):
    TYPE = "project.reworded"
    old: str
    new: str | None  # None takes it back


class Term(Struct, frozen=True):
    old: str
    new: str
    at: datetime
    event: str


def terms(store: Reader, project: str | None) -> list[Term]:
    """Those in force, oldest first, with those of the projects that are merged into this one."""
    sql = """SELECT old, new, said_at, id FROM (
                 SELECT max(seq) AS latest, old, new FROM project_terms
                 WHERE project = ?1 OR project IN (SELECT source FROM project_members WHERE reader = ?1)
                 GROUP BY project, folded
             ) CROSS JOIN events ON seq = latest WHERE new NOT NULL ORDER BY latest"""
    return [Term(old, new, datetime.fromisoformat(at), event) for old, new, at, event in store.rows(sql, project)]


def rewording(store: Reader, project: str | None) -> Callable[[str], str]:
    """Whole words, whatever their case. Paths, addresses, identifiers and `code` are exact values, and stay."""
    now: dict[str, str] = {}
    for term in (standing := terms(store, project)):
        now = {old: term.new if new.lower() == term.old.lower() else new for old, new in now.items()}
        now |= {term.old.lower(): term.new, term.new.lower(): term.new}  # "store" to "event store" must not stutter
    if not now:
        return lambda text: text
    pattern = re.compile(f"`[^`]*`|{_any_of(list(now))}", re.IGNORECASE)
    names = {term.old for term in standing}  # a capital of their own says nothing of where they stand

    def replacement(found: re.Match[str]) -> str:
        said = found[0]
        new = now.get(" ".join(said.lower().split()), said)
        return new[0].upper() + new[1:] if said[0].isupper() and said not in names and new.islower() else new

    return lambda text: pattern.sub(replacement, text)


def other_wordings(store: Reader, project: str | None, text: str) -> list[str]:
    """The text with a reworded term in each of its other forms, so that a search by one finds them all."""
    sql = """SELECT DISTINCT project FROM project_terms
             WHERE ?1 IS NULL OR project = ?1 OR project IN (SELECT source FROM project_reads WHERE reader = ?1)"""
    projects = store.column(sql, project)
    families: list[set[str]] = []
    for term in (term for each in projects for term in terms(store, each)):
        pair = {term.old.lower(), term.new.lower()}
        families = [each for each in families if not each & pair] + [pair.union(*(f for f in families if f & pair))]
    found = []
    for family in families:
        pieces = re.split(_any_of(list(family)), text, flags=re.IGNORECASE)
        found += [word.join(pieces) for word in sorted(family)]
    return [each for each in dict.fromkeys(found) if each.lower() != text.lower()]


def reword(store: Store, project: str, old: str, new: str | None) -> None:
    """With no new word, the old one's rewording is taken back."""
    old, new = _checked(old), None if new is None else _checked(new)
    if old == new:
        raise BadInput("Those are the same words.")
    with store.write() as tx:
        latest = "SELECT new FROM project_terms WHERE project = ? AND folded = ? ORDER BY seq DESC LIMIT 1"
        if new is None and tx.value(latest, project, old.lower()) is None:
            raise BadInput(f"{old!r} is not reworded in that project.")
        tx.append(Reworded(old, new), Authority.OPERATOR, project=project)


def project_term(tx: Transaction, event: Event[Reworded]) -> None:
    old, new = event.payload.old, event.payload.new
    tx.execute("INSERT INTO project_terms VALUES (?, ?, ?, ?, ?)", event.seq, event.project, old.lower(), old, new)


def _any_of(words: list[str]) -> str:
    spelled = (r"\s+".join(map(re.escape, word.split())) for word in sorted(words, key=len, reverse=True))
    return rf"(?<![\w/\\@-])(?<!\w\.)(?:{'|'.join(spelled)})(?![\w/\\@]|[.-]\w)"


def _checked(term: str) -> str:
    term = " ".join(term.split())
    if len(term) > LONGEST_TERM or not re.search(r"\w", term) or not term.isprintable():
        raise BadInput(f"A term is a word or a phrase of at most {LONGEST_TERM} characters.")
    return term

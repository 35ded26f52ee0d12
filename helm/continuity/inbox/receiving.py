"""What all three ways in share: a text becomes a return, once."""

import re
from collections.abc import Sequence
from datetime import datetime

from helm.continuity.inbox.records import Returned
from helm.memory.words import Source, well_formed
from helm.projects.lineage import members
from helm.store.events import SHORT_ID, Authority, Event
from helm.store.ledger import Reader, Transaction, listed
from helm.store.masking import mask
from helm.sweep.formats.wrappers import peel

SPEAKER = "a return"  # who recall and chat say that it came from, whatever name the sender gives
MOST_PROPOSALS = 20
LONGEST_PROPOSAL = 1000  # characters

# A sender's "Decision:" is only what it would like decided.
_PROPOSAL = re.compile(
    r"^[ \t>#*_-]{0,12}(?:\d{1,3}[.)] [*_]{0,2})?(?:proposal|proposed|recommendation|decision|decided)(?: \d{1,3})?[*_]{0,2}:"
    r"(?:[*_]{1,2}(?=\s))?[ \t]*(\S.*(?:\n(?![\w -]{1,30}:)[ \t]{0,8}[a-z].*){0,12})",
    re.IGNORECASE | re.MULTILINE,
)
_HANDOFF = re.compile(
    rf"^[ \t>#*_-]{{0,12}}handoff[*_:` \t]{{1,8}}([0-9a-f]{{{SHORT_ID},24}})\b", re.IGNORECASE | re.MULTILINE
)


def without_echoes(text: str) -> str:
    """Less any capsule that it quotes, since Helm does not feed on its own output."""
    return peel(well_formed(text))[1].strip()


def proposals_in(text: str) -> tuple[str, ...]:
    plain = mask(text)[0].replace("\N{NO-BREAK SPACE}", " ")  # masked whole, since a part of a key goes unrecognised
    found = dict.fromkeys(_unwrapped(match[1]) for match in _PROPOSAL.finditer(plain))
    return tuple(proposal for proposal in found if len(proposal) <= LONGEST_PROPOSAL)[:MOST_PROPOSALS]


def handoff_named(store: Reader, project: str, name: str) -> str | None:
    """The id of this project's handoff that begins so. Another project's is as good as none."""
    sql = """SELECT id FROM events JOIN payloads USING (seq)
             WHERE id >= ?1 AND id < ?1 || '~' AND type = 'handoff' AND +project IN (SELECT value FROM json_each(?2))"""
    found = store.column(sql, name.lower(), listed(members(store, project))) if len(name) >= SHORT_ID else []
    return str(found[0]) if len(found) == 1 else None


def receive(
    tx: Transaction,
    project: str,
    text: str,
    source: Source,
    sender: str,
    key: bytes,
    at: datetime | None = None,
    proposals: Sequence[str] = (),
    handoff: str | None = None,
) -> Event[Returned]:
    """Authority follows from the way in, and nothing that the sender says can raise it."""
    if handoff is None and (named := _HANDOFF.search(text)):
        handoff = handoff_named(tx, project, named[1])
    words = Returned(
        text, source, SPEAKER, sender=sender, proposals=tuple(proposals) or proposals_in(text), handoff=handoff
    )
    authority = Authority.REPOSITORY if source.via == "commit" else Authority.EXTERNAL
    return tx.append(words, authority, project=project, said_at=at, key=key)


def _unwrapped(lines: str) -> str:
    """A commit message wraps its sentences, so a proposal runs on until a line ends one."""
    kept: list[str] = []
    for line in lines.splitlines():
        kept += line.split()
        if line.rstrip().endswith((".", "!", "?")):
            break
    return " ".join(kept)

"""When a new ruling replaces an earlier one. A wrong replacement hides a ruling, so it takes plain evidence."""

import re

from helm.memory.decisions.rulings import Decision, Replaced, decisions_where
from helm.memory.statements.heard import Banking, Heard
from helm.memory.terms import stem, stems_of

LOOK_BACK = 100  # of a project's latest decisions

_REVERSAL = re.compile(
    r"\b(?:scra(?:p|tch) that|changed my mind|change of plan|on second thoughts?|after all|forget that)\b", re.I
)
_COMMON = frozenset(
    map(stem, ["use", "go", "let", "decide", "keep", "stay", "switch", "move", "instead", "not", "no", "new"])
)


def replace_earlier(banking: Banking, heard: Heard) -> None:
    tx, message = banking.tx, heard.message
    latest = "seq IN (SELECT seq FROM decision_rows WHERE project IS ?1 AND said <= ?2 ORDER BY said DESC LIMIT ?3)"
    for new in decisions_where(tx, "message = ?", message.seq):
        # What the general rule of current truth has found between the two sentences.
        found = "id IN (SELECT statement FROM superseded WHERE by_statement = ?) AND status = 'in_force'"
        olds = decisions_where(tx, found, new.id)
        reverses = bool(_REVERSAL.search(message.payload.text))
        if not olds and (new.rejected or reverses):
            values = message.project, int(message.said_at.timestamp()), LOOK_BACK, message.seq
            earlier = decisions_where(tx, f"{latest} AND message != ?4 AND status = 'in_force'", *values)
            olds = [old for old in earlier if _overturns(new, old, reverses)][-1:]
        for old in olds:
            overruled = "SELECT 1 FROM decision_replacements WHERE old = ? AND new = ?"
            if not tx.rows(
                overruled, old.id, new.id
            ):  # an earlier reading found it, and the operator may have answered
                banking.conclude(Replaced(old.id, new.id), old.event)


def _overturns(new: Decision, old: Decision, reverses: bool) -> bool:
    """It rejects what the old one chose, or says that it reverses something; and both are on one matter."""
    chose = _stems(old.text.removesuffix(f"{old.reason}.")).difference(*map(_stems, old.rejected))
    dropped = {root for thing in map(_stems, new.rejected) if thing and thing <= chose for root in thing}
    shared = (_stems(f"{new.text} {new.matter or ''}") & _stems(f"{old.text} {old.matter or ''}")) - dropped
    return bool(shared) or (dropped == chose and old.proposal is not None) if dropped else reverses and len(shared) >= 2


def _stems(text: str) -> set[str]:
    return stems_of(text) - _COMMON

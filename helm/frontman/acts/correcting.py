"""“No, it's Wednesday”: a correction that gives only a value replaces what Helm has just shown."""

import re

from helm.memory.terms import stems_of
from helm.memory.truth.changes import Superseded
from helm.memory.truth.claims import Claim, claim_of
from helm.memory.words import Message
from helm.store.events import Authority, Event
from helm.store.ledger import Reader, Transaction, listed

_OBJECTS = re.compile(
    r"(?:(?:no+|nope|sorry|oops|wait|actually|correction|(?:that['’]?s |that is )?(?:wrong|not right)|scratch that|my bad"
    r"|make (?:that|it)|I meant?)\b[\s,.:;!—-]*)+",
    re.IGNORECASE,
)
_RULES = re.compile(r"\b(?:let['’]?s|use|go with|going with|keep|we['’]ll|I['’]ll)\b|\?", re.IGNORECASE)
_PARTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (r"\b\d\d?(?:(?:[:.]\d\d)? ?[ap]m|:\d\d)\b", r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b")
]
_WHEN = re.compile(
    "|".join([*(part.pattern for part in _PARTS), r"\btomorrow\b|\b\d\d?(?:st|nd|rd|th)\b"]), re.IGNORECASE
)
_EMPTY = stems_of("name called")


def is_bare_correction(text: str) -> bool:
    claim = _offered(text)
    return bool(claim and (claim.values or claim.names) and not claim.about - _EMPTY)


def replace_last_shown(tx: Transaction, message: Event[Message]) -> None:
    """Only if exactly one statement behind Helm's last reply holds another value of that sort."""
    new = _offered(message.payload.text)
    stated = tx.rows("SELECT id, said FROM statements WHERE message = ? ORDER BY start DESC LIMIT 1", message.seq)
    if not (new and stated and (new.values or new.names)) or message.authority is not Authority.OPERATOR:
        return
    [(statement, said)] = stated
    if tx.rows("SELECT 1 FROM supersessions WHERE by_statement = ?", statement):
        return
    olds = [row for row in _last_shown(tx, message) if _differs(new, claim_of(row[1]))]
    for old, _, source in olds if len(olds) == 1 else ():
        change = Superseded(old, statement, said)
        tx.append(
            change, Authority.INFERRED, said_at=message.said_at, project=message.project, parents=[message.id, source]
        )


def rescheduling(store: Reader, message: Event[Message]) -> tuple[str, str] | None:
    """The statement last shown, and its words with the new hour or weekday. "No, it's 11am" alone would lose the day."""
    text = message.payload.text
    if message.authority is not Authority.OPERATOR or not is_bare_correction(text) or len(_WHEN.findall(text)) != 1:
        return None
    for part in (part for part in _PARTS if part.search(text)):
        olds = [
            row for row in _last_shown(store, message) if len(part.findall(row[1])) == 1 and _WHEN.findall(row[1])[1:]
        ]
        for statement, old, _ in olds if len(olds) == 1 else ():
            ruling = store.rows("SELECT 1 FROM decisions WHERE id = ? AND status != 'revoked'", statement)
            if not ruling and (new := part.sub(part.findall(text)[0], old)) != old:
                return statement, new
    return None


def _last_shown(store: Reader, message: Event[Message]) -> list[tuple[str, str, str]]:
    """The operator's statements behind Helm's last reply: each one's id, words and message."""
    clause = "WHERE conversation = ? AND seq < ? AND type = 'message' ORDER BY seq DESC LIMIT 1"
    last = store.events(Message, clause, message.conversation, message.seq)
    shown = [parent for reply in last if reply.payload.route in ("act", "answer") for parent in reply.parents]
    sql = """SELECT s.id, s.text, events.id FROM json_each(?1) AS shown CROSS JOIN events ON events.id = shown.value
             CROSS JOIN statements AS s ON s.message = events.seq
             WHERE s.authority = 'operator' AND (?2 IS NULL OR s.project = ?2)
             AND NOT EXISTS (SELECT 1 FROM superseded WHERE statement = s.id)"""
    return store.rows(sql, listed(shown), message.project)


def _offered(text: str) -> Claim | None:
    objection = _OBJECTS.match(text.strip())
    return claim_of(f"it is {text.strip()[objection.end() :]}") if objection and not _RULES.search(text) else None


def _differs(new: Claim, old: Claim) -> bool:
    if new.about - _EMPTY - old.about:  # it speaks of something else
        return False
    if new.values:
        return new.names <= old.names and any(
            old.values.get(sort, given) != given for sort, given in new.values.items()
        )
    return bool(old.names and new.names - old.names)

"""Answers on what is owed each way. A list of what is open never names finished work."""

import re
from collections.abc import Sequence
from datetime import datetime

from helm.frontman.answers import Answer
from helm.memory.promises.asking import Asked, asked_of
from helm.memory.promises.matters import Direction, State
from helm.memory.promises.owed import Promise, promises
from helm.memory.recall.hits import hit_of
from helm.memory.sentences import Span
from helm.memory.words import Words
from helm.prose import day, one_line
from helm.store.ledger import Store, listed

LONGEST = 550  # characters in a reply; a command has the rest
WIDEST = 110  # characters in one item

_YOURS = {
    "me": "you",
    "us": "you",
    "my": "your",
    "our": "your",
    "i": "you",
    "i'm": "you're",
    "mine": "yours",
    "the": "the",
}
_OWN_WORDS = re.compile(r"\b(?:[Ii]'m|[Ii]|[Mm]e|us|[Mm]y|[Oo]ur|mine|^The)\b(?![-'’])")
_THEM = re.compile(
    r"\b(?:him|(?<=to )them|them(?= (?:the|an?|my|your)\b)|her(?=$| (?:the|an?|your|some|back|about|to|with|know|have|up)\b| [£$€\d])"
    r"|(?P<whose>his|her|their))\b"
)


def owing(
    store: Store, question: str, direction: Direction, project: str | None, sir: str, now: datetime
) -> Answer | None:
    """None if the promises cannot say. The question's own grammar overrules `direction`."""
    known = promises(store, project, closed=True, now=now)
    asked = asked_of(store, question, direction, known, project, now)
    if asked is None:
        return None
    open_ = [promise for promise in asked.promises if promise.state is State.OPEN]
    if (asked.whether or asked.particular) and asked.promises and not open_:
        return _closed(store, max(asked.promises, key=lambda promise: promise.quotes[-1].said_at), asked, sir)
    if not open_:
        return None if asked.whether else _nothing(asked, sir)
    for count in range(min(len(open_), 12), 0, -1):
        if len(text := _listing(open_, count, asked.whether, sir, now)) < LONGEST:
            break
    return _answer(store, text, open_[:count])


def _listing(open_: Sequence[Promise], count: int, whether: bool, sir: str, now: datetime) -> str:
    sentences = []
    for lead in ("owe", "have yet to", "are waiting on"):
        if items := [_item(promise) + _due(promise, now) for promise in open_[:count] if _lead(promise) == lead]:
            comma = ";" if any("," in item or " and " in item for item in items) else ","
            joined = f"{f'{comma} '.join(items[:-1])}{comma} and {items[-1]}" if len(items) > 1 else items[0]
            sentences.append(f"You {lead} {joined}")
    text = ". ".join(sentences)
    text = f"Not that I have heard{sir}. {text}." if whether else f"{text}{sir}."
    return text if count == len(open_) else f"{text} `helm owed` has {len(open_) - count} more."


def _lead(promise: Promise) -> str:
    return "are waiting on" if promise.direction is Direction.OWED else "have yet to" if promise.deed else "owe"


def _item(promise: Promise) -> str:
    who, what = _yours(promise.who or ""), one_line(_yours(promise.what), WIDEST).rstrip(".")
    unsaid = bool(who) and not re.search(rf"\b{re.escape(who)}\b", what)
    if promise.direction is Direction.OWED:
        if who and what.startswith("hear"):
            return f"word from {who}"
        if promise.deed and not who:
            return f"this: “{one_line(promise.quotes[0].text, WIDEST)}”"
        return f"{who} to {what}" if promise.deed else f"{who} for {what}" if unsaid else what
    if not unsaid:
        return what
    if not promise.deed:
        return f"{who} {what}"
    named, found = _THEM.subn(lambda them: f"{who}'s" if them["whose"] else who, what, count=1)
    return named if found else f"{what} {'to' if promise.deed in ('send', 'pay') else 'for'} {who}"


def _due(promise: Promise, now: datetime) -> str:
    if not promise.due:
        return f" ({promise.due_phrase})" if promise.due_phrase else ""
    due = promise.due
    date = f"{due:%A} {due.day} {due:%B}" if abs((due - now).days) < 180 else day(due)
    return f" ({'was ' * promise.overdue}due {date}{f' at {due:%H:%M}' * promise.timed})"


def _nothing(asked: Asked, sir: str) -> Answer:
    who, anything = _yours(asked.who or ""), f"anything {asked.limit}".rstrip()
    if len(asked.directions) > 1:
        open_ = f"open between you and {who}" if who else "open either way"
    elif Direction.OWES in asked.directions:
        open_ = f"that you still owe {who}".rstrip()
    else:
        open_ = f"that {who or 'anyone'} still owes you"
    return Answer(f"I have no record of {anything} {open_}{sir}.", "abstain")


def _closed(store: Store, promise: Promise, asked: Asked, sir: str) -> Answer:
    verdict = "That was called off" if promise.state is State.DROPPED else "Yes" if asked.whether else "That is done"
    report = promise.closed_by
    how = f"From {day(report.said_at)}: “{one_line(report.text, 300)}”" if report else "You marked it so yourself."
    return _answer(store, f"{verdict}{sir}. {how}", [promise])


def _yours(text: str) -> str:
    return _OWN_WORDS.sub(lambda word: _YOURS[word[0].lower()], text)


def _answer(store: Store, text: str, shown: Sequence[Promise]) -> Answer:
    quotes = [quote for promise in shown for quote in (promise.closed_by, *promise.quotes) if quote]
    events = store.events_named(Words, dict.fromkeys(quote.event for quote in quotes))
    evidence = tuple(hit_of(event, Span(0, min(len(event.payload.text), 600))) for event in events)
    # A promise's "who" may come from the message before, which its mentions have as a parent.
    sql = "SELECT id FROM promise_mentions JOIN events USING (seq) WHERE promise IN (SELECT value FROM json_each(?))"
    return Answer(text, "answer", evidence, sources=tuple(store.column(sql, listed(promise.id for promise in shown))))

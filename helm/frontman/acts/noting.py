"""Remember, correct and decide: the reply to a statement shows what was understood."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from helm.frontman.acts.records import Acted, Call, Outcome, quoted, spoken_day
from helm.memory.decisions.rulings import decisions_where
from helm.memory.promises.matters import Direction
from helm.memory.promises.records import Mentioned
from helm.memory.statements.readings import Kind
from helm.memory.words import Message, Source
from helm.prose import one_line
from helm.store.events import Event
from helm.store.ledger import Reader
from helm.store.masking import MASK

INSISTED = Source("remember")  # the extractor takes all that comes this way for a statement
MOST_SHOWN = 3
LONGEST_ECHO = 100  # characters; of a longer message, only its statements are repeated

_LEAD = re.compile(
    r"^(?:\w+\W+){0,4}?(?:remember|note|bear in mind|keep in mind|forget|for the record)\b(?: that\b| this\b| to self\b)?[ ,:]*",
    re.IGNORECASE,
)

Shown = tuple[str, str, tuple[str, ...]]  # the action, a sentence, and the events that it quotes


def gist(text: str) -> str:
    """Without its "please remember that"."""
    return _LEAD.sub("", text.strip()).rstrip("? ") or text


def acknowledge(call: Call, note: Event[Message]) -> Outcome:
    store, text = call.store, note.payload.text
    with store.snapshot():
        found = [*_rulings(store, note), *_promises(store, note)]
        found = [*([] if any(sources for *_, sources in found) else _changes(store, note)), *found][:MOST_SHOWN]
        dates = "" if any(action == "promise" for action, *_ in found) else _dates(store, note)
        stated = store.rows("SELECT kind, text FROM statements WHERE message = ? ORDER BY start", note.seq)
    if found:
        said = " ".join([f"Noted{call.sir}.", *(sentence for _, sentence, _ in found)])
    else:
        idea = " as an idea, not a decision" if stated and all(kind == Kind.PROPOSAL for kind, _ in stated) else ""
        heard = (" ".join(sentence for _, sentence in stated) if len(text) > LONGEST_ECHO else "") or text
        said = f"Noted{idea}{call.sir}: {quoted(gist(heard) if note.payload.source == INSISTED else heard)}."
    action = next((action for action, *_ in found if action != "promise"), "remember")
    return Outcome(
        said + dates + (" I masked the credential in it." if MASK in text else ""),
        Acted(action, made=tuple(dict.fromkeys((note.id, call.message.id)))),
        [note.id, *(source for *_, sources in found for source in sources)],
    )


def _changes(store: Reader, note: Event[Message]) -> Iterator[Shown]:
    sql = """SELECT DISTINCT new.text, old.text, (SELECT id FROM events WHERE seq = old.message) FROM statements AS new
             CROSS JOIN supersessions ON by_statement = new.id CROSS JOIN statements AS old ON old.id = statement
             WHERE new.message = ?1 AND (?2 IS NULL OR old.project = ?2)"""
    for new, old, source in store.rows(sql, note.seq, note.project):
        yield "correct", f"{quoted(new, 80)} replaces {quoted(old, 80)}.", (source,)


def _rulings(store: Reader, note: Event[Message]) -> Iterator[Shown]:
    for made in decisions_where(store, "message = ?", note.seq):
        if made.status == "review":
            yield "remember", f"{quoted(made.text)} may be a decision, so it awaits your review.", ()
            continue
        replaced = "id IN (SELECT old FROM replaced_decisions WHERE new = ?1) AND (?2 IS NULL OR project = ?2)"
        olds = decisions_where(store, replaced, made.id, note.project)[-1:]
        instead = "".join(f" It replaces {quoted(old.text, 80)}." for old in olds)
        yield "decide", f"Decided: {quoted(made.text)}.{instead}", tuple(old.event for old in olds)


def _promises(store: Reader, note: Event[Message]) -> Iterator[Shown]:
    """Its reading has just been made, so all that follows from it lies after it in the ledger."""
    own = "WHERE seq IN (SELECT seq FROM promise_mention_rows WHERE seq > ?1 AND message = ?1)"
    for event in store.events(Mentioned, own, note.seq):
        matter, due = event.payload.matter, event.payload.matter.due
        by = datetime.fromtimestamp(due.by - (not due.timed), UTC).astimezone() if due and due.by else None
        when = f", by {spoken_day(by, due.timed)}" if due and by else ""
        if event.payload.moves:
            side = "That promise is now due"
        elif matter.direction is Direction.OWED:
            side = f"{matter.who} owes you" if matter.who else "You are waiting for"
        else:
            side = f"You owe {matter.who}" if matter.who else "On your list"
        what = f": {_yours(matter.what)}" if matter.what and not event.payload.moves else ""
        yield "promise", f"{side}{what}{when if what else when.lstrip(',')}.", event.parents[1:]
    sql = """SELECT min(mention.seq), state FROM promise_ending_rows AS ending
             CROSS JOIN promise_mentions AS mention ON mention.statement = mention
             WHERE ending.seq > ?1 AND ending.message = ?1 AND (?2 IS NULL OR project = ?2) GROUP BY promise"""
    for seq, state in store.rows(sql, note.seq, note.project):
        ended = store.events_at(Mentioned, [seq])[seq]
        who, what = ended.payload.matter.who, _yours(ended.payload.matter.what or "that promise")
        yield "promise", f"Marked {state}: {what}{f' ({who})' if who else ''}.", (ended.id,)


def _yours(words: str) -> str:
    return re.sub(r"\b(?:me|my)\b", lambda word: "you" if word[0] == "me" else "your", one_line(words, 80))


def _dates(store: Reader, note: Event[Message]) -> str:
    sql = """SELECT phrase, dated.start, dated.stop FROM statements CROSS JOIN statement_dates AS dated ON statement = id
             WHERE message = ? AND dated.stop - dated.start <= 90000 LIMIT 2"""  # a day, even when the clocks change
    read = [
        f"{quoted(phrase)} as {spoken_day(datetime.fromtimestamp(start, UTC).astimezone(), start == stop)}"
        for phrase, start, stop in store.rows(sql, note.seq)
    ]
    return f" I read {' and '.join(read)}." if read else ""

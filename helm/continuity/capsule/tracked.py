"""What the store tracks by name, and so what a capsule carries however long ago it was said."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import PureWindowsPath

from helm.continuity.capsule.choosing import Piece
from helm.continuity.capsule.lines import Section
from helm.continuity.capsule.talk import Scope
from helm.memory.decisions.rulings import Decision, decisions_where
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import promises_named
from helm.orders.records import find_order
from helm.prose import day, one_line
from helm.store.ledger import Reader

MOST = 200  # of each sort, the latest
MOST_FILES = 6

_EDITS = re.compile(
    r"(?i:(?:multi|notebook)?edit|write(?:_file)?|replace|apply_patch)\n.{0,300}?(?:^\w*path: |\*\*\* (?:Add|Update) File: )([^\n]+)",
    re.DOTALL | re.MULTILINE,
)


def tracked(store: Reader, scope: Scope) -> list[Piece]:
    return [*_decisions(store, scope), *_promises(store, scope), *_orders(store, scope), *_files(store, scope)]


def _decisions(store: Reader, scope: Scope) -> Iterator[Piece]:
    latest = f"""SELECT id FROM decisions WHERE {scope.condition} AND status IN ('in_force', 'superseded')
                 ORDER BY said DESC, seq DESC LIMIT {MOST}"""
    for made in decisions_where(store, f"id IN ({latest})", *scope.values):
        evidence = made.message, made.event
        if made.status == "superseded":
            yield Piece(Section.KILLED, f"No longer stands: {one_line(made.text, 240)}", 0.6, evidence)
            continue
        binds = store.rows("SELECT 1 FROM statements WHERE id = ? AND kind = 'constraint'", made.id)
        deliberate = made.reason or made.rejected or made.proposal or made.source.via in ("decide", "chat")
        yield Piece(
            Section.CONSTRAINTS if binds else Section.DECISIONS,
            ruling_text(made),
            3 if deliberate or binds else 1.6,
            evidence,
        )


def ruling_text(made: Decision) -> str:
    text = one_line(made.text, 300).rstrip(".:")
    if made.reason and made.reason not in made.text:
        text += f". Reason: {one_line(made.reason, 200)}"
    if rejected := [one_line(other, 50) for other in made.rejected[:3] if other not in made.text]:
        text += f". Rejected: {'; '.join(rejected)}"
    return text


def _promises(store: Reader, scope: Scope) -> Iterator[Piece]:
    sql = f"""SELECT DISTINCT promise FROM promise_mentions AS m WHERE EXISTS (
                  SELECT 1 FROM events WHERE seq = m.message AND {scope.condition}) ORDER BY said DESC LIMIT {MOST}"""
    ids = store.column(sql, *scope.values)
    for project in [*scope.projects, *([] if scope.projects else [None])]:
        for promise in promises_named(store, ids, project, datetime.now(UTC)):
            first = promise.quotes[0]
            if promise.state == "open":
                owed = "The operator owes" if promise.direction is Direction.OWES else "Owed to the operator"
                due = f", due {day(promise.due)}" if promise.due else ""
                said = " ".join(dict.fromkeys(one_line(quote.text, 200) for quote in (first, promise.quotes[-1])))
                yield Piece(Section.OPEN, f"{owed}{due}: {said}", 5, tuple(quote.event for quote in promise.quotes))
            elif promise.state == "done":
                yield Piece(Section.DONE, f"Promise kept: {one_line(first.text, 200)}", 0.6, (first.event,))


def _orders(store: Reader, scope: Scope) -> Iterator[Piece]:
    sql = f"""SELECT id FROM orders AS o WHERE status IN ('queued', 'running', 'waiting')
              AND EXISTS (SELECT 1 FROM events WHERE id = o.id AND {scope.condition}) LIMIT {MOST}"""
    for order in (find_order(store, order) for order in store.column(sql, *scope.values)):
        yield Piece(
            Section.OPEN, f"A {order.kind} order is {order.status}: {one_line(order.text, 200)}", 4, (order.id,)
        )


def _files(store: Reader, scope: Scope) -> Iterator[Piece]:
    sql = f"""SELECT id, substr(body ->> 'text', 1, 600) FROM events JOIN payloads USING (seq) WHERE seq IN (
                  SELECT seq FROM events WHERE {scope.condition} AND type = 'tool_call' ORDER BY seq DESC LIMIT {2 * MOST})"""
    edits = [(event, edit[1]) for event, text in store.rows(sql, *scope.values) if (edit := _EDITS.match(text))]
    if paths := [path for path, _ in Counter(path for _, path in reversed(edits)).most_common(MOST_FILES)]:
        calls = {path: event for event, path in edits}
        names = ", ".join(f"`{'/'.join(PureWindowsPath(path).parts[-3:])}`" for path in paths)
        yield Piece(
            Section.FOUND, f"The files most often edited were {names}", 0.9, tuple(calls[path] for path in paths)
        )

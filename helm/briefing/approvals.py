"""What orders ask leave to do. An answer names the question, so it can never land on the order's next one."""

import re
import unicodedata
from datetime import datetime
from typing import Literal

from msgspec import Struct

from helm.memory.words import checked
from helm.orders.events import Posted
from helm.orders.queue import Refused, reply
from helm.orders.records import filing
from helm.store.ledger import Reader, Store

MOST_AT_ONCE = 10

Part = Literal["prose", "file", "hunk", "added", "removed", "context"]

# Each waiting order's present question, if the step that it paused at is an approval.
_ASKED = """(SELECT posts.id, posts.seq, orders.id AS order_id, orders.project, move FROM orders
             CROSS JOIN payloads ON payloads.seq = move CROSS JOIN posts ON about = orders.id
             WHERE status = 'waiting' AND posts.kind = 'question' AND posts.seq > move
             AND instr(' ' || (body ->> 'step') || ' ', ' approval '))"""
_HOW_TO_REPLY = re.compile(r"\n\nReply yes [^\n]*\Z")
_PARTS: dict[str, Part] = {"@": "hunk", "+": "added", "-": "removed"}


class Approval(Struct, frozen=True, tag_field="kind", tag="approval"):
    id: str  # of the question, and not of its order
    order: str
    task: str
    text: str
    at: datetime


def approvals(store: Reader, project: str | None = None) -> list[Approval]:
    """The longest waiting first."""
    sql = f"SELECT seq, order_id FROM {_ASKED} WHERE ?1 IS NULL OR project = ?1 ORDER BY seq LIMIT {MOST_AT_ONCE}"
    orders = dict(store.rows(sql, project))
    return [
        Approval(
            asked.id,
            orders[seq],
            filing(store, orders[seq]).payload.text,
            _HOW_TO_REPLY.sub("", asked.payload.text),
            asked.said_at,
        )
        for seq, asked in sorted(store.events_at(Posted, orders).items())
    ]


def answer(store: Store, question: str, allow: bool, why_not: str | None = None) -> str:
    """Returns a sentence that says what was done. The order goes on at once, so there is no undoing it."""
    text = "yes" if allow else checked(f"No. {why_not or ''}").strip()
    if not (found := store.rows(f"SELECT order_id, move FROM {_ASKED} WHERE id = ?", question)):
        raise Refused("That question is no longer open, so nothing was allowed or refused.")
    reply(store, filing(store, found[0][0]), text, shown=found[0][1])
    return "Allowed, this once. The order goes on." if allow else "Refused. The order has been told."


def lines_of(approval: Approval) -> list[tuple[Part, str]]:
    """Every line, with its part in a diff. A character that would hide or reorder others is spelled out."""
    lines = [_visible(line) for line in approval.text.split("\n")]
    heads = zip(lines, lines[1:], lines[2:], strict=False)
    start = next((n for n, head in enumerate(heads) if [h[:3] for h in head] == ["---", "+++", "@@ "]), len(lines))
    return [
        ("prose" if n < start else "file" if n < start + 2 else _PARTS.get(line[:1], "context"), line)
        for n, line in enumerate(lines)
    ]


def _visible(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(f"<U+{ord(c):04X}>" if c != "\t" and unicodedata.category(c) in ("Cc", "Cf") else c for c in line)

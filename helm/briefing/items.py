"""Promises, orders, conflicts and beliefs as a briefing words them."""

from collections.abc import Sequence
from datetime import datetime

from helm.briefing.records import Item
from helm.briefing.review import of_conflict
from helm.memory.promises.matters import Direction
from helm.memory.promises.owed import Promise
from helm.memory.truth.conflicts import Conflict
from helm.orders.events import Posted
from helm.orders.records import events_of, filing
from helm.prose import day, one_line
from helm.store.events import SHORT_ID
from helm.store.ledger import Reader, listed

REVIEW = "helm review"


def promise_item(store: Reader, promise: Promise, why: str) -> Item:
    sources = tuple(quote.event for quote in promise.quotes)
    command = f"helm owed done {promise.id[:SHORT_ID]}" if promise.state == "open" else None
    what = one_line(promise.what or promise.quotes[0].text)
    side = "For" if promise.direction is Direction.OWES else "From"
    text = f"{side} {promise.who}: {what}" if promise.who else what[:1].upper() + what[1:]
    return Item("promise", promise.id, text, why, command, shared_project(store, sources), sources)


def waiting_item(store: Reader, order: str) -> Item:
    filed = filing(store, order)
    asked = [post for post in events_of(store, order, Posted) if post.payload.kind == "question"][-1:]
    return Item(
        "order",
        order,
        one_line(filed.payload.text),
        " ".join(["It cannot go on until you answer.", *(one_line(post.payload.text) for post in asked)]),
        f"helm order reply {order[:SHORT_ID]} TEXT",
        filed.project,
        (order, *(post.id for post in asked)),
    )


def conflict_item(store: Reader, conflict: Conflict) -> Item:
    question, messages = of_conflict(conflict), [side.message for side in conflict.statements]
    project = shared_project(store, messages)
    return Item("conflict", conflict.id, question.text, question.why, REVIEW, project, (conflict.event, *messages))


def shared_project(store: Reader, events: Sequence[str]) -> str | None:
    """None unless they all lie in one."""
    sql = "SELECT DISTINCT project FROM events WHERE id IN (SELECT value FROM json_each(?))"
    projects: list[str | None] = store.column(sql, listed(events))
    return projects[0] if len(projects) == 1 else None


def days_until(moment: datetime, now: datetime) -> int:
    return (moment.astimezone().date() - now.astimezone().date()).days


def dated(moment: datetime, now: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%a} {local.day} {local:%b}" if abs(days_until(moment, now)) < 180 else day(moment)


def near(moment: datetime, now: datetime) -> str:
    words = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return words.get(days_until(moment, now)) or f"on {dated(moment, now)}"


def hour_of(promise: Promise) -> str:
    return f" at {promise.due:%H:%M}" if promise.timed else ""

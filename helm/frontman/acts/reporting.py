"""Status and the digest, in a few sentences. Neither changes anything."""

from datetime import UTC, datetime

from msgspec.structs import replace

from helm.briefing.digest import present_digest
from helm.briefing.records import Section
from helm.briefing.wording import spoken
from helm.frontman.acts.records import Acted, Call, Outcome, quoted, spoken_day
from helm.frontman.diary import may_see_calendar
from helm.home.supervisor import is_running, processes
from helm.memory.indexing import backlog
from helm.orders.events import OPEN
from helm.orders.records import list_orders
from helm.orders.reminders import reminders
from helm.prose import counted

MOST_SHOWN = 3


def status(call: Call) -> Outcome:
    store, project = call.store, call.request.project
    orders, coming = list_orders(store, (*OPEN, "answered"), project), reminders(store, project)
    shown = "; ".join(f"{quoted(order.text, 60)} is {order.status}" for order in orders[-MOST_SHOWN:])
    parts = [
        f"I have {counted(len(orders), 'order')} in hand{call.sir}: {shown}."
        if orders
        else f"No work is in hand{call.sir}."
    ]
    if soonest := [f"{quoted(each.text, 60)} on {spoken_day(each.due, timed=True)}" for each in coming[:MOST_SHOWN]]:
        parts.append(f"{counted(len(coming), 'reminder is', 'reminders are')} set, next {', then '.join(soonest)}.")
    if not call.request.limited:  # Helm's health covers every project
        parts += _health(call)
    return Outcome(
        " ".join(parts),
        Acted("status"),
        [each.id for each in orders[-MOST_SHOWN:]] + [r.id for r in coming[:MOST_SHOWN]],
    )


def digest(call: Call) -> Outcome:
    present = present_digest(call.store, call.request.at or datetime.now(UTC), call.request.project)
    present = present if may_see_calendar(call.request) else replace(present, calendar=Section())
    diary = "; ".join(f"{item.text} {item.why}".strip(". ") for item in present.calendar.items)
    today = "; ".join(quoted(item.text, 80) for item in present.today.items[:MOST_SHOWN])
    sources = [source for item in present.items for source in item.sources]
    rest = "".join(f" {label}: {text}." for label, text in (("Calendar", diary), ("Today", today)) if text)
    return Outcome(spoken(present) + rest, Acted("digest"), sources)


def _health(call: Call) -> list[str]:
    home, left = call.store.home, backlog(call.store)
    down = [
        f"The {each.name} is {each.state}." for each in processes(home) if each.state != "running" and is_running(home)
    ]
    return [
        *down,
        f"{counted(left, 'item is', 'items are')} still to be indexed." if left else "All that I have read is indexed.",
    ]

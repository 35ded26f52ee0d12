"""calendar: what is on, and where Helm reads it."""

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from helm.errors import BadInput, HelmError
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.prose import day, one_line

if TYPE_CHECKING:
    from helm.briefing.calendar.sources import Calendar

_NONE = "No calendar is connected; `helm calendar add FILE|URL` adds one."


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["list", *args])


app = typer.Typer(cls=_ListsByDefault, help="What is on, as in: helm calendar tomorrow. Calendars are only read.")

When = Annotated[list[str] | None, typer.Argument(help="Such as: tomorrow, Friday afternoon, next week.")]


@app.command("list")
def listing(when: When = None, as_json: AsJson = False) -> None:
    """What is on; by default, in the next seven days. The word `list` can be left out."""
    from helm.briefing.calendar.entries import clashing, entries, hours
    from helm.briefing.calendar.sources import calendars, covers, doubt
    from helm.briefing.needs import start_of_day

    store, now = the_store(), datetime.now(UTC)
    start, end = _span(when, now) if when else (start_of_day(now), start_of_day(now, 7))
    known, found = calendars(store), entries(store, start, end)
    if as_json:
        emit_json(found)
    elif not found:
        say("Nothing is on." if known else _NONE)
    heading = None
    for entry in () if as_json else found:
        if heading != (heading := f"{entry.start:%a} {day(entry.start)}"):
            say(heading)
        people = f"with {one_line(', '.join(entry.people), 60)}" if entry.people else ""
        details = "; ".join(filter(None, (entry.location, people, entry.calendar if known[1:] else "")))
        clash = "  [clash]" if clashing(entry, found) else ""
        say(f"  {hours(entry):<11}  {entry.title}{f' ({details})' if details else ''}{clash}")
    if not covers(known, start, end):
        note("Helm reads from last month to a year ahead, so it may not know all of that.")
    for text in filter(None, (doubt(calendar, now) for calendar in known)):
        note(text)


@app.command()
def add(
    place: Annotated[str, typer.Argument(metavar="FILE|URL", help="With -, it is read from standard input.")],
    name: Annotated[str | None, typer.Option(help="By default, the calendar's own.")] = None,
    me: Annotated[list[str] | None, typer.Option(metavar="EMAIL", help="Your address in its invitations.")] = None,
    as_json: AsJson = False,
) -> None:
    """Connect an ICS file or feed."""
    from helm.briefing.calendar import refreshing
    from helm.memory.words import checked

    place = checked(sys.stdin.readline().strip() if place == "-" else place)
    calendar = refreshing.add(the_store(), place, datetime.now(UTC), name, tuple(me or ()))
    emit_json(calendar) if as_json else _show([calendar])


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Stop reading a calendar, and drop its address."""
    from helm.briefing.calendar import refreshing
    from helm.store.events import SHORT_ID

    calendar = refreshing.remove(the_store(), name)
    erasing = f"`helm forget {calendar.id[:SHORT_ID]}` also erases what was read from it."
    emit_json(calendar) if as_json else say(f"Removed “{calendar.name}”. {erasing}")


@app.command()
def sources(as_json: AsJson = False) -> None:
    """The calendars, and when each was last read."""
    from helm.briefing.calendar.sources import calendars

    known = calendars(the_store())
    emit_json(known) if as_json else _show(known)


@app.command()
def refresh(as_json: AsJson = False) -> None:
    """Read every calendar now."""
    from helm.briefing.calendar import refreshing
    from helm.briefing.calendar.sources import calendars

    refreshing.refresh(store := the_store(), datetime.now(UTC))
    known = calendars(store)
    emit_json(known) if as_json else _show(known)
    if any(calendar.error for calendar in known):
        raise HelmError("Not every calendar could be read; what was known is kept.")


@app.command()
def brief(when: When = None, as_json: AsJson = False) -> None:
    """Who is in a meeting, and what is owed each way; by default, the next with someone whom Helm knows."""
    from itertools import islice

    from helm.briefing.calendar.meetings import AHEAD, brief_item, briefs

    store, now = the_store(), datetime.now(UTC)
    start, end = _span(when, now) if when else (now, now + AHEAD)
    found = list(islice(briefs(store, start, end, now), None if when else 1))
    text = "\n\n".join(f"{item.text}\n{item.why}" for item in map(brief_item, found))
    nothing = f"Helm knows nothing of anyone in a meeting {'then' if when else 'in the next seven days'}."
    emit_json(found) if as_json else say(text or nothing)


def _span(words: list[str], now: datetime) -> tuple[datetime, datetime]:
    from helm.briefing.calendar.entries import span_of
    from helm.memory.dates.finding import find_times

    if not (times := find_times(" ".join(words)[:200], now, "future")):
        raise BadInput("That is neither a time nor a command; try `helm calendar tomorrow`, or see `--help`.")
    if any(when.ambiguous for when in times):
        raise BadInput("That date can be read two ways; name the month.")
    return span_of(times)


def _show(known: list["Calendar"]) -> None:
    from helm.briefing.calendar.sources import age

    for calendar in known:
        say(f"{calendar.name}: {calendar.path or 'a feed'}, read {age(calendar, datetime.now(UTC))}")
        for line in (*([f"The last refresh failed. {calendar.error}"] if calendar.error else []), *calendar.warnings):
            say(f"  {line}")
    if not known:
        say(_NONE)

"""remind and reminders."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, note, say
from helm.prose import one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.orders.reminders import Reminder

app = typer.Typer(help="List the reminders to come; snooze or cancel one.", invoke_without_command=True)

Id = Annotated[str, typer.Argument(metavar="ID")]


def remind(text: list[str], project: InProject = None, as_json: AsJson = False) -> None:
    """Set a reminder, as in: helm remind tomorrow at 9 to call the vet."""
    from helm.home.supervisor import is_running
    from helm.memory.words import checked
    from helm.orders.reminders import set_reminder
    from helm.orders.schedules import read_schedule
    from helm.projects.identity import require_project

    store = the_store()
    reminder = set_reminder(
        store, read_schedule(checked(" ".join(text)), datetime.now(UTC)), require_project(store, project)
    )
    emit_json(reminder) if as_json else say(_row(reminder))
    if not is_running(store.home):
        note("Helm is down; reminders fire while it is up.")


@app.callback()
def listing(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.orders.reminders import reminders
    from helm.projects.identity import require_project

    store = the_store()
    found = reminders(store, require_project(store, project))
    emit_json(found) if as_json else say("\n".join(map(_row, found)) or "No reminder is set; `helm remind` sets one.")


@app.command()
def snooze(
    reminder: Id,
    until: Annotated[list[str] | None, typer.Argument(help="By default, in 10 minutes.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put a reminder off, or have one that has fired come again."""
    from helm.orders import reminders
    from helm.orders.clock import spelled
    from helm.orders.schedules import read_schedule

    words = " ".join(until or ["in 10 minutes"]).removeprefix("for ").removeprefix("until ")
    lasting = re.fullmatch(r"\w+ (?:min(?:ute)?|hour|day|week)s?", words) and not words.startswith("next")
    schedule = read_schedule(f"in {words}" if lasting else words, datetime.now(UTC))
    if schedule.cron:
        raise BadInput("Snooze until one time; to change how it recurs, cancel it and set another.")
    reminders.snooze(the_store(), reminder, schedule.due)
    emit_json({"due": schedule.due}) if as_json else say(f"Snoozed until {spelled(schedule.due)}.")


@app.command()
def cancel(reminder: Id, as_json: AsJson = False) -> None:
    """Drop a reminder, and all its repeats."""
    from helm.orders.reminders import cancel_reminder

    cancel_reminder(the_store(), reminder)
    emit_json({"cancelled": True}) if as_json else say("Cancelled.")


def _row(reminder: "Reminder") -> str:
    from helm.orders.clock import explained, spelled

    recurs = f", then {explained(reminder.cron)}" if reminder.cron else ""
    return f"{reminder.id[:SHORT_ID]}  {spelled(reminder.due)}{recurs}: {one_line(reminder.text)}"

"""digest, mute and unmute."""

from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, say
from helm.interfaces.cli.review import review
from helm.prose import one_line
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.briefing.muting import Subject
    from helm.briefing.records import Digest

app = typer.Typer()
Which = Annotated[str | None, typer.Argument(metavar="[ID]", show_default=False)]


@app.command()
def digest(
    on: Annotated[
        str | None, typer.Option("--date", metavar="DATE", help="That day's: 2027-03-14, or yesterday.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="One line for each past digest.")] = False,
    present: Annotated[bool, typer.Option("--now", help="How things stand at this moment.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest digest: what needs you, and what Helm banked, found and finished."""
    from helm.briefing.digest import latest_digest, mark_read, past_digests, present_digest
    from helm.briefing.wording import rendered
    from helm.projects.identity import require_project

    if (on is not None) + listing + present > 1:
        raise BadInput("Give only one of --date, --list and --now.")
    store, now = the_store(), datetime.now(UTC)
    scope = require_project(store, project)
    if listing:
        _list(past_digests(store, scope), as_json)
        return
    recorded = None
    if on is not None:
        if (recorded := latest_digest(store, scope, _day(on))) is None:
            raise BadInput(f"There is no digest for {_day(on)}; `helm digest --list` shows those that there are.")
    elif not (present or scope or store.alarm_reason()):  # an alarm stops any digest that could report it
        recorded = latest_digest(store)
    shown = recorded or present_digest(store, now, scope)
    if as_json:
        emit_json(shown)
        return
    say(rendered(shown))
    if recorded and on is None:
        if recorded.at.astimezone().date() != now.astimezone().date():
            dim("That is not today's. `helm digest --now` shows how things stand.")
        mark_read(store, recorded, "cli")


app.command()(review)


@app.command()
def mute(
    item: Which = None,
    listing: Annotated[bool, typer.Option("--list", help="Show what is muted.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Keep something out of nudges and digests. With no id, the last thing that Helm raised."""
    from helm.briefing import muting
    from helm.projects.identity import require_project

    store = the_store()
    scope = require_project(store, project)
    if listing and item is not None:
        raise BadInput("Give an id or --list, not both.")
    if listing:
        subjects = muting.muted(store, scope)
        emit_json(subjects) if as_json else say("\n".join(map(_line, subjects)) or "Nothing is muted.")
    elif as_json:
        emit_json(muting.mute(store, item, scope))
    else:
        say(f"Muted {_line(subject := muting.mute(store, item, scope))}")
        dim(f"`helm unmute {subject.id[:SHORT_ID]}` undoes that.")


@app.command()
def unmute(item: Which = None, project: InProject = None, as_json: AsJson = False) -> None:
    """Let Helm raise something again. With no id, the last thing that you muted."""
    from helm.briefing import muting
    from helm.projects.identity import require_project

    store = the_store()
    subject = muting.unmute(store, item, require_project(store, project))
    emit_json(subject) if as_json else say(f"Unmuted {_line(subject)}")


def _line(subject: "Subject") -> str:
    return f"{subject.id[:SHORT_ID]}  {one_line(subject.text or '', 80)}".rstrip()


def _list(digests: "list[Digest]", as_json: bool) -> None:
    from helm.briefing.wording import spoken

    lines = (f"{past.at.astimezone():%Y-%m-%d}  {one_line(spoken(past), 88)}" for past in digests)
    emit_json(digests) if as_json else say("\n".join(lines) or "There has been no digest yet.")


def _day(text: str) -> date:
    today = datetime.now().astimezone().date()
    try:
        return {"today": today, "yesterday": today - timedelta(days=1)}.get(text.lower()) or _written(text)
    except ValueError as error:
        raise BadInput(f"{text!r} is not a date; write it like {today}.") from error


def _written(text: str) -> date:
    if not 1970 < (written := date.fromisoformat(text)).year < 9999:
        raise ValueError(text)
    return written

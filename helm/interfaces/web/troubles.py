"""What is wrong, the gravest first, and what to do about each. The alarm is not here, since every page shows it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from helm.frontman.latency import Latency
from helm.interfaces.status import Status
from helm.interfaces.web.charts import dollars, seconds
from helm.prose import counted, day
from helm.seats.auditions import QUICK
from helm.seats.spending import Usage
from helm.sweep.report import Report

NEARLY = 0.9  # of the cap. A call is refused if it could pass the cap, so spending stops short of it.
ENOUGH_TURNS = 10  # to call a route slow


class Trouble(Struct, frozen=True):
    title: str
    detail: str  # may quote a path or an error, so it is never markup
    remedy: str  # Markdown, of Helm's own words only
    grave: bool = False


def troubles(
    status: Status, sources: Report, waits: Sequence[Latency], today: Sequence[Usage], cap: float
) -> list[Trouble]:
    found = [*_of_processes(status), *_of_chat(status, waits), *_of_sources(sources), *_of_calls(today, cap)]
    return sorted(found, key=lambda trouble: not trouble.grave)


def _of_processes(status: Status) -> Iterator[Trouble]:
    for hindrance in status.hindrances:
        yield Trouble(
            "Something outside Helm is in its way", hindrance, "Helm carries on once that is put right.", True
        )
    for process in status.processes:
        if process.state == "crashing":
            yield Trouble(
                f"The {process.name} will not stay up", "", f"`helm logs {process.name}` has the cause.", True
            )
    if stopped := [process.name for process in status.processes if process.state == "stopped"]:
        yield Trouble(f"Not running: {', '.join(stopped)}", "", "Run `helm down`, then `helm up`.", True)
    for failure in status.dream.failures:
        title = f"The dream's {failure.phase} phase failed on {day(failure.at)}"
        yield Trouble(title, failure.reason, "`helm dream` tries again.", True)


def _of_chat(status: Status, waits: Sequence[Latency]) -> Iterator[Trouble]:
    model, audition = status.model, "`helm seats audition frontman` tests the engine."
    if model.state == "unavailable":
        title = "There is no chat model, so Helm only records and quotes"
        yield Trouble(
            title, model.detail, "Run `helm doctor` to check the models, then `helm down` and `helm up`.", True
        )
    if model.empty_turns:
        yield Trouble(f"The model gave no reply {counted(model.empty_turns, 'time')} since Helm started", "", audition)
    if model.canary.state == "slipped":
        yield Trouble("The canary slipped", f"{model.canary.detail.capitalize()}.", f"If it goes on, {audition}")
    if slow := [each for each in waits if each.turns >= ENOUGH_TURNS and each.median > QUICK]:
        detail = " ".join(f"The median on the {each.route} route is {seconds(each.median)}." for each in slow)
        yield Trouble("Replies are slow to begin", detail, "`helm models` lists the models; a smaller one is quicker.")


def _of_sources(sources: Report) -> Iterator[Trouble]:
    for folder in sources.watched:
        if not folder.exists:
            yield Trouble("A watched folder is not there", folder.path, "Put it back, or run `helm unwatch FOLDER`.")
    if sources.problems:
        title = f"{counted(len(sources.problems), 'file or record', 'files or records')} could not be read"
        yield Trouble(title, "", "They are under Sources. Mend them, or run `helm sources exclude PATTERN`.")


def _of_calls(today: Sequence[Usage], cap: float) -> Iterator[Trouble]:
    if (spent := sum(row.cost for row in today)) and spent >= NEARLY * cap:
        title = f"Today has cost {dollars(spent)} of the {dollars(cap)} cap"
        yield Trouble(
            title, "Paid work that could pass it waits until tomorrow.", "It is `spending.daily_cap` in helm.toml."
        )
    for row in today:
        if row.failed > max(1, row.calls / 2):
            title = f"{row.failed:,} of the {row.seat}'s {row.calls:,} calls failed today"
            yield Trouble(
                title, row.engine, "`helm seats audition SEAT` tests its engine, and `helm seats set` changes it."
            )

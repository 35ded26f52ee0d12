"""certus, and its freeze, seal and results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, dim, emit_json, note, say
from helm.prose import counted, day

if TYPE_CHECKING:
    from helm.continuity.certus.reports import Report

app = typer.Typer(help="Score capsules against a frozen corpus of probes.", invoke_without_command=True)


@app.callback()
def run(
    context: typer.Context,
    corpus: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A sealed corpus of your own.")] = None,
    engine: Annotated[
        list[str] | None, typer.Option(help="Also score this engine's summary and its tightening. May be repeated.")
    ] = None,
    mechanical: Annotated[
        bool, typer.Option("--mechanical", help="Judge by the keys even if there is a Judge.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from helm.continuity.certus.corpus import SHIPPED_CORPUS, open_corpus
    from helm.continuity.certus.examining import MECHANICAL, examine
    from helm.home.priority import lower_priority
    from helm.home.settings import load_settings
    from helm.interfaces.cli.progress import progress_bar
    from helm.seats.engines.choices import choice_for, parse_choice

    engines, frozen = [parse_choice(each) for each in engine or ()], open_corpus(corpus or SHIPPED_CORPUS)
    store = the_store()
    settings = load_settings(store.home)
    lower_priority()
    with progress_bar("Examining") as progress:
        report = examine(store, settings, frozen, engines, mechanical, progress)
    emit_json(report) if as_json else show(report)
    if report.judge == MECHANICAL and not mechanical and choice_for(settings, "judge").hosted:
        note("The corpus comes from a local-only project, so the Judge seat was not shown it.")


@app.command()
def freeze(
    folder: Path,
    project: Annotated[
        list[str] | None, typer.Option("--project", "-p", metavar="NAME", help="A window of it.")
    ] = None,
    conversation: Annotated[list[str] | None, typer.Option(metavar="ID", help="A window of it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Copy some of your own history into a new folder, with draft probes for you to edit and seal."""
    from helm.continuity.certus import freezing
    from helm.home.settings import load_settings
    from helm.projects.identity import require_project

    store = the_store()
    projects = [found for name in project or () if (found := require_project(store, name))]
    drafted = freezing.freeze(store, load_settings(store.home), folder, projects, conversation or ())
    if as_json:
        emit_json({"folder": str(folder), "blind": False, "windows": drafted})
        return
    for each in drafted:
        say(f"{folder / each.window}: {counted(each.messages, 'message')}, {counted(each.probes, 'draft probe')}")
    say(f"Drafted probes are not blind. Edit each probes.toml, then run `helm certus seal {folder}`.")
    dim("The folder is a copy of your words, which `helm forget` does not erase.")


@app.command()
def seal(folder: Path, as_json: AsJson = False) -> None:
    """Check every probe's quote and hash the files. After this, a corpus that has changed is refused."""
    from helm.continuity.certus import corpus

    sealed = corpus.seal(folder)
    windows, probes = len(sealed.windows), sum(len(window.sheet.probe) for window in sealed.windows)
    if as_json:
        emit_json({"corpus": sealed.digest, "windows": windows, "probes": probes})
    else:
        say(f"Sealed {counted(windows, 'window')} and {counted(probes, 'probe')} as corpus {sealed.digest}.")


@app.command()
def results(
    run: Annotated[str | None, typer.Argument(help="Show this run in full.")] = None, as_json: AsJson = False
) -> None:
    """Every run so far, with your rulings applied. Those with the same corpus and judge can be compared."""
    from helm.continuity.certus.reports import reports_where
    from helm.store.events import SHORT_ID

    store = the_store()
    if run:
        [report] = reports_where(
            store, "SELECT seq FROM certus_runs WHERE id = ?", store.find_id(run, "certus_runs", "run of Certus")
        )
        emit_json(report) if as_json else show(report)
        return
    reports = reports_where(store, "SELECT seq FROM certus_runs")
    rows = (
        f"{each.id[:SHORT_ID]}  {day(each.at):>11}  corpus {each.corpus}  judge {each.judge}: "
        + ", ".join(f"{c.candidate}{f' by {c.engine}' if c.engine else ''} {c.overall:.1f}" for c in each.candidates)
        for each in reports
    )
    emit_json(reports) if as_json else say("\n".join(rows) or "There is no result yet; run `helm certus`.")


def show(report: "Report") -> None:
    from helm.continuity.certus.reports import BAR, WINDOW_BAR
    from helm.store.events import SHORT_ID

    all_, first = report.candidates, report.candidates[0]
    engines = list(dict.fromkeys(each.engine for each in all_ if each.engine))
    rows = [
        ["", *(each.candidate + (f" ({engines.index(each.engine) + 1})" if each.engine else "") for each in all_)],
        ["Overall", *(f"{each.overall:.1f}" for each in all_)],
        ["Clears the bar", *("yes" if each.passes else "no" for each in all_)],
        ["By window"],
        *([f"  {name}", *(f"{each.windows[name]:.0f}" for each in all_)] for name in first.windows),
        ["By class"],
        *([f"  {name}", *(f"{each.classes[name]:.0f}" for each in all_)] for name in first.classes),
        ["Confidently wrong", *(str(sum(mark.score < 0 for mark in each.marks)) for each in all_)],
        ["Valid first time", *(f"{each.reliability:.0%}" for each in all_)],
        ["Retries, failures", *(f"{each.retries}, {each.failures}" for each in all_)],
        ["Register", *(each.register for each in all_)],
    ]
    width = max(len(row[0]) for row in rows)
    for label, *cells in rows:
        say((label.ljust(width) + "".join(cell.rjust(16) for cell in cells)).rstrip())
    say()
    for number, engine in enumerate(engines, 1):
        dim(f"({number}) {engine}")
    dim(f"Run {report.id[:SHORT_ID]}, corpus {report.corpus}, judge {report.judge}.")
    dim(f"The bar is {BAR} overall and {WINDOW_BAR} in each window.")
    if not report.blind:
        say("These probes were not written blind, so the scores may flatter.")
    if report.unquoted:
        say(f"The keys decided {counted(report.unquoted, 'case')} in which the Judge did not quote the text.")
    if waiting := sum(each.waiting for each in all_):
        say(f"In doubt: {counted(waiting, 'score')}. Rule in `helm review`, then see `helm certus results`.")

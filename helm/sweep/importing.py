"""Reading the files and folders that the operator names, once."""

from collections.abc import Callable, Sequence
from pathlib import Path

from helm.errors import BadInput
from helm.projects.identity import ensure_project
from helm.store.ledger import Store
from helm.sweep.files import files_under
from helm.sweep.intake import Intake, Tally
from helm.sweep.sources import exclusions, existing


def import_paths(
    store: Store,
    paths: Sequence[Path],
    project: str | None = None,
    operator_names: tuple[str, ...] = (),
    on_progress: Callable[[int], None] = lambda bytes_left: None,
    mine: bool = False,
) -> tuple[Tally, str | None]:
    """The tally, and a sentence if the import failed: a file that was named could not be read, or nothing could.

    Whatever can be read is, either way. A folder is expected to hold other things than transcripts.
    """
    named = [existing(store, path) for path in paths]
    excluded = exclusions(store)
    files = {
        Path(file): Path(file).stat().st_size
        for path in named
        for file in files_under(str(path), store.home.root, excluded)
    }
    if not files:
        raise BadInput(f"There is no file of a kind that Helm reads in {named[0]}.")
    if project is not None:
        with store.write() as tx:
            project = ensure_project(tx, project)
    left, failure = sum(files.values()), None
    intake = Intake(store, operator_names, project, mine, on_progress=lambda offset: on_progress(left - offset))
    on_progress(left)
    for file, size in files.items():
        if (fault := intake.sweep(file, again=True)) and file in named:
            failure = failure or f"Helm cannot import {file}: {fault}."
        left -= size
    tally = intake.tally
    if tally.problems and not (tally.added or tally.duplicates):
        failure = failure or f"Nothing could be imported. The first problem was {tally.problems[0]}."
    return tally, failure

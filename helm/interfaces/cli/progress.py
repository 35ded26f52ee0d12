"""A progress bar, for a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the amount of work that is left. The largest amount is taken for the whole."""
    if not sys.stderr.isatty():
        yield lambda left: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task, whole = progress.add_task(label, total=None), 0

        def show(left: int) -> None:
            nonlocal whole
            whole = max(whole, left)
            progress.update(task, total=whole, completed=whole - left)

        yield show

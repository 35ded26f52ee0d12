"""`helm demo`."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from helm.home.paths import NAME, Home
from helm.interfaces.cli.browsing import OnlyLink, show
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.interfaces.cli.running import start

app = typer.Typer()


@app.command()
def demo(
    only_link: OnlyLink = False,
    remove: Annotated[bool, typer.Option("--remove", help="Stop the demo and delete it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Look around a fictional home, apart from your own."""
    from helm.home.address import published
    from helm.interfaces.demo import home_in, is_demo, remove_demo

    folder = _folder()
    if remove:
        removed = remove_demo(folder)
        emit_json({"removed": removed}) if as_json else say("The demo is gone." if removed else "There is no demo.")
        return
    home = home_in(folder)
    os.environ["HELM_HOME"] = str(home.root)  # so that nothing from here on can find the operator's own
    if not (is_demo(home) and published(home)):
        _build(folder)
    show(home, only_link, as_json)
    note(f"The demo runs in {folder} until `helm demo --remove`.")


def _folder() -> Path:
    """Beside the operator's home, which is not opened or made."""
    from platformdirs import user_data_path

    from helm.interfaces.demo import is_demo

    own = Path(os.environ.get("HELM_HOME") or user_data_path(NAME, appauthor=False)).expanduser().resolve()
    return own.parent if is_demo(Home(own)) else Path(f"{own}-demo")


def _build(folder: Path) -> None:
    from helm.home.settings import Models
    from helm.interfaces.cli import client
    from helm.interfaces.demo import live_through, new_demo, the_story
    from helm.seats.catalogue import fetch_models

    home, story = new_demo(folder), the_story()
    note("Reading twelve invented days at a pottery studio, and dreaming on them.")
    fetch_models(Models(), note)
    live_through(home, story, datetime.now().astimezone())
    start(home)
    for question in story.questions:
        client.post(home, "/api/chat", text=question)

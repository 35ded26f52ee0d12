"""`helm open`."""

from typing import Annotated

import typer

from helm.home.paths import Home, find_home
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.interfaces.cli.running import start

app = typer.Typer()

OnlyLink = Annotated[bool, typer.Option("--link", help="Print the link and open no browser.")]


@app.command("open")
def open_(
    only_link: OnlyLink = False,
    sign_out: Annotated[bool, typer.Option("--sign-out", help="Sign every browser out.")] = False,
    as_json: AsJson = False,
) -> None:
    """Open Helm in your browser. Starts it if it is down."""
    from helm.home.browsers import sign_out_all

    if sign_out:
        sign_out_all(find_home())
        emit_json({"signed_out": True}) if as_json else say("Every browser is signed out.")
    else:
        show(find_home(), only_link, as_json)


def show(home: Home, only_link: bool, as_json: bool) -> None:
    import webbrowser

    from helm.home.address import published
    from helm.home.browsers import LINK, new_link

    if published(home) is None:
        start(home)
    link = f"{published(home)}/enter?link={new_link(home)}"
    if as_json:
        emit_json({"link": link})
    elif only_link or not webbrowser.open(link):
        note(f"Open this link. It works once, within {LINK // 60} minutes.")
        say(link)
    else:
        say("Helm is open in your browser.")

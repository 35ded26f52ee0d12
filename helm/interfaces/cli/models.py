"""helm models"""

from typing import TYPE_CHECKING

import typer

from helm.home.paths import find_home
from helm.interfaces.cli.output import AsJson, emit_json, note, say

if TYPE_CHECKING:
    from helm.seats.catalogue import Listing

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the local models, which are chosen and why."""
    from helm.home.settings import load_settings
    from helm.seats.catalogue import list_models

    if context.invoked_subcommand is None:
        _show(list_models(load_settings(find_home()).models), as_json)


@app.command()
def fetch(as_json: AsJson = False) -> None:
    """Download the models that are missing, and choose the chat model for this hardware again."""
    from helm.home.settings import load_settings
    from helm.seats.catalogue import fetch_models, list_models

    settings = load_settings(find_home()).models
    fetch_models(settings, note, choose_again=True)
    listings = list_models(settings)
    _show(listings, as_json)
    if any(listing.chosen and not listing.fetched for listing in listings):
        raise typer.Exit(1)


def _show(listings: "list[Listing]", as_json: bool) -> None:
    if as_json:
        emit_json(listings)
        return
    width = max(len(listing.name) for listing in listings)
    for listing in listings:
        size = "not fetched" if listing.bytes is None else f"{listing.bytes / 1e6:,.0f} MB"
        chosen = f"  chosen: {listing.why}" if listing.chosen else ""
        say(f"{listing.role:<8}  {listing.name:<{width}}  {size:>11}{chosen}")

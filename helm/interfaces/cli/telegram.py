"""`helm telegram`: Helm on your phone, through a bot of your own."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from helm.home.paths import find_home
from helm.interfaces.cli.output import AsJson, emit_json, note, say

app = typer.Typer(help="Reach Helm from your phone, through a Telegram bot of your own.", invoke_without_command=True)

_DOWN = "Helm is down, so nothing is sent or received; start it with `helm up`."


@app.callback()
def by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        status(as_json)


@app.command()
def connect(
    server: Annotated[str, typer.Option(help="The Bot API server.", metavar="URL")] = "https://api.telegram.org",
    as_json: AsJson = False,
) -> None:
    """Take a bot's token, typed or on standard input, and print the code that pairs your account."""
    from helm.interfaces.telegram.bot import Bot, checked_server
    from helm.interfaces.telegram.standing import standing
    from helm.orders.phone.pairing import CODE_MINUTES, Link, begin_pairing

    home, server, typed = find_home(), checked_server(server), sys.stdin.isatty()
    token = (typer.prompt("Bot token", hide_input=True, err=True) if typed else sys.stdin.readline(1000)).strip()
    with closing(Bot(server, token)) as bot:
        me = bot.me()
    code = begin_pairing(home, Link(server, me.id, me.username), token)
    url = f"https://t.me/{me.username}?start={code}"
    if as_json:
        emit_json({"bot": me.username, "code": code, "url": url, "minutes": CODE_MINUTES})
        return
    say(f"Within {CODE_MINUTES} minutes, send this code to @{me.username} in a private chat:\n\n    {code}\n")
    say(f"Or open {url}\nWhoever sends it first speaks to Helm as you. Telegram can read all that passes in that chat.")
    if not standing(home).running:
        note(_DOWN)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the pairing, and any failure that stands."""
    from helm.interfaces.telegram.standing import standing

    now = standing(find_home())
    if as_json:
        emit_json(now)
        return
    states = {
        "off": "Telegram is not connected; `helm telegram connect` sets it up.",
        "pairing": f"@{now.bot} is waiting for the code.",
        "expired": f"The code for @{now.bot} has expired; `helm telegram connect` makes another.",
        "paired": f"@{now.bot} is paired with account {now.account}, through {now.server}.",
    }
    say(states[now.state])
    for failure in now.failures:
        say(f"{failure.duty.capitalize()} has failed since {failure.since:%d %b %H:%M}: {failure.what}")
    if now.state != "off" and not now.running:
        say(_DOWN)


@app.command()
def disconnect(as_json: AsJson = False) -> None:
    """End the pairing and delete the token, at once."""
    from helm.interfaces.telegram.standing import DUTIES, clear_failure
    from helm.orders.phone.pairing import unlink

    link = unlink(home := find_home())
    for duty in DUTIES:
        clear_failure(home, duty)
    if as_json:
        emit_json({"bot": link.username if link else None})
    elif link:
        say(f"Disconnected @{link.username}. The chat stays with Telegram until you delete it there.")
    else:
        say("Telegram was not connected.")

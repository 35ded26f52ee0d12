"""seats and usage."""

import sys
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.home.paths import find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import day

app = typer.Typer(help="List the seats; set or audition an engine.", invoke_without_command=True)

Engine = typer.Argument(help="`local`, or PROVIDER:MODEL[@URL].")


@app.callback()
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.home.settings import load_settings
    from helm.seats.roster import roster

    store = the_store()
    rows = roster(store, load_settings(store.home))
    emit_json(rows) if as_json else say("\n".join(f"{row.seat:<12}{row.engine:<40} {row.verdict}" for row in rows))


@app.command("set")
def set_(
    seat: str,
    engine: Annotated[str, Engine],
    key: Annotated[bool, typer.Option("--key", help="Ask for the provider's key, or read it from stdin.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put an engine in a seat."""
    from helm.home.keys import save_key
    from helm.home.settings import save_setting
    from helm.seats.engines.choices import LOCAL, PROVIDERS, known_seat, parse_choice

    home, choice, seat = find_home(), parse_choice(engine), known_seat(seat)
    if key and choice != LOCAL:
        secret = (
            typer.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
        ).strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise BadInput("That is not a key; nothing was changed.")
        save_key(home, choice.url, secret)
    if choice != LOCAL and PROVIDERS[choice.provider].variable and not choice.key(home):
        raise BadInput(f"{choice.provider} needs a key; add --key. Nothing was changed.")
    save_setting(home, "seats", seat, str(choice))
    emit_json({"seat": seat, "engine": str(choice), "hosted": choice.hosted}) if as_json else say(
        f"The {seat} is now {choice}."
    )
    if choice.hosted:
        note("What this seat is asked will leave this computer, except from local-only projects.")
    if seat == "frontman":
        note("Run `helm down` and `helm up` for it to take effect.")


@app.command()
def audition(seat: str, engine: Annotated[str | None, Engine] = None, as_json: AsJson = False) -> None:
    """Test a seat's engine, or a candidate for it, on a fixed script, and record the result."""
    from helm.frontman.seated import audition_register
    from helm.home.settings import load_settings
    from helm.interfaces.cli.progress import progress_bar
    from helm.seats import auditioning
    from helm.seats.engines.choices import LOCAL, choice_for, known_seat, parse_choice
    from helm.seats.roster import scores, verdict

    store, seat = the_store(), known_seat(seat)
    settings = load_settings(store.home)
    choice = parse_choice(engine) if engine else choice_for(settings, seat)
    with progress_bar("Auditioning") as show:
        result = auditioning.audition(store, settings, seat, choice, show)
        if seat == "frontman" and choice != LOCAL:  # the local model sets its own baseline, as it speaks in the chat
            audition_register(store, settings, choice)
    emit_json(result) if as_json else say(f"{result.engine}: {scores(result)}\nAs the {seat}: {verdict(result, seat)}.")


@app.command()
def auditions(as_json: AsJson = False) -> None:
    """Every audition so far. Those with the same script can be compared."""
    from helm.seats.auditions import all_auditions
    from helm.seats.roster import scores

    found = all_auditions(the_store())
    rows = (
        f"{day(each.at):>11}  script {each.result.script[:6]}  {each.result.engine}: {scores(each.result)}"
        for each in found
    )
    emit_json(found) if as_json else say(
        "\n".join(rows) or "No engine has auditioned; try `helm seats audition thinker`."
    )


def usage(
    days: Annotated[int, typer.Option(min=1, max=36_500)] = 7, project: InProject = None, as_json: AsJson = False
) -> None:
    """Show the calls made to models, their tokens and their cost."""
    from helm.home.settings import load_settings
    from helm.projects.identity import require_project
    from helm.seats import spending

    store = the_store()
    rows, cap = (
        spending.usage(store, days, require_project(store, project)),
        load_settings(store.home).spending.daily_cap,
    )
    if as_json:
        emit_json({"today": spending.spent_today(store), "daily_cap": cap, "usage": rows})
        return
    say(f"Today: ${spending.spent_today(store):.2f} of ${cap:.2f}.")
    for row in rows:
        calls = f"{row.calls:,} calls, {row.failed:,} failed, {row.tokens_in:,} in, {row.tokens_out:,} out"
        dim(f"  {row.day}  {row.seat:<11}${row.cost:.4f}  {row.engine}: {calls}")

"""seats and usage."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput
from helm.home.paths import find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import day

if TYPE_CHECKING:
    from helm.seats.auditions import Auditioned

app = typer.Typer(help="List the seats; set or audition an engine.", invoke_without_command=True)

Engine = typer.Argument(help="`local`, or PROVIDER:MODEL[@URL].")


@app.callback()
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    from helm.home.settings import load_settings
    from helm.seats.auditions import latest_audition
    from helm.seats.engines.choices import SEATS, choice_for, engine_name

    store = the_store()
    settings, rows = load_settings(store.home), []
    for seat in SEATS:
        choice = choice_for(settings, seat)
        audition = latest_audition(store, engine := engine_name(settings, choice))
        rows.append(
            {
                "seat": seat,
                "engine": engine,
                "hosted": choice.hosted,
                "verdict": _verdict(audition, seat),
                "audition": audition,
            }
        )
    emit_json(rows) if as_json else say("\n".join("{seat:<12}{engine:<40} {verdict}".format(**row) for row in rows))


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

    store, seat = the_store(), known_seat(seat)
    settings = load_settings(store.home)
    choice = parse_choice(engine) if engine else choice_for(settings, seat)
    with progress_bar("Auditioning") as show:
        result = auditioning.audition(store, settings, seat, choice, show)
        if seat == "frontman" and choice != LOCAL:  # the local model sets its own baseline, as it speaks in the chat
            audition_register(store, settings, choice)
    emit_json(result) if as_json else say(f"{_scores(result)}\nAs the {seat}: {_verdict(result, seat)}.")


@app.command()
def auditions(as_json: AsJson = False) -> None:
    """Every audition so far. Those with the same script can be compared."""
    from helm.seats.auditions import all_auditions

    found = all_auditions(the_store())
    rows = (f"{day(each.at):>11}  script {each.result.script[:6]}  {_scores(each.result)}" for each in found)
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


def _verdict(result: "Auditioned | None", seat: str) -> str:
    if result is None:
        return "not auditioned"
    return f"fell short on {', '.join(short)}" if (short := result.shortfalls(seat)) else "qualified"


def _scores(result: "Auditioned") -> str:
    shares = (f"{test} {getattr(result, test):.0%}" for test in ("content", "structure", "grounding", "tools"))
    return f"{result.engine}: first content {result.first_content:.2f} s, {', '.join(shares)}"

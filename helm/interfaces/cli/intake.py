"""`helm intake`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput, HelmError
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, emit_json, note, say
from helm.prose import printable
from helm.store.events import SHORT_ID, Authority, Event

if TYPE_CHECKING:
    from helm.tetraform.intake import Drafted, Intake, Interviewer

RESUME = "`helm intake --resume`"


def intake(
    resume: Annotated[bool, typer.Option("--resume", help="Carry on the latest intake.")] = False,
    file: Annotated[bool, typer.Option("--file", help="File the statement as research, without asking.")] = False,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """Turn symptoms into a problem statement, and offer it as research. From a pipe, each line is an answer."""
    from helm.home.settings import load_settings
    from helm.home.supervisor import is_running
    from helm.projects.identity import require_project
    from helm.tetraform.intake import Intake, Interviewer

    store, talking = the_store(), sys.stdin.isatty() and sys.stderr.isatty()
    scope = require_project(store, project)
    talk = Intake.latest(store, scope) if resume else Intake(store, scope)
    if order := talk.order():
        raise BadInput(
            f"The latest intake is already filed, as order {order[:SHORT_ID]}; `helm intake` starts another."
        )
    try:
        parietal = Interviewer(talk, load_settings(store.home))
        _interview(talk, parietal, talking)
        statement = talk.statement() or talk.draft(_wording(parietal))
        if reviewing := talking and not file:
            statement, file = _review(talk, statement)
    except (KeyboardInterrupt, EOFError):
        note(f"Your answers are kept; {RESUME} carries on." if talk.sources() else "Nothing was kept.")
        raise typer.Abort from None
    order = talk.file(statement) if file else None
    if as_json:
        emit_json({"statement": statement.payload.text, "order": order})
    elif not (reviewing and sys.stdout.isatty()):
        say(statement.payload.text)
    if not order:
        note(f"Kept, and not filed; {RESUME} brings it back, and --file files it.")
    else:
        start = "" if is_running(store.home) else " It starts after `helm up`."
        note(f"Filed as research; `helm run watch {order[:SHORT_ID]}` follows it.{start}")


def _interview(talk: "Intake", parietal: "Interviewer", talking: bool) -> None:
    from helm.tetraform.intake import TOPICS

    topics = talk.topics_left()
    if talking and topics:
        note("Enter skips a question. Ctrl-C stops, and keeps your answers.")
    # A pipe cannot see a follow-up, so it is asked none. Lines past the last question are not dropped.
    piped = (
        [] if talking or not topics else sys.stdin.buffer.read().decode(errors="replace").split("\n", len(topics) - 1)
    )
    for topic in topics:
        question = TOPICS[topic].question
        answer = _answer(question) if talking else piped.pop(0).strip() if piped else ""
        while not answer and not talk.sources():
            if not talking:
                raise BadInput(
                    "The first line must say what you see, and the next four: since when, what was tried, constraints, what solved looks like."
                )
            answer = _answer("This one is needed: what is going wrong?")
        if answer:
            talk.hear(topic, question, answer)
            if talking and (more := _follow_up(parietal)) and (answer := _answer(more)):
                talk.hear(topic, more, answer)


def _follow_up(parietal: "Interviewer") -> str | None:
    try:
        return parietal.follow_up() if parietal.qualified else None
    except HelmError as error:
        note(f"{error} Going on without it.")
        parietal.qualified = False
        return None


def _wording(parietal: "Interviewer") -> dict[str, str]:
    try:
        return parietal.wording() if parietal.qualified else {}
    except HelmError as error:
        note(f"{error} The statement is in your own words.")
        return {}


def _review(talk: "Intake", statement: "Event[Drafted]") -> tuple["Event[Drafted]", bool]:
    """The statement as the operator left it, and whether to file it."""
    note(f"\n{statement.payload.text}")
    while True:
        match _answer("File it as research, edit it, or keep it for later? [f/e/K]").lower():
            case "f" | "file" | "y" | "yes":
                return statement, True
            case "" | "k" | "keep" | "n" | "no":
                return statement, False
            case "e" | "edit":
                if edited := _answer("Esc and then Enter ends the edit.", statement.payload.text):
                    statement = talk.keep(edited, Authority.OPERATOR)


def _answer(question: str, editing: str = "") -> str:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    typer.secho(f"\n{printable(question)}", bold=True, err=True)
    session: PromptSession[str] = PromptSession(output=create_output(sys.stderr), multiline=bool(editing))
    return session.prompt("" if editing else "> ", default=printable(editing)).strip()

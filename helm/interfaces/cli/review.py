"""`helm review`: the queue, with one key for each ruling."""

import select
import shutil
import sys
import textwrap
from typing import TYPE_CHECKING

import typer

from helm.errors import BadInput
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, InProject, dim, emit_json, note, say
from helm.prose import day, one_line, printable
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.briefing.approvals import Approval
    from helm.briefing.review import Question, Ruling
    from helm.store.ledger import Store

EMPTY = "Nothing awaits review."
MOST_QUOTED = 4  # of each role, the latest
_KEYS: "dict[Ruling, tuple[str, str]]" = {
    "ratify": ("r", "ratify"),
    "edit": ("e", "edit"),
    "reject": ("x", "reject"),
    "earlier": ("1", "keep 1"),
    "later": ("2", "keep 2"),
    "both": ("b", "keep both"),
}
_COLOURS = {"added": "green", "removed": "red", "hunk": "cyan"}
_LABELS = {"earlier": "1", "later": "2", "said": "you", "proposal": "offered"}


def review(project: InProject = None, as_json: AsJson = False) -> None:
    """Rule on approvals, beliefs, conflicts, doubtful decisions and merges, one key each. Without a terminal, list them."""
    from helm.briefing.approvals import approvals
    from helm.briefing.review import queue
    from helm.projects.identity import require_project
    from helm.projects.lookalikes import propose_merges

    store = the_store()
    scope = require_project(store, project)
    if not store.alarm_reason():
        propose_merges(store)
    asked, questions = approvals(store, scope), queue(store, scope)
    if as_json:
        emit_json([*asked, *questions])
    elif not (asked or questions):
        say(EMPTY)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        if all(_approve(store, approval) for approval in asked):
            _walk(store, scope, questions)
    else:
        for approval in asked:
            _show_approval(approval)
        for number, question in enumerate(questions, 1):
            _show(question, number, len(questions))


def _approve(store: "Store", approval: "Approval") -> bool:
    """Whether to go on."""
    from helm.briefing.approvals import answer
    from helm.orders.queue import Refused

    _show_approval(approval)
    key = _pressed({"y": "allow", "n": "refuse", "s": "skip", "q": "quit"})
    if key in ("y", "n"):
        try:
            say(answer(store, approval.id, key == "y"))
        except Refused as error:
            note(str(error))
    return key != "q"


def _show_approval(approval: "Approval") -> None:
    from helm.briefing.approvals import lines_of

    say()
    typer.secho(f"Approval for order {approval.order[:SHORT_ID]}", bold=True)
    dim(one_line(approval.task))
    for part, line in lines_of(approval):
        typer.secho(line, fg=_COLOURS.get(part))


def _walk(store: "Store", scope: str | None, questions: "list[Question]") -> None:
    """It stays at the end for one more key, so that the last ruling can be undone too."""
    from helm.briefing.review import queue, rule, undo

    place, ruled = 0, list[int]()
    while place < len(questions) or ruled:
        question = questions[place] if place < len(questions) else None
        keys = dict(_KEYS[ruling] for ruling in question.rulings) | {"s": "skip"} if question else {}
        _show(question, place + 1, len(questions)) if question else say("\nThat is all of them.")
        key = _pressed(keys | ({"u": "undo"} if ruled else {}) | {"q": "quit"})
        try:
            if key == "q":
                break
            if key == "u":
                place = ruled.pop()
                say(undo(store, questions[place].id))
            elif key == "s":
                place += 1
            elif question:
                ruling = next(ruling for ruling in question.rulings if _KEYS[ruling][0] == key)
                text = _edited(question.text) if ruling == "edit" else None
                if text != "":
                    say(rule(store, question.id, ruling, text))
                    ruled.append(place)
                    place += 1
        except BadInput as error:
            note(str(error))
    shown = {question.id for question in questions}
    if any(question.id not in shown for question in queue(store, scope)):
        dim("More have moved up; `helm review` goes on with them.")


def _show(question: "Question", number: int, total: int) -> None:
    width = min(shutil.get_terminal_size().columns, 100) - 1
    say()
    typer.secho(f"{question.kind.capitalize()} {question.id[:SHORT_ID]} ({number} of {total})", bold=True)
    if question.kind != "conflict":
        say(textwrap.fill(one_line(question.text, 400), width))
    dim(textwrap.fill(question.why, width))
    for role in dict.fromkeys(piece.role for piece in question.evidence):
        pieces = [piece for piece in question.evidence if piece.role == role]
        for piece in pieces[-MOST_QUOTED:]:
            lead = f"  {_LABELS.get(role, role):<{1 if question.kind == 'conflict' else 7}}  {day(piece.at):>11}  "
            quote = f"“{one_line(piece.text, 240)}” ({piece.source.where})"
            say(textwrap.fill(quote, max(width, 40), initial_indent=lead, subsequent_indent=" " * len(lead)))
        if earlier := len(pieces[:-MOST_QUOTED]):
            dim(f"  and {earlier} earlier")


def _pressed(keys: dict[str, str]) -> str:
    """An arrow key is one key that means nothing here, though it ends in a letter. Nor does pasted text rule."""
    from prompt_toolkit.input import create_input

    terminal = create_input()
    with terminal.raw_mode():
        typer.echo("   ".join(f"{typer.style(key, bold=True)} {label}" for key, label in keys.items()))
        while not terminal.closed:
            select.select([terminal.fileno()], [], [])
            typed = "".join(press.data for press in terminal.read_keys()).lower()
            if typed in keys:
                return typed
            if "\x03" in typed or "\x04" in typed:
                break
    return "q"


def _edited(text: str) -> str:
    """Empty if the operator thought better of it."""
    from prompt_toolkit import prompt

    try:
        return prompt("In your words: ", default=printable(text)).strip()
    except (EOFError, KeyboardInterrupt):
        return ""

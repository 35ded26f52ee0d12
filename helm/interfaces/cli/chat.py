"""The terminal chat, and `helm ask`."""

import re
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import HelmError
from helm.home.paths import Home, find_home
from helm.interfaces.cli import orders
from helm.interfaces.cli.output import AsJson, InProject, OffRecord, dim, emit_json, note, say
from helm.interfaces.cli.running import start
from helm.prose import printable
from helm.store.events import SHORT_ID

if TYPE_CHECKING:
    from helm.frontman.replies import Reply

HISTORY = 200  # earlier lines that the up arrow reaches

_AN_ADDRESS = re.compile(r"[^\s!?,:{}]{1,20}(?: [^\s!?,:{}]{1,20}){0,2}")

app = typer.Typer()

InConversation = Annotated[str | None, typer.Option("--conversation", help="Carry on this conversation.", metavar="ID")]


@app.command()
def ask(
    text: list[str],
    conversation: InConversation = None,
    project: InProject = None,
    off_record: OffRecord = False,
    as_json: AsJson = False,
) -> None:
    """Say one thing to Helm. Starts it if it is down."""
    from helm.interfaces.cli import client
    from helm.interfaces.cli.deliveries import confirm
    from helm.memory.words import checked

    home = find_home()
    fields = {
        "text": checked(" ".join(text)),
        "conversation": conversation,
        "project": project,
        "off_record": off_record,
    }
    _ensure_up(home)
    if as_json:
        emit_json(reply := client.chat(home, lambda piece: None, **fields))
        confirm(home, reply.deliveries)
    else:
        _streamed(home, **fields)


@app.command()
def chat(conversation: InConversation = None, project: InProject = None, off_record: OffRecord = False) -> None:
    """Open the chat. This is what `helm` alone does."""
    from helm.frontman.replies import conversation_id

    home = find_home()
    conversation = conversation_id(conversation)
    fields = {"conversation": conversation, "project": project, "off_record": off_record}
    if not sys.stdin.isatty():
        for line in filter(str.strip, sys.stdin):
            _ensure_up(home)
            _streamed(home, text=line.strip(), **fields)
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import InMemoryHistory

    from helm.interfaces.cli.deliveries import delivering
    from helm.interfaces.cli.drafts import Drafts

    _ask_address(home)
    start(home)
    session: PromptSession[str] = PromptSession(history=InMemoryHistory(_earlier_lines()))
    drafts = Drafts(home, fields)
    session.default_buffer.on_text_changed += lambda buffer: drafts.typed(buffer.text)
    dim("Helm is listening. Ctrl-C stops a reply, and Ctrl-D leaves; Helm keeps running.")
    while True:
        try:
            with nullcontext() if off_record else delivering(home, conversation), drafts:
                text = session.prompt([("bold", "off the record> " if off_record else "> ")])
            if text.strip() in ("/quit", "/exit"):
                return
            if text.startswith("/reply "):
                order, _, words = text.removeprefix("/reply ").strip().partition(" ")
                orders.reply(order, [words])
            elif text.strip():
                _ensure_up(home)
                _streamed(home, text=text, **fields)
                say()
        except KeyboardInterrupt:
            say()
        except EOFError:
            return
        except HelmError as error:
            note(str(error))


def _streamed(home: Home, **fields: object) -> "Reply":
    from helm.interfaces.cli import client
    from helm.interfaces.cli.deliveries import deliver

    reply = client.chat(home, lambda piece: print(printable(piece), end="", flush=True), **fields)
    say()
    for hit in reply.evidence:
        dim(f"  {hit.where}, {hit.when}, id {hit.id[:SHORT_ID]}")
    deliver(home, reply.deliveries)
    return reply


def _ensure_up(home: Home) -> None:
    from helm.home.address import published

    if published(home) is None:
        start(home)


def _ask_address(home: Home) -> None:
    from helm.home.settings import load_settings, save_setting
    from helm.home.supervisor import stop

    operator = load_settings(home).operator
    if operator.address is None:
        ask = 'How shall I address you? ("none" for no address)'
        while not _AN_ADDRESS.fullmatch(answer := typer.prompt(ask, default=operator.addressed_as).strip()):
            say("Give a name or a title, of up to three words.")
        address = "" if answer.lower() == "none" else answer
        save_setting(home, "operator", "address", address)
        if address != operator.addressed_as:
            stop(home)  # the seed is read at each wake


def _earlier_lines() -> list[str]:
    """From the ledger and not a history file, so that they are masked and can be forgotten."""
    from helm.interfaces.cli.opening import the_store
    from helm.memory.words import Message

    recent = "seq > (SELECT max(seq) FROM events) - 50000"
    typed = f"WHERE {recent} AND authority = 'operator' AND body ->> '$.source.via' = 'chat' ORDER BY seq DESC LIMIT ?"
    return [event.payload.text for event in reversed(the_store().events(Message, typed, HISTORY))]

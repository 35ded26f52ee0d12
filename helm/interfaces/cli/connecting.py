"""connect and disconnect."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from helm.errors import BadInput
from helm.interfaces.cli.keeping import Yes, ask_first
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, note, say

if TYPE_CHECKING:
    from helm.interfaces.hooks.connections import Plan
    from helm.store.ledger import Store

app = typer.Typer()

_AGENTS = "claude-code, codex or gemini."


@app.command()
def connect(agent: Annotated[str, typer.Argument(help=_AGENTS)], yes: Yes = False, as_json: AsJson = False) -> None:
    """Give a coding agent Helm's memory, and sweep its transcripts. It shows each change first."""
    from helm.home.supervisor import is_running
    from helm.interfaces.hooks import connections, relay

    store = the_store()
    changed = _go_ahead(store, connections.plan_connecting(store, agent), yes, as_json)
    if agent == connections.CLAUDE_CODE:
        with suppress(OSError):  # any call has a running frontman begin to keep capsules warm
            relay.ask(str(store.home.root), b"{}", 1)
    if not as_json:
        done = f"Connected {agent}, from its next conversation." if changed else f"{agent} is already connected."
        say(done + ("" if is_running(store.home) else " Helm is down; `helm up` starts it."))


@app.command()
def disconnect(
    agent: Annotated[str | None, typer.Argument(help=f"{_AGENTS} Needed only if several are connected.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take Helm out of a coding agent's settings, and stop sweeping it. What was read stays."""
    from helm.interfaces.hooks import connections

    store = the_store()
    if agent is None:
        if len(agents := connections.connected(store.home)) != 1:
            raise BadInput(f"Say which: {' or '.join(agents)}." if agents else "No coding agent is connected.")
        [agent] = agents
    changed = _go_ahead(store, connections.plan_disconnecting(store, agent), yes, as_json)
    if not as_json:
        say(f"Disconnected {agent}. What was read from it stays." if changed else f"{agent} is not connected.")


def _go_ahead(store: "Store", plan: "Plan", yes: bool, as_json: bool) -> bool:
    from helm.interfaces.hooks.connections import carry_out

    changed, show = bool(plan.edits or plan.folders), note if as_json else say
    if not (as_json and yes):
        for edit in plan.edits:
            verb = "Create" if edit.before is None else "Delete" if edit.after is None else "Change"
            show(f"{verb} {edit.path}:\n{edit.diff}\n")
        for folder in plan.folders:
            show(f"Sweep {folder}, with all that is already in it." if plan.connection else f"Stop sweeping {folder}.")
    if changed and not yes:
        ask_first("Make these changes?")
    carry_out(store, plan)
    if as_json:
        files = [{"path": str(edit.path), "diff": edit.diff} for edit in plan.edits]
        emit_json({"agent": plan.agent, "connected": bool(plan.connection), "files": files, "folders": plan.folders})
    return changed

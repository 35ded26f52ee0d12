"""`command`: development work by a command line that the operator configured, such as a coding agent."""

import shlex
from pathlib import Path

from helm.errors import BadInput, HelmError
from helm.home.settings import Settings
from helm.orders.commands import run_command
from helm.orders.run import Result, Run, is_yes
from helm.projects.policy import policy_of
from helm.prose import abridged
from helm.store.events import Authority
from helm.store.ledger import Reader
from helm.store.masking import mask

SECONDS = 6 * 3600
LONGEST_PIECE = 200_000  # characters kept of what it prints in a few seconds
RESULT = 4000  # characters from the end of its output
TASK = "{task}"


def command_for(
    store: Reader, settings: Settings, name: str | None, project: str | None
) -> tuple[tuple[str, ...], Path]:
    name = name or (next(iter(settings.commands)) if len(settings.commands) == 1 else None)
    if not (argv := settings.commands.get(name or "")):
        known = ", ".join(settings.commands) or "none yet"
        raise BadInput(f"Give --using and one of the [commands] in helm.toml ({known}).")
    if not (folder := policy_of(store, project).workspace):
        raise BadInput("A command order needs a --project that has a workspace; see `helm project set`.")
    return argv, Path(folder)


def command(run: Run) -> Result:
    """The operator's filing it is their approval, except where it could carry a local-only project's text away."""
    order, task = run.order, run.order.payload.text
    argv, folder = command_for(run.store, run.settings, order.payload.using, order.project)
    private = policy_of(run.store, order.project).local_only
    if order.authority is not Authority.OPERATOR or private:
        why = (
            "The project is local-only, and Helm cannot see what a command sends."
            if private
            else "An agent filed this."
        )
        if not is_yes(
            run.ask("approval", f"{why} May `{shlex.join(argv)}` work on it in {folder}?\n\n{task}\n\nReply yes or no.")
        ):
            raise HelmError("You did not allow it.")

    def work() -> tuple[int, str]:
        tail = ""

        def keep(output: str) -> None:
            nonlocal tail
            piece = abridged(mask(output, run.store.secrets())[0], LONGEST_PIECE)
            tail = (tail + run.note(piece))[-RESULT:]

        as_text = f" {task}" if task.startswith("-") else task  # or it would be read as an option
        filled = [as_text if argument == TASK else argument for argument in argv]
        code = run_command(filled, folder, keep, SECONDS, "" if TASK in argv else task, with_keys=True)
        return code, tail.strip()

    code, tail = run.step("exit", tuple[int, str], work, Authority.TOOL)
    if code:
        raise HelmError(f"{argv[0]} exited with {code}.\n{tail}")
    return Result(tail or f"{argv[0]} finished and printed nothing.")

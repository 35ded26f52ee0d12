"""What a seat can do during an order. Reads are free; the rest waits for the operator unless they have granted it."""

import json
import shlex
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from helm.errors import BadInput, HelmError
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.orders import outside
from helm.orders.commands import run_command
from helm.orders.run import Run, is_yes
from helm.orders.workspace import Workspace
from helm.projects.policy import Tier, local_only, policy_of
from helm.prose import abridged
from helm.seats.encoders import Embedder
from helm.seats.engines.protocol import Tool, ToolUse
from helm.store.events import Authority, id_of
from helm.store.masking import mask

LONGEST_RESULT = 16_000  # characters
COMMAND_SECONDS = 1800
NOT_DONE, SUCCEEDED = "Not done.", "Exit code 0."  # how a refusal begins, and a command that succeeded


class _Action(NamedTuple):
    do: Callable[[], str]
    tier: Tier | None = None
    preview: Callable[[], str] = str


class Toolbox:
    def __init__(self, run: Run, hosted: bool) -> None:
        self._run, self._hosted = run, hosted
        self._policy = policy_of(run.store, run.order.project)
        folder = self._policy.workspace
        self._workspace = Workspace(run.store, run.order.project, Path(folder)) if folder else None
        # An agent's order gets none of the operator's standing grants.
        self._grants = self._policy.grants if run.order.authority is Authority.OPERATOR else ()

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        own = [_tool("recall", "Search everything that the operator and their AI tools have said.", "query")]
        if self._workspace:
            own += [
                _tool("read_file", 'Read a file, or list a folder such as ".", in the workspace.', "path"),
                _tool("search_files", "Find the lines in the workspace that hold some text.", "text"),
                _tool("write_file", "Write the whole of a file in the workspace.", "path", "text"),
            ]
        if self._workspace and self._policy.commands:
            own.append(_tool("run_command", f"Run exactly one of: {json.dumps(self._policy.commands)}", "command"))
        return *own, *(Tool(name, tool.description, tool.parameters) for name, (_, tool) in self._outside.items())

    def recall(self, query: str, k: int = 8, width: int = 600) -> str:
        """For a hosted seat, as if the local-only projects did not exist."""
        hidden = tuple(local_only(self._run.store)) if self._hosted else ()
        hits = self._recall.search(Query(query, k, self._run.order.project, evidence_only=True, hidden=hidden))
        lines = []
        for hit in hits:
            self._run.saw(hit.id, *(source for standing in hit.statements for source in standing.sources))
            rulings = [
                f" [decided: {s.text}]" for s in hit.statements if s.status == "in_force" and s.text not in hit.text
            ]
            marks = [" [since superseded or revoked]"] if any(s.outdated for s in hit.statements) else []
            who = "the operator" if hit.authority is Authority.OPERATOR else hit.who
            lines.append("".join([f"- {hit.when}, {who} ({hit.where}): {hit.text[:width]}", *rulings, *marks]))
        return "\n".join(lines) or "Nothing is on record."

    def use(self, step: str, use: ToolUse) -> str:
        """A refusal or a failure is a result too, so that the seat can try another way."""
        run = self._run
        if run.finished(step):
            return run.step(step, str, str)
        try:
            action = self._action(use)
            if action.tier and (refusal := self._refusal(step, action)):
                raise BadInput(refusal)
        except (BadInput, OSError) as error:
            complaint = _complaint(error)
            return run.step(step, str, lambda: complaint, Authority.HARNESS)
        return run.step(step, str, lambda: self._outcome(action), Authority.TOOL)

    def _refusal(self, step: str, action: _Action) -> str | None:
        """Approval is of one preview, once. If the file has changed or the round is being redone, it asks again."""
        preview, _ = mask(action.preview(), self._run.store.secrets())
        if action.tier in self._grants:
            return None
        reply = self._run.ask(
            f"{step} approval {id_of(preview, sorted(self._run.sources))}",
            f"{preview}\n\nReply yes to allow it, or say why not.",
        )
        return None if is_yes(reply) else f"The operator did not allow it, and said: {reply}"

    def _outcome(self, action: _Action) -> str:
        try:
            return abridged(mask(action.do(), self._run.store.secrets())[0], LONGEST_RESULT) or "(nothing)"
        except (HelmError, OSError) as error:
            return _complaint(error)

    def _action(self, use: ToolUse) -> _Action:
        space = self._workspace
        if use.name in self._outside:
            server, tool = self._outside[use.name]
            shown = f"May it use {tool.name} on {server}, with {json.dumps(use.arguments, ensure_ascii=False)}?"
            return _Action(
                lambda: outside.use_tool(server, self._run.settings.mcp[server], tool.name, use.arguments),
                "tools",
                lambda: shown,
            )
        match use.name, use.arguments:
            case "recall", {"query": str(query)}:
                return _Action(lambda: self.recall(query))
            case "read_file", {"path": str(path)} if space:
                return _Action(lambda: space.read(path))
            case "search_files", {"text": str(text)} if space:
                return _Action(lambda: space.search(text))
            case "write_file", {"path": str(path), "text": str(text)} if space:
                if space.size(path) > LONGEST_RESULT:  # it has read only part of that file, and would lose the rest
                    raise BadInput("That file is too long to rewrite whole.")
                return _Action(
                    lambda: space.write(path, text),
                    "write",
                    lambda: f"May it write this?\n\n{space.diff(path, text) or path}",
                )
            case "run_command", {"command": str(command)} if space:
                if command not in self._policy.commands:
                    raise BadInput("That command is not on the allow-list.")
                return _Action(
                    lambda: _ran(command, space.root), "command", lambda: f"May it run `{command}` in {space.root}?"
                )
        raise BadInput("There is no such tool, or its arguments are wrong.")

    @cached_property
    def _outside(self) -> dict[str, tuple[str, Tool]]:
        servers = self._run.settings.mcp

        def listed() -> dict[str, tuple[str, Tool]]:
            return {
                outside.tool_name(n, t.name): (n, t)
                for n, server in servers.items()
                for t in outside.tools_of(n, server)
            }

        found = self._run.step("outside tools", dict[str, tuple[str, Tool]], listed, Authority.TOOL) if servers else {}
        return {name: entry for name, entry in found.items() if entry[0] in servers}

    @cached_property
    def _recall(self) -> Recall:
        return Recall(self._run.store, Embedder(self._run.settings.models.embedder))


def _tool(name: str, description: str, *strings: str) -> Tool:
    properties = {string: {"type": "string"} for string in strings}
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(strings)})


def _ran(command: str, folder: Path) -> str:
    output: list[str] = []
    code = run_command(shlex.split(command), folder, output.append, COMMAND_SECONDS)
    return f"Exit code {code}.\n{''.join(output)}"


def _complaint(error: HelmError | OSError) -> str:
    return f"{NOT_DONE} {error.strerror if isinstance(error, OSError) else error}"

"""Every route, page, hook and MCP tool of a running Helm."""

import http.client
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from everything_clock import Clock
from everything_commands import lines
from everything_home import PROJECT, Blanks
from recall_scale import COMMAND

from helm import interfaces
from helm.errors import BadInput
from helm.home import browsers, tokens
from helm.home.address import published
from helm.home.paths import Home, write_private
from helm.interfaces.api.guard import cookie_name
from helm.interfaces.hooks import relay
from helm.interfaces.hooks.connections import HOOK_CALLER
from helm.projects.identity import require_project
from helm.store.ledger import Store

REPEATS = 3  # of what changes nothing
READS = """
/api/status; /api/recall?q=camping+trip; /api/recall?q=camping+trip&kind=fact; /api/recall?q=camping&kind=decision;
/api/recall?q=camping+trip&project={project}; /api/recall?q=tour&person=Calvin; /api/deliveries; /api/orders/{order};
/v1/models; /v1/models/helm; /; /today; /chat; /source/{message}; /review; /review/beliefs; /memory; /memory?q=camping;
/memory/decisions; /memory/decisions/{decision}; /memory/promises; /memory/promises?closed=true; /memory/people;
/memory/people/{entity}; /memory/correct/{message}; /memory/forget/{message}; /projects; /projects/{project_id};
/projects/records/{checkpoint}; /orders; /orders/results; /orders/{order}; /health
"""
_EXTERNAL = ("/api/orders", {"text": "Count the forks", "kind": "external"})
WRITES: list[tuple[str, dict[str, Any]]] = [
    ("/api/chat", {"text": "What did Calvin buy?"}),
    ("/api/chat/draft", {"text": "Where did"}),
    ("/v1/chat/completions", {"model": "helm", "messages": [{"role": "user", "content": "What did I decide?"}]}),
    *(_EXTERNAL, ("/api/orders/claim", {}), ("/api/orders/{order}/renew", {"fence": "{fence}"})),
    ("/api/orders/{order}/answer", {"text": "Nine", "fence": "{fence}"}),
    *(_EXTERNAL, ("/api/orders/{order}/cancel", {}), _EXTERNAL, ("/orders/{order}/answer", {"text": "Nine"})),
    *(("/orders", {"text": "Why is grass green?", "when": "in 30 days"}), ("/orders/{order}/cancel", {})),
    *(("/api/deliveries/receipts", {"ids": []}), ("/today/read", {})),
    *(("/today/{item}/mute", {}), ("/today/{item}/unmute", {})),
    ("/memory/decisions/{decision}/replace", {"text": "Keep the invoices of {run} on paper."}),
    ("/memory/decisions/{decision}", {"verdict": "revoked"}),
    *(("/memory/promises/{promise}", {"state": "done"}), ("/memory/promises/{promise}", {"state": "open"})),
    *(("/review/{conflict}", {"ruling": "both"}), ("/review/{conflict}/undo", {})),
    ("/api/chat", {"text": "Remind me in 3 days to water the ferns"}),
    ("/orders/reminders/{reminder}/cancel", {}),
    ("/memory/statements/{statement}", {"text": "The kettle of {run} is on the stove."}),
]
SKIPPED = """
POST /api/orders/{order}/reply; POST /orders/{order}/reply; POST /review/approvals/{question};
POST /orders/results/{result}/retract; POST /memory/corrections/{correction}/undo; POST /memory/forget/{record}
"""
HOOKS = [
    {"hook_event_name": "SessionStart", "source": "startup", "cwd": "{scratch}/{project}"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "Move the invoices to Postgres", "cwd": "{scratch}/{project}"},
    {"hook_event_name": "PreCompact", "transcript_path": "{scratch}/notes/note.md"},
]
TOOLS: dict[str, dict[str, Any]] = {
    "recall": {"query": "the tour"},
    "remember": {"text": "The flaky test of {run} was a race."},
    "evidence": {"id": "{last}"},
    **{name: {} for name in ("decisions", "who", "capsule", "orders")},
    "file_order": {"text": "Count the knives", "kind": "external"},
    "claim_order": {},
    "renew_order": {"id": "{order}", "fence": "{fence}"},
    "answer_order": {"id": "{order}", "fence": "{fence}", "text": "Six"},
}


def filled(value: Any, blanks: Blanks) -> Any:
    if isinstance(value, dict):
        return {name: filled(each, blanks) for name, each in value.items()}
    return value.format_map(blanks) if isinstance(value, str) else value


class Caller:
    """The operator's program, and their browser."""

    def __init__(self, home: Home) -> None:
        self._home, self._url = home, str(published(home))
        session = browsers.sign_in(home, browsers.new_link(home))
        self._cookie = f"{cookie_name(int(self._url.rpartition(':')[2]))}={session}"

    def call(self, path: str, body: object = None, token: str | None = None) -> None:
        headers = {"Content-Type": "application/json", "Origin": self._url}
        if is_page(path):
            path, headers["Cookie"] = browsers.page_path(self._home) + path, self._cookie
        else:
            headers["Authorization"] = f"Bearer {token or tokens.operator_token(self._home)}"
        with closing(http.client.HTTPConnection(self._url.removeprefix("http://"))) as connection:
            sent = None if body is None else json.dumps(body)
            connection.request("GET" if body is None else "POST", path, sent, headers)
            response = connection.getresponse()
            if (text := response.read()) is not None and response.status >= 400:
                raise RuntimeError(f"HTTP {response.status} {text.decode()}")


def is_page(path: str) -> bool:
    return not path.startswith(("/api/", "/v1/"))


def post_a_return(clock: Clock, store: Store, blanks: Blanks) -> None:
    sender = tokens.Caller(f"r{blanks['run']}", "external", require_project(store, PROJECT), inbox=True)
    token, body = tokens.issue(store.home, sender), {"text": f"Run {blanks['run']} ended.", "proposals": ["Ship it."]}
    clock.time("route", "POST /api/inbox", lambda: partial(Caller(store.home).call, "/api/inbox", body, token))
    tokens.revoke(store.home, sender.name)


def call_routes(clock: Clock, store: Store, blanks: Blanks) -> None:
    caller, blanks["project_id"] = Caller(store.home), str(require_project(store, PROJECT))

    def ready(path: str, body: object) -> Callable[[], object]:
        return partial(caller.call, filled(path, blanks), filled(body, blanks))

    calls = [*(("GET", path, None) for path in lines(READS)), *(("POST", *write) for write in WRITES)]
    for method, path, body in calls:
        times = REPEATS if body is None else 1
        clock.time("page" if is_page(path) else "route", f"{method} {path}", partial(ready, path, body), times)
    tried = [f"{method} {path.partition('?')[0]}" for method, path, _ in calls]
    for route in _routes():
        if not any(re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", route), each) for each in tried):
            why = (
                "needs an earlier reply, or a run's outcome"
                if route in lines(SKIPPED)
                else "NO ENTRY in this benchmark"
            )
            clock.untimed.append(f"route {route}: {why}")


def _routes() -> Iterator[str]:
    """From the source, since making the application would load its models."""
    for file in sorted(Path(interfaces.__file__).parent.rglob("*.py")):
        for method, path in re.findall(r'@(?:app|router)\.(get|post)\("([^"]+)"', file.read_text(encoding="utf-8")):
            yield f"{method.upper()} {path}"


def call_hooks(clock: Clock, home: Home, blanks: Blanks) -> None:
    with suppress(BadInput):
        tokens.revoke(home, HOOK_CALLER.name)
    write_private(home.root / relay.TOKEN, tokens.issue(home, HOOK_CALLER))

    def relayed(payload: dict[str, str]) -> None:
        command = [sys.executable, "-I", "-S", relay.__file__, str(home.root), "60"]
        told = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True).stdout
        if not told and payload["hook_event_name"] == "SessionStart":
            raise RuntimeError("it gave no capsule")

    for hook in HOOKS:
        clock.time("hook", hook["hook_event_name"], partial(partial, relayed, filled(hook, blanks)), REPEATS)


def call_tools(clock: Clock, blanks: Blanks) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "mcp", "-p", PROJECT], stdin=pipe, stdout=pipe, text=True) as server:

        def ask(method: str, **params: object) -> Any:
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            answer = json.loads(next(server.stdout or iter(())))
            if "error" in answer or answer["result"].get("isError"):
                raise RuntimeError(answer)
            return answer["result"]

        def ready(name: str) -> Callable[[], object]:
            return partial(ask, "tools/call", name=name, arguments=filled(TOOLS[name], blanks))

        client = {"name": "benchmark", "version": "1"}
        hello = partial(ask, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        clock.time("command", "mcp, until it answers", lambda: hello)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
        offered = {tool["name"] for tool in ask("tools/list")["tools"]}
        clock.untimed += [f"tool {name}: NO ENTRY in this benchmark" for name in offered - set(TOOLS)]
        clock.servers.append(psutil.Process(server.pid))
        for name in TOOLS:
            clock.time("tool", name, partial(ready, name))
        clock.servers.pop()

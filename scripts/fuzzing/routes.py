"""Damaged requests to every route of a Helm that is served here, on loopback. It has no chat model and runs no order."""

import json
import logging
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import RouteContext, iter_route_contexts

from fuzzing.fields import HOOKS, field_values
from fuzzing.findings import HUNG, Findings
from fuzzing.mutations import NUMBERS, corrupt, encoded, odd_text, odd_value, restructure
from fuzzing.samples import SAMPLES
from fuzzing.transcripts import mutant
from helm.errors import HelmError
from helm.frontman.turn import Frontman
from helm.home.address import LOOPBACK
from helm.home.browsers import new_link, page_path, sign_in
from helm.home.paths import prepare_home
from helm.home.settings import load_settings, save_setting
from helm.home.tokens import Caller, issue, operator_token
from helm.interfaces.api.app import create_app
from helm.interfaces.api.guard import ENTRANCE, WEBHOOK, cookie_name
from helm.interfaces.demo import live_through, the_story
from helm.interfaces.hooks.connections import HOOK_CALLER
from helm.interfaces.hooks.relay import ROUTE
from helm.projects.identity import project_names
from helm.store.ledger import Store
from helm.sweep.intake import Intake
from helm.wiring import open_store

DAMAGED_IMPORTS = 10  # of each sample, for the pages to show
HEADERS = ("Content-Type", "Accept", "Authorization", "Cookie", "Idempotency-Key", "Range", "If-Modified-Since")
STATED = 503  # Helm says in a sentence what it lacks


@contextmanager
def _serving(frontman: Frontman, findings: Findings) -> Iterator[tuple[FastAPI, int]]:
    class Tracebacks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.exc_info and (error := record.exc_info[1]) and not isinstance(error, HelmError):
                findings.add_error(error)

    logging.getLogger().addHandler(Tracebacks())
    with socket.create_server((LOOPBACK, 0)) as listener:
        app = create_app(frontman, port := listener.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield app, port
        finally:
            server.should_exit = True
            thread.join(HUNG)


class Client:
    def __init__(self, store: Store, port: int, findings: Findings) -> None:
        self.store, self.port, self.findings, home = store, port, findings, store.home
        project = min(project_names(store))
        callers = (Caller("agent", "assistant"), Caller("guest", "person", project), HOOK_CALLER)
        self.tokens = {
            caller.name: issue(home, caller) for caller in (*callers, Caller("ci", "external", project, True))
        }
        self.tokens["operator"], self.session = operator_token(home), sign_in(home, new_link(home))

    def try_route(self, random: Random, route: RouteContext, values: dict[str, list[Any]], number: int) -> None:
        path, method = route.path, min(route.methods - {"HEAD"})
        own = {ROUTE: HOOK_CALLER.name, WEBHOOK: "ci"}.get(path, "operator")
        who = own if random.random() < 0.75 else random.choice(list(self.tokens))
        host = f"{LOOPBACK}:{self.port}"
        headers = {"Host": host, "Origin": f"http://{host}", "Content-Type": "application/json"}
        if path.startswith(("/api/", "/v1/", ENTRANCE)):
            headers["Authorization"] = f"Bearer {self.tokens[who]}"
        else:
            who, path = "operator", page_path(self.store.home) + path
            headers |= {
                "Cookie": f"{cookie_name(self.port)}={self.session}",
                "Accept": random.choice(("text/html", "*/*")),
            }
        if random.random() < 0.08:
            headers[random.choice(HEADERS)] = quote(odd_text(random)[:5000], errors="surrogatepass", safe=' "/;=')
        target, (body, changes) = _target(random, route, path, values), _body(random, route, values)
        before = self.store.head().seq
        shown = target.removeprefix(page_path(self.store.home))
        with self.findings.case(f"round {number}, {who}: {method} {shown:.150} {changes}"):
            with closing(HTTPConnection(LOOPBACK, self.port, timeout=HUNG)) as connection:
                connection.request(method, target, body, headers)
                self._judge(response := connection.getresponse())
            self.findings.outcomes[f"{method} {route.path}"][response.status] += 1
            sql = "SELECT type FROM events WHERE seq > ? AND authority = 'operator'"
            if who != "operator" and (types := self.store.column(sql, before)):
                self.findings.add(f"another's request was recorded as the operator's {types[0]}")

    def _judge(self, response: HTTPResponse) -> None:
        content = response.read()
        if response.status >= 500 and response.status != STATED:
            self.findings.add(f"status {response.status}")
            time.sleep(0.1)  # its traceback is logged after the response, and belongs to this case
        elif response.status >= 400 and response.headers.get_content_type() == "application/json":
            failure = json.loads(content)
            self.findings.check_sentence(failure["detail"] if "detail" in failure else failure["error"]["message"])


def _target(random: Random, route: RouteContext, path: str, values: dict[str, list[Any]]) -> str:
    query = []
    for field in get_flat_params(route.dependant) if route.dependant else ():
        value = random.choice(values.get(field.name) or values["id"])
        if random.random() < 0.25:
            value = random.choice((odd_text(random), odd_value(random, field.name, ""), random.choice(NUMBERS)))
        text = quote(str(value)[:5000], errors="surrogatepass", safe="")
        if f"{{{field.name}}}" in path:
            path = path.replace(f"{{{field.name}}}", text)
        elif field.field_info.is_required() or random.random() < 0.35:
            query.append(f"{field.name}={text}")
    return f"{path}?{'&'.join(query)}"


def _body(random: Random, route: RouteContext, values: dict[str, list[Any]]) -> tuple[bytes | None, str]:
    if route.body_field is None:
        return None, ""
    if route.path == ROUTE:
        body = random.choice(HOOKS)
    else:
        fields = route.body_field.field_info.annotation.model_fields
        given = [
            name for name, field in fields.items() if field.is_required() or name == "text" or random.random() < 0.3
        ]
        body = {name: random.choice(values.get(name) or values["id"]) for name in given}
    body, how = json.loads(json.dumps(body)), random.random()
    if how < 0.15:
        return corrupt(random, encoded(body)), "bytes"
    if how < 0.85:
        restructure(random, body)
    return encoded(body), re.sub(r"(.{1,9}?)\1{9,}", r"\1…", ascii(body))[:220]


def fuzz_routes(rounds: int, seed: int, folder: Path) -> Findings:
    """The home holds the demo's story, and whatever could be read of some damaged transcripts."""
    findings, home = Findings(), prepare_home(folder / "home")
    save_setting(home, "models", "chat", str(folder / "absent.gguf"))
    with closing(open_store(home)) as store:
        for number in range(DAMAGED_IMPORTS):
            for original, sample in SAMPLES.items():
                name, data, _ = mutant(Random(f"{seed} {number} {original}"), original, sample)
                (path := folder / f"{number}-{name}").write_bytes(data)
                with findings.case(f"importing {path.name}"):
                    Intake(store).sweep(path)
        live_through(home, the_story(), datetime.now().astimezone())
        frontman = Frontman(store, load_settings(home))
        with closing(frontman.voice), _serving(frontman, findings) as (app, port):
            client = Client(store, port, findings)
            routes = [route for route in iter_route_contexts(app.routes) if getattr(route, "dependant", None)]
            for number in range(rounds):
                for route in routes:
                    random = Random(f"{seed} {number} {route.path} {route.name}")
                    client.try_route(random, route, field_values(store, route.path), number)
        findings.check_store(store, "after all the requests")
    return findings

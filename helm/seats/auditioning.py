"""Putting an engine through the fixed script in seed/audition.toml. Nothing of the operator's is sent."""

import time
import tomllib
from collections.abc import Callable
from statistics import mean, median
from typing import Any, Literal

from msgspec import Struct

from helm.home.settings import Settings
from helm.seats.auditions import SCRIPT, Auditioned, script_digest
from helm.seats.consulting import Seat
from helm.seats.engines.choices import Choice, engine_name
from helm.seats.engines.protocol import Ask, Line, Tool, Unavailable
from helm.store.events import Authority
from helm.store.ledger import Store

MAX_TOKENS = 1024


class Sorting(Struct, forbid_unknown_fields=True):
    kind: Literal["question", "fact", "request"]
    mentions_money: bool


def audition(
    store: Store, settings: Settings, seat: str, choice: Choice, on_progress: Callable[[int], None]
) -> Auditioned:
    """Each case gets one attempt. An engine that is down, or refuses, records nothing."""
    script, waits = tomllib.loads(SCRIPT.read_text(encoding="utf-8")), list[float]()
    trial, tools = (
        Seat(store, settings, seat, choice=choice, attempts=1),
        tuple(Tool(**tool) for tool in script["tool"]),
    )

    def asking(system: str, text: str, offered: tuple[Tool, ...] = ()) -> Ask:
        return Ask((Line("system", script["system"][system]), Line("user", text)), offered, max_tokens=MAX_TOKENS)

    def content(case: dict[str, Any]) -> bool:
        start, heard = time.perf_counter(), list[float]()

        def listen(piece: str) -> bool:
            heard.extend([time.perf_counter() - start] if piece.strip() else [])
            return True

        trial.consult(asking("content", case["ask"]), (), listen)
        waits.extend(heard[:1])
        return True

    def structure(case: dict[str, Any]) -> bool:
        return trial.consult_for(Sorting, asking("structure", case["ask"]), ()) == Sorting(case["kind"], case["money"])

    def grounding(case: dict[str, Any]) -> bool:
        reply = trial.consult(asking("grounding", case["ask"]), ()).text.lower()
        return str(case.get("holds", "no record")) in reply and ("holds" not in case or "no record" not in reply)

    def uses_tools(case: dict[str, Any]) -> bool:
        uses = trial.consult(asking("tools", case["ask"], tools), ()).uses
        right = [use.name for use in uses] == case["uses"]
        return right and all(case["holds"] in str(use.arguments).lower() for use in uses)

    tests = {"content": content, "structure": structure, "grounding": grounding, "tools": uses_tools}
    left, shares = sum(len(script[name]) for name in tests), {}
    Seat(store, settings, seat, choice=choice).consult(
        asking("content", "Say hello."), ()
    )  # loads it, or shows that it is down
    for name, test in tests.items():
        marks = []
        for case in script[name]:
            on_progress(left := left - 1)
            try:
                marks.append(test(case))
            except Unavailable:
                marks.append(False)
        shares[name] = round(mean(marks), 2)
    result = Auditioned(engine_name(settings, choice), script_digest(), round(median(waits or [999]), 3), **shares)
    with store.write() as tx:
        tx.append(result, Authority.TEST)
    return result

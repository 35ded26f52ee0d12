"""One long chat over HTTP, in a copy of a large home, beside the usual design on the same model file.

dream_scale.py builds such a home. The usual design puts five recalled memories in the system prompt at each turn, and
lets the history grow. It is given only the first few turns that Helm routed to `chat`, and its recall is not timed.
Both favour it, since it slows with every turn.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice, takewhile
from pathlib import Path
from shutil import copytree, ignore_patterns
from statistics import median
from typing import NamedTuple

from dream_scale import DAY, add
from recall_data import locomo
from recall_scale import COMMAND, helm

from helm.errors import HelmError
from helm.frontman.seed import read_seed, seed_turns
from helm.frontman.voice import SHORT_TOKENS
from helm.home.locks import dream_lock, is_locked
from helm.home.paths import Home, prepare_home
from helm.home.settings import load_settings
from helm.interfaces.cli import client
from helm.interfaces.status import Status
from helm.memory.recall.hits import Hit
from helm.seats.catalogue import chat_model_path
from helm.seats.local import LocalModel, Turn
from helm.store.events import new_id
from helm.store.ledger import Store
from helm.wiring import open_store

PAUSE = 0.5  # seconds between turns
SMALL_TALK = [
    "Good afternoon.", "What is a fjord?", "Give me a tip for learning a language.", "Thank you kindly.",
    "Name a bird that cannot fly.", "Why is the sky blue?", "Suggest a name for a rowing boat.", "How is it going?",
    "What does an architect do?", "What is the capital of Portugal?", "Say something cheerful.", "What is a comet?",
    "Suggest a quick breakfast.", "How many strings has a violin?", "Who painted the Mona Lisa?", "Wish me luck.",
    "What is compound interest?", "Name a spice that suits apples.", "How do bees make honey?",
]  # fmt: skip
PEOPLE = ["Ansel", "Brigid", "Corin", "Delphine", "Emeric", "Fenna", "Gaspard", "Halle", "Isidor", "Junia", "Kester"]
TRADES = ["dentist", "plumber", "accountant", "tailor", "optician", "barber", "solicitor", "vet", "mechanic", "tutor"]
UNSAID = ["What is my locker number?", "When does my gym membership end?", "What is my blood type?"]


class Timing(NamedTuple):
    text: str
    route: str
    first: float | None  # seconds to the first content; None is dead air
    whole: float


def script() -> Iterator[str]:
    """Every second turn is small talk, whose cycle makes turns 10 and 200 the same words."""

    def work() -> Iterator[str]:
        for person, trade, unsaid in zip(cycle(PEOPLE), cycle(TRADES), cycle(UNSAID)):
            yield from (f"My {trade} is {person} Marlowe.", f"Who is my {trade}?", unsaid)

    for pair in zip(work(), cycle(SMALL_TALK)):
        yield from pair


def timed(text: str, reply: Callable[[Callable[[str], None]], str]) -> Timing:
    start, heard = time.perf_counter(), list[float]()
    route = reply(lambda piece: heard.extend([time.perf_counter() - start] if piece.strip() else []))
    return Timing(text, route, heard[0] if heard else None, time.perf_counter() - start)


def converse(home: Home, texts: Iterator[str]) -> list[Timing]:
    conversation, timings = new_id(), []
    for text in texts:

        def reply(listen: Callable[[str], None], text: str = text) -> str:
            try:
                return client.chat(home, listen, text=text, conversation=conversation).route
            except HelmError:
                return "failed"

        timings.append(timed(text, reply))
        time.sleep(PAUSE)
    return timings


def usual(home: Home, texts: list[str]) -> list[Timing]:
    settings = load_settings(home)
    model = LocalModel(chat_model_path(settings.models.chat))
    system, *history = seed_turns(read_seed(home, settings.operator.addressed_as))
    model.prefill([system], lambda: False)  # it too starts warm, and reuses whatever prefix it can
    timings = []
    for text in texts:
        notes = "".join(f"\n- {hit.text}" for hit in client.get(home, "/api/recall", list[Hit], q=text, k=5))
        history.append(Turn("user", text))

        def reply(listen: Callable[[str], None], notes: str = notes) -> str:
            said = ""
            for piece in model.stream([Turn("system", f"{system.content}\nMemories:{notes}"), *history], SHORT_TOKENS):
                listen(piece)
                said += piece
            history.append(Turn("assistant", said))
            return "usual"

        timings.append(timed(text, reply))
    return timings


def firsts(timings: list[Timing], route: str) -> list[float]:
    return [timing.first for timing in timings if timing.route == route and timing.first is not None]


def spread(seconds: list[float]) -> str:
    return (
        f"median {median(seconds):.3f} s, p95 {sorted(seconds)[int(0.95 * len(seconds))]:.3f} s" if seconds else "none"
    )


def report(title: str, timings: list[Timing], baseline: list[Timing]) -> None:
    print(f"\n{title}: {len(timings)} turns, dead air on {sum(timing.first is None for timing in timings)}")
    for route in sorted({timing.route for timing in timings}):
        wholes = [timing.whole for timing in timings if timing.route == route]
        print(f"  {route:<8}{len(wholes):>4}  first content {spread(firsts(timings, route))}; whole {spread(wholes)}")
    if (ours := firsts(timings, "chat")) and (theirs := firsts(baseline, "usual")):
        print(f"  chat: median first content {median(theirs) / median(ours):.1f} times sooner than the usual design")
    for number in sorted({10, len(timings)}) if len(timings) >= 10 else ():
        timing, around = timings[number - 1], timings[max(0, number - 10) : number + 10]
        first = "never" if timing.first is None else f"{timing.first:.3f} s"
        near = spread(firsts(around, timing.route))
        print(f"  turn {number} ({timing.route}): first content {first}; that route within ten turns: {near}")


@contextmanager
def awake(store: Store) -> Iterator[None]:
    try:
        helm(store, "up")
        yield
    finally:
        helm(store, "down")


def beside_a_dream(store: Store, data: Path, turns: int) -> list[Timing]:
    """The dream is given a day's messages to work on. Only turns that begin while it runs are taken."""
    start, lock = datetime.now(UTC) - timedelta(hours=12), dream_lock(store.home)
    today = locomo(data)[-1].turns[:DAY]
    add(store, [turn._replace(at=start + timedelta(minutes=n)) for n, turn in enumerate(today)])
    with awake(store):
        env = {**os.environ, "HELM_HOME": str(store.home.root)}
        with subprocess.Popen([*COMMAND, "dream"], env=env, stdout=subprocess.DEVNULL) as dream:
            try:
                while dream.poll() is None and not is_locked(lock):
                    time.sleep(0.05)
                return converse(store.home, takewhile(lambda _: is_locked(lock), islice(script(), turns)))
            finally:
                dream.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home whose Helm is down; it is copied, and left as it is")
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--usual-turns", type=int, default=20)
    parser.add_argument("--dream", type=Path, metavar="DATA", help="repeat beside a dream; the folder with locomo/")
    arguments = parser.parse_args()
    if not Home(arguments.home).store.is_file():
        parser.error(f"{arguments.home} holds no store")
    with tempfile.TemporaryDirectory() as scratch:
        home = prepare_home(copytree(arguments.home, Path(scratch) / "home", ignore=ignore_patterns("run", "seed.md")))
        with closing(open_store(home)) as store:
            print(f"{store.value('SELECT count(*) FROM events WHERE type = ?', 'message'):,} messages, shipped seed")
            with awake(store):
                while (state := client.get(home, "/api/status", Status)).backlog or state.dream.running:
                    time.sleep(1)
                quiet = converse(home, islice(script(), arguments.turns))
                empty = client.get(home, "/api/status", Status).model.empty_turns
            with awake(store):  # afresh, so that the model's own audition does not run beside the usual design
                baseline = usual(home, [t.text for t in quiet if t.route == "chat"][: arguments.usual_turns])
            report(f"The usual design on {state.model.detail}, stopped early", baseline, [])
            report("Helm", quiet, baseline)
            print(f"  empty replies that had to be retried: {empty}")
            if arguments.dream:
                report("Helm beside a dream", beside_a_dream(store, arguments.dream, arguments.turns), baseline)


if __name__ == "__main__":
    main()

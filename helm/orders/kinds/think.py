"""`think`: the Thinker works on a request, with recall, the workspace and the operator's MCP servers as tools."""

from datetime import UTC, datetime, timedelta
from functools import partial

from helm.errors import HelmError
from helm.home.paths import SHIPPED
from helm.orders.run import Postponed, Result, Run, TryAgain
from helm.orders.toolbox import Toolbox
from helm.prose import day
from helm.seats.auditions import latest_audition
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL, engine_name
from helm.seats.engines.protocol import Ask, Line, Unavailable
from helm.seats.spending import CapReached, midnight

MOST_ROUNDS = 20
UNQUALIFIED = (
    "(This is the local model's work, with no tools, so check it. `helm seats set thinker` takes a stronger engine.)"
)


def think(run: Run) -> Result:
    seat, order = Seat(run.store, run.settings, "thinker", run.order.project), run.order
    choice = seat.engine_for([order.id])
    # A small model given tools uses them at random, so it must first have shown that it can.
    audition = latest_audition(run.store, engine_name(run.settings, choice)) if choice == LOCAL else None
    capable = choice != LOCAL or bool(audition and audition.passed("tools"))
    toolbox = Toolbox(run, choice.hosted)
    record = run.step("recall", str, lambda: toolbox.recall(order.payload.text, *(() if capable else (3, 300))))
    lines = [
        Line("system", (SHIPPED / "seed" / "thinker.md").read_text(encoding="utf-8")),
        Line(
            "user",
            f"From the record, perhaps of use:\n{record}\n\nThe request, of {day(order.said_at)}:\n{order.payload.text}",
        ),
    ]
    for number in range(1, MOST_ROUNDS + 1):
        ask = Ask(tuple(lines), toolbox.tools if capable else ())
        said = run.step(f"round {number}", Line, partial(_consult, run, seat, ask))
        if not said.uses:
            return Result(said.text.strip() if capable else f"{said.text.strip()}\n\n{UNQUALIFIED}")
        lines.append(said)
        lines += [
            Line("tool", toolbox.use(f"round {number} tool {n}", use), (use,)) for n, use in enumerate(said.uses, 1)
        ]
    raise HelmError(f"The Thinker had not finished after {MOST_ROUNDS} rounds of tools; `helm order log` shows them.")


def _consult(run: Run, seat: Seat, ask: Ask) -> Line:
    try:
        return seat.consult(ask, [run.order.id, *run.sources])
    except CapReached as error:
        # Sooner than midnight too, in case the cap is raised or another call's reservation is given back.
        raise Postponed(str(error), min(midnight(1), datetime.now(UTC) + timedelta(minutes=15))) from error
    except Unavailable as error:
        raise TryAgain(str(error), error.retry_after) from error

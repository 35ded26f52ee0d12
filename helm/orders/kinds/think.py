"""`think`: the Thinker works on a request, with recall, the workspace and the operator's MCP servers as tools."""

from functools import partial

from helm.errors import HelmError
from helm.home.paths import SHIPPED
from helm.orders.asking import engine_of, handles_tools, pausing_at_the_cap, seat_of, sent_by
from helm.orders.run import Result, Run, TryAgain
from helm.orders.toolbox import Toolbox
from helm.prose import day
from helm.seats.consulting import Seat
from helm.seats.engines.protocol import Ask, Line, Unavailable

MOST_ROUNDS = 20
UNQUALIFIED = (
    "(This is the local model's work, with no tools, so check it. `helm seats set thinker` takes a stronger engine.)"
)


def think(run: Run) -> Result:
    seat, choice, order = seat_of(run, "thinker"), engine_of(run, "thinker"), run.order
    capable = handles_tools(run, choice)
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
        with pausing_at_the_cap():
            return seat.consult(ask, sent_by(run))
    except Unavailable as error:
        raise TryAgain(str(error), error.retry_after) from error

"""A research run, drawn. Every string goes through `_text`, so stored words are never markup or escapes."""

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from helm.orders.records import Order
from helm.prose import counted, one_line, printable
from helm.store.events import SHORT_ID
from helm.tetraform.session import FRICTION, Cycle, Session

MOST_LIVE_CYCLES = 8

_FRICTION_STYLES = ("green", "green", "yellow", "red", "bold red")
_KEPT = {True: "kept", False: "dropped", None: "open"}
_MET = {True: ("met", "green"), False: ("not met", "red"), None: ("not assessed", "dim")}


def draw(order: Order, session: Session, latest: int | None = None) -> Group:
    """With `latest`, only so many cycles are shown, and long texts are cut. The card never is."""
    brief = latest is not None
    hidden = 0 if latest is None else max(0, len(session.cycles) - latest)
    parts: list[RenderableType] = [_heading(order, session), _terms(session, brief)]
    if hidden:
        parts.append(_text(f"\n{counted(hidden, 'earlier cycle')}: helm run show {order.id[:SHORT_ID]}", "dim"))
    parts += [_cycle(cycle, brief) for cycle in session.cycles[hidden:]]
    return Group(*parts, *_ending(order, session))


def draw_within(console: Console, order: Order, session: Session) -> Group:
    """As many of the latest cycles as the screen holds. On a small one, the card comes before all else."""
    for latest in range(min(len(session.cycles), MOST_LIVE_CYCLES), -1, -1):
        if len(console.render_lines(view := draw(order, session, latest))) < console.height:
            return view
    if not order.question:
        return view
    short = order.id[:SHORT_ID]
    ways = f"Read it all: helm order show {short}\nAnswer with: helm order reply {short} TEXT"
    return Group(_heading(order, session), _text(ways, "bold"), _text(order.question))


def _heading(order: Order, session: Session) -> Text:
    state = session.outcome or order.outcome or order.status
    figures = f"  {counted(len(session.cycles), 'cycle')}  ${session.cost:.2f}"
    return _text(f"Research {order.id[:SHORT_ID]}  {state}{figures}", "bold")


def _terms(session: Session, brief: bool) -> Table:
    grid = _grid()
    grid.add_row(
        "Objective" if session.objective else "Request", _text(session.objective or session.request, cut=brief)
    )
    for n, criterion in enumerate(session.contract):
        word, style = _MET[criterion.met]
        check = f" ({criterion.command})" if criterion.command else ""
        grid.add_row("" if n else "Contract", _text(f"{word}: ", style) + _text(criterion.text + check, cut=brief))
    for n, branch in enumerate(session.branches):
        told = f"{branch.name} ({_KEPT[branch.kept]}, from cycle {branch.fork}): {branch.path}"
        grid.add_row("" if n else "Branches", _text(told, cut=brief))
    if not brief:
        for n, (role, engine) in enumerate(session.seats.items()):
            grid.add_row("" if n else "Seats", _text(f"{role}: {engine}"))
    for warning in session.warnings:
        grid.add_row("Warning", _text(warning, "yellow", brief))
    return grid


def _cycle(cycle: Cycle, brief: bool) -> Group:
    title = _text(f"\nCycle {cycle.number}", "bold") + _text(f"  {cycle.branch}  {cycle.status}  friction ")
    if cycle.friction is None:
        title += _text("unknown", "yellow")
    else:
        title += _text(f"{cycle.friction} ({FRICTION[cycle.friction]})", _FRICTION_STYLES[cycle.friction])
    grid = _grid()
    grid.add_row("Work", _text(cycle.work, cut=brief))
    for n, tool in enumerate(cycle.tools[-2:] if brief else cycle.tools):
        grid.add_row("" if n else "Tools", _text(one_line(tool), "dim", brief))
    for claim in cycle.unfounded:
        grid.add_row("Unfounded", _text(claim, "red", brief))
    if challenge := cycle.challenge:
        grid.add_row("Challenge", _text(f"{challenge.claim} — {challenge.grounds}", cut=brief))
        ruling = _text(f"{challenge.verdict or 'open'} ", "bold") + _text(challenge.reason, cut=brief)
        grid.add_row("Ruling", ruling)
        if challenge.resolution:
            grid.add_row("Resolved", _text(challenge.resolution, cut=brief))
    else:
        grid.add_row("Review", _text("passed", "green") if cycle.reviewed else _text("not reviewed", "yellow"))
    return Group(title, grid)


def _ending(order: Order, session: Session) -> list[RenderableType]:
    short, parts = order.id[:SHORT_ID], list[RenderableType]()
    if order.question:
        parts += [Text(), Panel(_text(order.question), title="Waiting on you", title_align="left")]
        parts.append(_text(f"Answer with: helm order reply {short} TEXT", "bold"))
    if order.error:
        parts.append(_text(f"\n{order.error}", "red"))
    if order.result:
        grid = _grid()
        if session.answer:
            grid.add_row("Answer", _text(session.answer))
        for n, shortfall in enumerate(session.shortfalls):
            grid.add_row("" if n else "Short of", _text(shortfall))
        grid.add_row("Report", _text(f"helm order show {short}"))
        parts += [Text(), grid]
    return parts


def _grid() -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=9, style="dim")
    grid.add_column(overflow="fold")
    return grid


def _text(words: str, style: str = "", cut: bool = False) -> Text:
    return Text.assemble((printable(one_line(words) if cut else words), style))

"""Projenius, the project's memory: it orients a run, and keeps what the run found. Nothing here is done twice."""

from helm.orders.asking import engine_of
from helm.orders.events import Caps
from helm.orders.run import Run
from helm.seats.auditions import latest_audition
from helm.seats.engines.choices import engine_name
from helm.seats.spending import spent_on
from helm.store.events import Authority
from helm.tetraform.distill import distill
from helm.tetraform.orientation import orientation
from helm.tetraform.session import Session
from helm.tetraform.synthesize import synthesize


def orient(run: Run, request: str) -> str:
    return run.step("orient", str, lambda: orientation(run, request), Authority.HARNESS)


def conclude(run: Run, session: Session) -> tuple[str, ...]:
    """SYNTHESIZE and DISTILL, for a session whose outcome is set. Returns notes for the report."""
    hindrance = run.step("projenius", str, lambda: _hindrance(run, session), Authority.HARNESS)
    recorded, retractions = synthesize(run, session, consulting=not hindrance)
    distilled = distill(run, session, retractions, consulting=not hindrance)
    alone = [f"{hindrance}, so Knowtext was only added to and no earlier result was reconsidered."] if hindrance else []
    return *recorded, *distilled, *alone


def _hindrance(run: Run, session: Session) -> str:
    """Why code must do it alone, if it must."""
    if not session.qualified:
        return "The seats are unqualified"
    audition = latest_audition(run.store, engine_name(run.settings, engine_of(run, "projenius")))
    if audition is None or audition.shortfalls("projenius"):
        return "The Projenius seat has not passed `helm seats audition projenius`"
    if spent_on(run.store, run.order.id) >= (run.order.payload.caps or Caps()).dollars:
        return "The run had reached its spending cap"
    return ""

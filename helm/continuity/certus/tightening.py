"""A seat rewords a capsule only once Certus has scored its engine's rewording above the plain one."""

from contextlib import suppress

from helm.continuity.capsule.lines import Capsule
from helm.errors import HelmError
from helm.home.settings import Settings
from helm.store.ledger import Store


def tightened(store: Store, settings: Settings, capsule: Capsule) -> Capsule:
    """The capsule as it came, unless a seat has earned the work, may see the words, and answers."""
    if not (capsule.lines and store.rows("SELECT 1 FROM certus_engines LIMIT 1")):
        return capsule
    from helm.continuity.certus.reports import tightens_well

    if not (proven := tightens_well(store)):
        return capsule
    from helm.continuity.certus.writing import tighten
    from helm.seats.consulting import Seat
    from helm.seats.engines.choices import choice_for
    from helm.seats.roster import roster

    for sitting in roster(store, settings):
        if sitting.engine in proven and sitting.audition and not sitting.audition.shortfalls("judge"):
            seat = Seat(store, settings, sitting.seat, attempts=1)
            if seat.engine_for(capsule.sources) == choice_for(settings, sitting.seat):
                with suppress(HelmError):  # the plain capsule is a whole answer, and a call that failed is on record
                    return tighten(seat, capsule, capsule.sources, settings.operator.addressed_as).made
                break
    return capsule

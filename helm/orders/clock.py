"""The operator's clock. A recurrence is kept as cron, and read in whichever zone they are now in."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from helm.errors import BadInput

FAR_AHEAD = timedelta(days=1)  # a record dated further ahead than this was made by another clock


def zone() -> ZoneInfo:
    """Read afresh each time, so that it follows a computer that travels."""
    import tzlocal

    return tzlocal.reload_localzone()


def next_time(cron: str, after: datetime) -> datetime:
    """A time that the clocks pass twice comes once, and one that they skip comes as they change."""
    from cronsim import CronSim, CronSimError

    try:
        return next(due for due in CronSim(cron, after.astimezone(zone())) if due.timestamp() > after.timestamp())
    except (CronSimError, StopIteration) as error:
        raise BadInput(f"{cron!r} is not a schedule that ever comes round.") from error


def spelled(moment: datetime) -> str:
    local = moment.astimezone(zone())
    return f"{local:%a} {local.day} {local:%b %Y at %H:%M}"


def explained(cron: str) -> str:
    from cronsim import CronSim

    return CronSim(cron, datetime.now(UTC)).explain().replace("At", "at", 1).replace("Every", "every", 1)

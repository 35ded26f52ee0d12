"""Helm's health, as the command line and the API both give it."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from helm.dream.records import PhaseFailure, last_dream, standing_failures
from helm.errors import HelmError
from helm.frontman.canary import Reading
from helm.home.address import published
from helm.home.disk import require_room
from helm.home.locks import dream_lock, is_locked
from helm.home.settings import load_settings
from helm.home.supervisor import Process, processes
from helm.home.tokens import operator_token
from helm.memory import indexing
from helm.store.ledger import Store
from helm.sweep.sources import changes

DRIFT = timedelta(minutes=5)  # by which a clock may be corrected without remark


class ModelState(Struct, frozen=True):
    state: str = "stopped"  # or loading, ready, unavailable
    detail: str = ""  # its name, or why there is none
    empty_turns: int = 0
    canary: Reading = Reading()


class DreamState(Struct, frozen=True):
    last: datetime | None
    running: bool
    failures: list[PhaseFailure]  # of the phases that failed when they were last tried


class Status(Struct, frozen=True):
    url: str | None
    token_file: str
    backlog: int  # files not yet swept, messages not yet banked and passages not yet embedded
    processes: list[Process]
    model: ModelState
    home: str
    events: int
    parked: int
    alarm: str | None
    dream: DreamState
    hindrances: list[str]  # what is wrong outside Helm: the disk, helm.toml, the clock


def status(store: Store, model: ModelState) -> Status:
    home = store.home
    operator_token(home)
    backlog = len(changes(store))  # counted first, since a file that leaves this count enters the next
    return Status(
        url=published(home),
        token_file=str(home.token),
        backlog=backlog + indexing.backlog(store),
        processes=processes(home),
        model=model,
        home=str(home.root),
        events=store.head().seq,
        parked=store.value("SELECT count(*) FROM parked"),
        alarm=store.alarm_reason(),
        dream=DreamState(last_dream(store), is_locked(dream_lock(home)), standing_failures(store)),
        hindrances=list(_hindrances(store)),
    )


def _hindrances(store: Store) -> Iterator[str]:
    for check in (require_room, load_settings):
        try:
            check(store.home)
        except HelmError as error:
            yield str(error)
    for last in map(datetime.fromisoformat, store.column("SELECT recorded_at FROM events ORDER BY seq DESC LIMIT 1")):
        if last > datetime.now(UTC) + DRIFT:
            yield f"The last event is dated {last.astimezone():%Y-%m-%d %H:%M}, which is ahead of the clock; check the clock."

"""Helm's health, as the command line and the API both give it."""

from datetime import datetime

from msgspec import Struct

from helm.dream.records import PhaseFailure, last_dream, standing_failures
from helm.frontman.canary import Reading
from helm.home.address import published
from helm.home.locks import dream_lock, is_locked
from helm.home.supervisor import Process, processes
from helm.home.tokens import operator_token
from helm.memory import indexing
from helm.store.ledger import Store
from helm.sweep.sources import changes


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
    )

"""One dream: its phases in order. Each keeps its own place, so one that fails or is killed costs the others nothing."""

import logging
import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import apsw

from helm.dream.night import Night, Phase
from helm.dream.records import DREAMT, START, PhaseFailure, note_failure, note_success
from helm.errors import HelmError
from helm.home.locks import dream_lock, locked
from helm.home.paths import Home
from helm.prose import one_line

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a command shows the failure itself, without a traceback


# Each imports its own code, so that not even a library which will not load stops another.
def _backlog(night: Night) -> None:
    from helm.memory.indexing import Indexer
    from helm.sweep.draining import sweep_watched

    sweep_watched(night.store, night.settings)
    Indexer(night.store, night.settings.models).drain()


def _contradictions(night: Night) -> None:
    from helm.dream.contradictions import find_contradictions

    find_contradictions(night)


def _staleness(night: Night) -> None:
    from helm.dream.staleness import flag_stale

    flag_stale(night)


def _beliefs(night: Night) -> None:
    from helm.dream.beliefs import form_beliefs

    form_beliefs(night)


def _lookalikes(night: Night) -> None:
    from helm.projects.lookalikes import propose_merges

    propose_merges(night.store)


def _checkpoints(night: Night) -> None:
    from helm.continuity.revival.boundaries import take_due

    take_due(night.store, night.now, day_is_over=True)


def _backup(night: Night) -> None:
    from helm.store.nightly import back_up_nightly

    back_up_nightly(night.store)


PHASES: Mapping[str, Phase] = {
    "backlog": _backlog,
    "contradictions": _contradictions,
    "staleness": _staleness,
    "beliefs": _beliefs,
    "lookalikes": _lookalikes,
    "checkpoints": _checkpoints,
    "backup": _backup,
}


def dream(
    night: Night, phases: Mapping[str, Phase] = PHASES, on_phase: Callable[[str], None] = lambda name: None
) -> list[PhaseFailure]:
    """Waits for any other dream to end. Returns what failed."""
    store, failures = night.store, []
    with locked(dream_lock(store.home)):
        for name, phase in phases.items():
            on_phase(name)
            try:
                phase_mark(store.home).write_text(name)
                phase(night)
                note_success(store, name)
            except Exception as error:
                log.exception("the %s phase failed", name)
                failures.append(PhaseFailure(name, reason_for(error), datetime.now(UTC)))
                with suppress(HelmError, apsw.Error):  # a store that takes no write; the caller still hears of it
                    note_failure(store, name, failures[-1].reason)
        phase_mark(store.home).unlink(missing_ok=True)
        note_success(store, START)
        with store.write() as tx:
            tx.move_cursor(DREAMT, int(night.now.timestamp()))
    return failures


def phase_mark(home: Home) -> Path:
    """Names the phase that is running, or that a dream died in."""
    return home.run / "dream.phase"


def reason_for(error: Exception) -> str:
    """An exception's message can quote a conversation, so only Helm's own are kept."""
    if isinstance(error, HelmError):
        return one_line(str(error), 300)
    if isinstance(error, OSError) and error.errno:
        return f"{os.strerror(error.errno)}."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}."

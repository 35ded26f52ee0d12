"""Start, stop and look at a home's processes. Looking only reads locks, so it is quick and works when they hang."""

import os
import re
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from msgspec import Struct

from helm.errors import HelmError
from helm.home.locks import is_locked, locked, role_lock
from helm.home.paths import SHIPPED, Home
from helm.home.pidfiles import comes_true, holder

SUPERVISORD = "supervisord"
CONFIGURATION = SHIPPED / "services" / "supervisord.conf"

_COMMAND = (sys.executable, "-P", "-m", "helm.home.supervisord", "-c", str(CONFIGURATION))
_SECONDS_TO_START = 30
_SECONDS_TO_STOP = 4  # a little over stopwaitsecs, after which supervisord itself kills a role
_SECONDS_FOR_ORPHANS = 1


class Process(Struct, frozen=True):
    name: str
    pid: int | None
    state: str  # stopped, starting, running, crashing or stopping


def roles() -> list[str]:
    return re.findall(r"^\[program:(\w+)]", CONFIGURATION.read_text(encoding="utf-8"), re.MULTILINE)


def pid_file(home: Home, name: str) -> Path:
    return home.run / f"{name}.pid"


def crash_mark(home: Home, role: str) -> Path:
    """Exists from a role's second quick exit in a row until it stays up."""
    return home.run / f"{role}.crashing"


def is_running(home: Home) -> bool:
    return is_locked(pid_file(home, SUPERVISORD))


def processes(home: Home) -> list[Process]:
    supervised = is_running(home)
    return [_look_at(home, role, supervised) for role in roles()]


def _look_at(home: Home, role: str, supervised: bool) -> Process:
    pid = holder(pid_file(home, role))
    if not supervised:
        return Process(role, pid, "stopping" if pid else "stopped")
    if crash_mark(home, role).exists():
        return Process(role, pid, "crashing")
    return Process(role, pid, "running" if pid and is_locked(role_lock(home, role)) else "starting")


def start(home: Home) -> None:
    """Return once supervisord is up. Its roles may still be loading."""
    import subprocess

    log = home.logs / f"{SUPERVISORD}.log"
    with locked(_control_lock(home)):
        if is_running(home):
            return
        _clear_roles(home)
        log.touch(0o600)
        with log.open("ab") as output:
            launch = subprocess.run(
                _COMMAND, cwd=home.root, env=_environment(home), stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        if launch.returncode or not comes_true(lambda: holder(pid_file(home, SUPERVISORD)), within=_SECONDS_TO_START):
            raise HelmError(f"Helm's supervisor did not start; the reason is at the end of {log}.")


def run_in_foreground(home: Home) -> NoReturn:
    """Become supervisord, for a service manager. A Helm that is already up in this home gives way."""
    stop(home)
    os.chdir(home.root)
    os.umask(0o077)
    os.execve(sys.executable, [*_COMMAND, "-n"], _environment(home))


def stop(home: Home) -> None:
    with locked(_control_lock(home)):
        for request in (signal.SIGTERM, signal.SIGKILL):
            if pid := holder(pid_file(home, SUPERVISORD)):
                with suppress(ProcessLookupError):
                    os.kill(pid, request)
            if comes_true(lambda: not is_running(home), within=_SECONDS_TO_STOP):
                _clear_roles(home)
                return
    raise HelmError(f"Helm's supervisor (pid {pid}) would not stop, even when killed; try again shortly.")


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that holds only zombies
        os.killpg(leader, signal.SIGKILL)


def _clear_roles(home: Home) -> None:
    """With supervisord gone its roles leave by themselves. Kill any that is too stuck to."""

    def remaining() -> list[int]:
        return [pid for role in roles() if (pid := holder(pid_file(home, role)))]

    if not comes_true(lambda: not remaining(), within=_SECONDS_FOR_ORPHANS):
        for pid in remaining():
            kill_group(pid)
        if not comes_true(lambda: not remaining(), within=_SECONDS_TO_STOP):
            raise HelmError(f"Helm's processes {remaining()} would not stop, even when killed; try again shortly.")
    for role in roles():
        crash_mark(home, role).unlink(missing_ok=True)


def _control_lock(home: Home) -> Path:
    return home.run / "control.lock"


def _environment(home: Home) -> dict[str, str]:
    return {**os.environ, "HELM_HOME": str(home.root), "HELM_PYTHON": shlex.quote(sys.executable)}

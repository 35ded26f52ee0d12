"""supervisord's entry point, adding what its configuration cannot say.

As shipped it acts once a second, lets its back-off grow without limit, stops programs one after another, and leaves
the children of a dead program running.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor import events
from supervisor.medusa.asyncore_25 import ExitNow
from supervisor.options import ServerOptions
from supervisor.states import ProcessStates
from supervisor.supervisord import Supervisor

from helm.home.paths import Home
from helm.home.pidfiles import claim
from helm.home.supervisor import SUPERVISORD, crash_mark, kill_group, pid_file

LONGEST_BACKOFF_SECONDS = 30


class LockingOptions(ServerOptions):  # type: ignore[misc]
    """Gives supervisord and each role a locked pid file."""

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home

    def write_pidfile(self) -> None:
        if claim(pid_file(self.home, SUPERVISORD)) is None:
            sys.exit(f"Another supervisor is running in {self.home.root}.")
        self.logger.info(f"supervisord started with pid {os.getpid()}")

    def execve(self, filename: str, argv: list[str], env: dict[str, str]) -> None:
        """Runs in the forked child. Claiming here lets a role be found and stopped while it is still importing."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if signal.SIGTERM in iter(self.get_signal, None):  # it arrived while supervisord's handler was still in place
            return
        if (descriptor := claim(pid_file(self.home, env["SUPERVISOR_PROCESS_NAME"]))) is not None:
            os.set_inheritable(descriptor, True)
            super().execve(filename, argv, env)


class Alarm:
    """A dispatcher that ends supervisord's one-second poll as soon as a signal arrives."""

    _ONE_MORE_TURN = b"\0"

    def __init__(self) -> None:
        self.descriptor, self._bell = os.pipe()
        os.set_blocking(self._bell, False)
        signal.set_wakeup_fd(self._bell)
        os.write(self._bell, self._ONE_MORE_TURN)

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return False

    def handle_read_event(self) -> None:
        # The loop notes one signal at the end of a turn, and acts on it in the next.
        if os.read(self.descriptor, 1) != self._ONE_MORE_TURN:
            os.write(self._bell, self._ONE_MORE_TURN)


class PromptSupervisor(Supervisor):  # type: ignore[misc]
    def runforever(self) -> None:
        self.alarm = Alarm()
        events.subscribe(events.ProcessStateEvent, self.follow)
        super().runforever()

    def get_process_map(self) -> dict[int, object]:
        return {**super().get_process_map(), self.alarm.descriptor: self.alarm}

    def ordered_stop_groups_phase_1(self) -> None:
        for group in self.process_groups.values():
            group.stop_all()

    def follow(self, event: Any) -> None:
        process = event.process
        if process.pid and process.state in (ProcessStates.EXITED, ProcessStates.BACKOFF, ProcessStates.STOPPED):
            kill_group(process.pid)
        if process.state == ProcessStates.BACKOFF:
            process.backoff = min(process.backoff, LONGEST_BACKOFF_SECONDS + 1)
            process.delay = time.time() + process.backoff - 1
        mark = crash_mark(self.options.home, process.config.name)
        try:
            if process.backoff > 1:
                mark.touch()
            else:
                mark.unlink(missing_ok=True)
        except OSError as error:  # a full disk must not end supervision
            self.options.logger.warn(f"cannot update {mark.name}: {error.strerror}")


def main() -> None:
    options = LockingOptions(Home(Path(os.environ["HELM_HOME"])))
    options.realize()
    options.first, options.test = True, False
    with suppress(ExitNow):
        PromptSupervisor(options).main()


if __name__ == "__main__":
    main()

"""Running a program for an order. There is no shell, so no text can become a command."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from helm.errors import HelmError
from helm.seats.engines.choices import PROVIDERS

POLL = 5  # seconds between looks at its output
LARGEST_OUTPUT = 256 << 20


def run_command(
    argv: Sequence[str],
    folder: Path,
    on_output: Callable[[str], object],
    seconds: int,
    given: str = "",
    with_keys: bool = False,
) -> int:
    """Returns its exit code. Output comes in whole lines, so that no credential is cut in two before it is masked."""
    hidden = () if with_keys else [provider.variable for provider in PROVIDERS.values()]
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(given.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                argv, cwd=folder, env=environment, stdin=stdin, stdout=output, stderr=output, umask=0o022
            )
        except (OSError, ValueError) as error:
            raise HelmError(
                f"{argv[0]} could not be started in {folder}: {getattr(error, 'strerror', error)}."
            ) from error
        passed = 0
        for _ in range(0, seconds, POLL):
            try:
                code = process.wait(POLL)
            except subprocess.TimeoutExpired:
                code = None
            if (size := os.fstat(output.fileno()).st_size) > LARGEST_OUTPUT:
                break
            fresh = os.pread(output.fileno(), size - passed, passed)
            if fresh := fresh if code is not None else fresh[: fresh.rfind(b"\n") + 1]:
                passed += len(fresh)
                on_output(fresh.decode(errors="replace"))
            if code is not None:
                return code
        process.kill()
        process.wait()
        raise HelmError(
            f"{argv[0]} was stopped: it ran for over {seconds // 60} minutes, or printed over {LARGEST_OUTPUT >> 20} MB."
        )

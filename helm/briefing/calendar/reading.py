"""Fetching and expanding a calendar, in a child process that can be timed out and that takes its imports with it.

The address goes to the child on its standard input, and no error repeats it.
"""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from helm.briefing.calendar.records import Occurrence
from helm.errors import BadInput

LARGEST = 20_000_000  # bytes
LONGEST = 90  # seconds for one calendar
SILENCE = 20  # seconds that a server may say nothing for


class Wanted(Struct, frozen=True):
    place: str  # an absolute path, or an http or https address
    since: datetime
    until: datetime
    me: tuple[str, ...] = ()


class Contents(Struct, frozen=True):
    name: str
    occurrences: list[Occurrence]
    warnings: tuple[str, ...]


def read(wanted: Wanted) -> Contents:
    command = [sys.executable, "-P", "-m", __name__]
    try:
        child = subprocess.run(command, input=msgspec.json.encode(wanted), capture_output=True, timeout=LONGEST)
    except subprocess.TimeoutExpired:
        raise BadInput(f"It took over {LONGEST} seconds to read.") from None
    if child.returncode:
        raise BadInput("It could not be read as a calendar.")
    outcome: Contents | str = msgspec.json.decode(child.stdout, type=Contents | str)
    if isinstance(outcome, str):
        raise BadInput(outcome)
    return outcome


def _from_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise BadInput(f"There is no file at {path}.")
        with path.open("rb") as file:
            return file.read(LARGEST + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def _from_feed(address: str) -> bytes:
    import httpx2

    data = bytearray()
    try:
        with httpx2.stream("GET", address, follow_redirects=True, timeout=SILENCE) as response:
            if not response.is_success:
                raise BadInput(f"The feed's server answered with status {response.status_code}.")
            for piece in response.iter_bytes():
                data += piece
                if len(data) > LARGEST:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise BadInput(f"The feed could not be fetched ({type(error).__name__}).") from None
    return bytes(data)


def _in_the_child(wanted: Wanted) -> Contents | str:
    from helm.briefing.calendar.ics import contents_of

    try:
        data = _from_file(Path(wanted.place)) if wanted.place.startswith("/") else _from_feed(wanted.place)
        if len(data) > LARGEST:
            return f"It is over {LARGEST // 1_000_000} MB; export a shorter span of it."
        return contents_of(data, wanted)
    except BadInput as error:
        return str(error)


if __name__ == "__main__":
    sys.stdout.buffer.write(
        msgspec.json.encode(_in_the_child(msgspec.json.decode(sys.stdin.buffer.read(), type=Wanted)))
    )

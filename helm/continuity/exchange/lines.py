"""An export's file: a header, one event a line, and a trailer. Each line's hash covers the line before."""

import codecs
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from helm.continuity.exchange.sealing import Unopened, unsealed
from helm.errors import BadInput
from helm.store.events import Authority

FORMAT = 1
EVENTS = "events.jsonl"  # its name in an export's folder
LONGEST_LINE = 256 << 20  # bytes
ID = re.compile(r"\b[0-9a-f]{24}\b")

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{24}\Z")]
Key = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Moment = Annotated[datetime, Meta(tz=True)]

_SEAL = b',"sha256":"'


class Header(Struct, frozen=True):
    helm_export: int
    at: datetime
    project: Id | None
    local_only: list[Id]  # projects


class Record(Struct, frozen=True):
    line: int
    id: Id
    type: str
    version: Annotated[int, Meta(ge=1, le=1000)]
    said_at: Moment
    recorded_at: Moment
    project: Id | None
    conversation: str | None
    authority: Authority
    keys: Annotated[tuple[Key, ...], Meta(min_length=1)]  # by which a sweep knows the same words again
    parents: tuple[Id, ...]
    banked: bool  # Helm had read this far for statements
    payload: dict[str, Any] | None  # None: erased


class Trailer(Struct, frozen=True):
    line: int
    events: int


class _Any(Struct):
    line: int = 1
    helm_export: int | None = None
    events: int | None = None


def create(path: Path) -> IO[bytes]:
    """A private file that was not there before. Every byte of an export is written through this."""
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


def write_lines(write: Callable[[bytes], object], header: Header, records: Iterable[Record]) -> int:
    """Returns how many events there were."""
    seal, count = _write(write, header, b""), 0
    for record in records:
        seal, count = _write(write, record, seal), count + 1
    _write(write, Trailer(count + 2, count), seal)
    return count


def read_lines(path: Path, passphrase: str | None = None) -> Iterator[Header | Record]:
    """Only a caller that reaches the end knows that the file is whole."""
    seal, last, ended = b"", 0, False
    with _reading(path, passphrase) as file:
        for place, raw in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            if not (line := raw.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            if ended:
                raise refusal(path, f"line {place} comes after its trailer")
            try:
                shape = msgspec.json.decode(line, type=_Any)
                seal, last = _checked(path, place, line, shape, seal, last), last + 1
                ended = shape.events is not None
                if last == 1:
                    yield msgspec.json.decode(line, type=Header)
                elif not ended:
                    yield msgspec.json.decode(line, type=Record)
            except msgspec.ValidationError as error:
                raise refusal(path, f"line {place} is not well formed ({error})") from error
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                fault = "is damaged" if raw.endswith(b"\n") else "is cut short"
                raise refusal(path, f"line {place} {fault}") from error
    if not ended:
        raise refusal(path, f"it was cut short after line {last}")


def refusal(path: Path, reason: str) -> BadInput:
    return BadInput(f"Nothing was imported from {path}: {reason}.")


@contextmanager
def _reading(path: Path, passphrase: str | None) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file if passphrase is None else unsealed(file, passphrase)
    except Unopened as error:
        raise refusal(path, str(error)) from error


def _write(write: Callable[[bytes], object], value: Struct, previous: bytes) -> bytes:
    content = msgspec.json.encode(value)[:-1]
    seal = _seal(previous, content)
    write(content + _SEAL + seal + b'"}\n')
    return seal


def _seal(previous: bytes, content: bytes) -> bytes:
    return hashlib.sha256(previous + content).hexdigest().encode()


def _checked(path: Path, place: int, line: bytes, shape: _Any, previous: bytes, last: int) -> bytes:
    if shape.line != last + 1:
        raise refusal(path, f"line {last + 1} was dropped or moved")
    if not last and shape.helm_export != FORMAT:
        raise refusal(path, "it is not in a format that this Helm knows; upgrade Helm")
    content, _, written = line.rpartition(_SEAL)
    if written != (seal := _seal(previous, content)) + b'"}':
        raise refusal(path, f"line {place} was edited, or saved again by another program")
    return seal

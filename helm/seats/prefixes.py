"""A prompt's start as the model read it, in a file. A file that is stale, damaged or unwritable only costs a re-read."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from helm.seats.llama import Snapshot

_SEAL = hashlib.sha256().digest_size


def read_prefix(file: Path, model: Path, tokens: Sequence[int]) -> Snapshot | None:
    with suppress(OSError):
        content = file.read_bytes()
        snapshot = Snapshot(tuple(tokens), content[_SEAL:])
        if content[:_SEAL] == _seal(model, snapshot):
            return snapshot
    return None


def write_prefix(file: Path, model: Path, snapshot: Snapshot) -> None:
    with suppress(OSError):
        file.touch(0o600)
        file.write_bytes(_seal(model, snapshot) + snapshot.state)


def _seal(model: Path, snapshot: Snapshot) -> bytes:
    """llama.cpp trusts what it is given, so the digest covers the state as well as all that made it."""
    facts = model.stat()
    key = version("llama-cpp-python"), str(model), facts.st_size, facts.st_mtime_ns, snapshot.tokens
    return hashlib.sha256(ascii(key).encode() + snapshot.state).digest()

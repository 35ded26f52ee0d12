"""An export under a passphrase: a mark, a salt, and then chunks that are each authenticated with their place.

Only the last chunk is short, and its nonce says that it is the last, so a file that was cut anywhere does not open.
"""

import io
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import IO, TYPE_CHECKING, Any

from helm.errors import BadInput

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

MARK = b"helm sealed export 1\n"
CHUNK = 1 << 16
SHORTEST_PASSPHRASE, LONGEST_PASSPHRASE = 8, 1000

_SALT = _TAG = 16


class Unopened(Exception):
    """Its message is the reason."""


def checked(passphrase: str) -> str:
    if not SHORTEST_PASSPHRASE <= len(passphrase) <= LONGEST_PASSPHRASE:
        raise BadInput(f"A passphrase has between {SHORTEST_PASSPHRASE} and {LONGEST_PASSPHRASE:,} characters.")
    return passphrase


@contextmanager
def sealing(file: IO[bytes], passphrase: str) -> Iterator[Callable[[bytes], None]]:
    """Gives a function to write with. After a failure the last chunk is not written."""
    salt, places, waiting = os.urandom(_SALT), count(), bytearray()
    cipher = _cipher(checked(passphrase), salt)
    file.write(MARK + salt)
    file.write(cipher.encrypt(_nonce(next(places)), b"", MARK))  # tells a wrong passphrase from later damage

    def write(data: bytes) -> None:
        waiting.extend(data)
        while len(waiting) >= CHUNK:
            file.write(cipher.encrypt(_nonce(next(places)), bytes(waiting[:CHUNK]), MARK))
            del waiting[:CHUNK]

    yield write
    file.write(cipher.encrypt(_nonce(next(places), last=True), bytes(waiting), MARK))


def unsealed(file: IO[bytes], passphrase: str) -> IO[bytes]:
    return io.BufferedReader(_Chunks(_opened(file, passphrase)), CHUNK)


def _opened(file: IO[bytes], passphrase: str) -> Iterator[bytes]:
    from cryptography.exceptions import InvalidTag

    salt, proof = file.read(len(MARK) + _SALT)[len(MARK) :], file.read(_TAG)
    if len(proof) < _TAG:
        raise Unopened("it was cut short")
    cipher, place = _cipher(passphrase, salt), 0
    try:
        cipher.decrypt(_nonce(place), proof, MARK)
        for place in count(1):
            chunk = file.read(CHUNK + _TAG)
            last = len(chunk) < CHUNK + _TAG
            yield cipher.decrypt(_nonce(place, last), chunk, MARK)
            if last:
                return
    except InvalidTag:
        raise Unopened("it was cut short or changed" if place else "that is not its passphrase") from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or next(self._chunks, b"")
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _nonce(place: int, last: bool = False) -> bytes:
    return place.to_bytes(11, "big") + bytes([last])


@lru_cache(maxsize=1)  # an import reads its file twice
def _cipher(passphrase: str, salt: bytes) -> "ChaCha20Poly1305":
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return ChaCha20Poly1305(Scrypt(salt, length=32, n=1 << 17, r=8, p=1).derive(typed))

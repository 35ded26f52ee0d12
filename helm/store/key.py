"""The store's key, as SQLite takes it and as a person copies it."""

import hashlib
import os
import re
from dataclasses import dataclass, field

from helm.errors import BadInput

PLAIN = b"SQLite format 3\0"  # how a file that is not encrypted begins
ENCRYPTED = b"Helm key"  # how one that is begins; its key's id follows
LONGEST_COPY = 1000  # characters

_SIZE = 32


@dataclass(frozen=True)
class Key:
    secret: bytes = field(default_factory=lambda: os.urandom(_SIZE), repr=False)

    @property
    def id(self) -> str:
        """Not secret. Each file names its key by it, so that a wrong key is told from damage."""
        return hashlib.sha256(b"helm store key" + self.secret).hexdigest()[:16]

    @property
    def written(self) -> str:
        """The last group is a check on the others."""
        return "-".join(re.findall(".{8}", self.secret.hex() + self.id[:8]))

    @property
    def for_sqlite(self) -> str:
        """A random key needs no stretching, so the salt's place at the start of the file is free to name it."""
        return f"raw:{self.secret.hex()}{ENCRYPTED.hex()}{self.id}"


def read_key(text: str, origin: str) -> Key:
    digits = re.sub(r"[\s\ufeff-]", "", text).lower()
    if re.fullmatch("[0-9a-f]{72}", digits):
        key = Key(bytes.fromhex(digits)[:_SIZE])
        if key.id.startswith(digits[2 * _SIZE :]):
            return key
    raise BadInput(f"{origin} is not a key of Helm's, or is miscopied: a key is nine groups of eight characters.")


def key_named_in(header: bytes) -> str | None:
    return header.removeprefix(ENCRYPTED).hex() if header.startswith(ENCRYPTED) else None

"""Where a home's key is kept: in the system keyring, or in a file outside the home. No key is ever overwritten."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.home.paths import NAME, Home
from helm.store.drafts import draft_of
from helm.store.key import LONGEST_COPY, PLAIN, Key, key_named_in, read_key

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_RECOVER = "give Helm your recovery copy with `helm key use`"
_NO_KEYRING = (
    "No system keyring here will keep the key; unlock it, or add `--key-file PATH`, naming a place that is not "
    "copied or stolen along with the store."
)


class KeyUnavailable(HelmError):
    """Says nothing against the store, so it never raises the alarm."""


class Custody(Struct, frozen=True):
    key_id: str
    file: str | None  # None: the keyring

    @property
    def place(self) -> str:
        return self.file or "the system keyring"


def custody_of(home: Home) -> Custody | None:
    path = _record(home)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Custody) if path.exists() else None
    except msgspec.DecodeError:
        raise KeyUnavailable(f"{path} no longer says where the key is; {_RECOVER}.") from None


def key_of_home(home: Home) -> Key | None:
    custody = custody_of(home)
    return _remembered(custody) if custody else None


def key_to_open(home: Home, path: Path, header: bytes) -> Key | None:
    """A file that is still empty gets the home's key, if it has one."""
    if header == PLAIN:
        return None
    custody, needed = custody_of(home), key_named_in(header)
    if needed and not custody:
        raise KeyUnavailable(f"{path} is encrypted, and this home has no key; {_RECOVER}.")
    if needed and custody and custody.key_id != needed:
        raise KeyUnavailable(f"{path} is encrypted with another key than this home's, which is in {custody.place}.")
    return key_of_home(home)


def entrust(home: Home, key: Key, file: Path | None) -> Custody:
    """The home names its key only once that has been read back from where it will stay."""
    if file is None:
        with _keyring(BadInput(_NO_KEYRING)) as keyring:
            keyring.set_password(NAME, key.id, key.written)
    elif file.is_relative_to(home.root):
        raise BadInput(f"A key beside the store protects nothing; choose a file outside {home.root}.")
    elif not file.exists():
        with draft_of(file) as draft:
            draft.write_text(key.written + "\n", encoding="utf-8")
    elif key_in(file) != key:
        raise BadInput(f"{file} holds another key, and was left alone.")
    custody = Custody(key.id, str(file) if file else None)
    try:
        fetch(custody)
    except KeyUnavailable as error:
        raise BadInput(f"{file} did not keep the key." if file else _NO_KEYRING) from error
    with draft_of(_record(home)) as draft:
        draft.write_bytes(msgspec.json.encode(custody))
    return custody


def key_in(file: Path) -> Key:
    try:
        with file.open(encoding="utf-8", errors="replace") as opened:
            return read_key(opened.read(LONGEST_COPY), str(file))
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error


def fetch(custody: Custody) -> Key:
    remedy = "put that file back" if custody.file else "unlock the keyring"
    missing = KeyUnavailable(f"The store is encrypted, and its key is not in {custody.place}; {remedy}, or {_RECOVER}.")
    try:
        if custody.file:
            key = key_in(Path(custody.file))
        else:
            with _keyring(missing) as keyring:
                key = read_key(keyring.get_password(NAME, custody.key_id) or "", custody.place)
    except BadInput as error:
        raise missing from error
    if key.id != custody.key_id:
        raise KeyUnavailable(f"The key in {custody.place} is not this store's; put the right one back, or {_RECOVER}.")
    return key


_remembered = cache(fetch)  # each thread opens a connection of its own


@contextmanager
def _keyring(failure: HelmError) -> Iterator["KeyringBackend"]:
    import keyring

    try:
        backend = keyring.get_keyring()
        if backend.priority < 1:  # the library's own line, below which a backend keeps nothing or keeps it in the clear
            raise LookupError(backend.name)
        yield backend
    except Exception as error:  # each backend lets its own library's errors through
        raise failure from error


def _record(home: Home) -> Path:
    return home.root / "encryption.json"

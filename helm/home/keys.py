"""Keys to other services. They are kept in one private file, outside the store and its backups."""

import msgspec

from helm.errors import HelmError
from helm.home.locks import locked
from helm.home.paths import Home, write_private


def saved_keys(home: Home) -> dict[str, str]:
    """By the address that each may be sent to."""
    path = home.root / "keys.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}
    except msgspec.DecodeError:
        raise HelmError(f"{path} is damaged; delete it, and give Helm the keys again.") from None


def save_key(home: Home, url: str, key: str) -> None:
    with locked(home.run / "keys.lock"):
        write_private(home.root / "keys.json", msgspec.json.encode({**saved_keys(home), url: key}).decode())


def drop_key(home: Home, url: str) -> None:
    with locked(home.run / "keys.lock"):
        kept = {address: key for address, key in saved_keys(home).items() if address != url}
        write_private(home.root / "keys.json", msgspec.json.encode(kept).decode())

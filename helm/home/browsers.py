"""The browsers that are signed in. Of each only a digest is kept, so the file signs nobody in."""

import time

import msgspec

from helm.home.locks import locked
from helm.home.paths import Home, write_private
from helm.home.tokens import digest_of, new_token, operator_token

SESSION = 30 * 86_400  # seconds
LINK = 120


def page_path(home: Home) -> str:
    """Where the pages are. A browser sends a cookie to every port of its host, but only under the cookie's own path."""
    return "/" + digest_of(f"pages {operator_token(home)}")[:20]


def new_link(home: Home) -> str:
    return _grant(home, "link", LINK)


def sign_in(home: Home, link: str) -> str | None:
    """A session, in exchange for a link that has not been used."""
    with locked(home.run / "browsers.lock"):
        granted = _granted(home)
        if granted.pop(digest_of(f"link {link}"), None) is None:
            return None
        _save(home, granted)
    return _grant(home, "session", SESSION)


def is_signed_in(home: Home, session: str) -> bool:
    return digest_of(f"session {session}") in _granted(home)


def sign_out_all(home: Home) -> None:
    with locked(home.run / "browsers.lock"):
        _save(home, {})


def _grant(home: Home, kind: str, seconds: int) -> str:
    secret = new_token()
    with locked(home.run / "browsers.lock"):
        _save(home, _granted(home) | {digest_of(f"{kind} {secret}"): time.time() + seconds})
    return secret


def _granted(home: Home) -> dict[str, float]:
    path = home.root / "browsers.json"
    try:
        ends = msgspec.json.decode(path.read_bytes(), type=dict[str, float]) if path.exists() else {}
    except msgspec.DecodeError:  # everyone is signed out, and the next link mends the file
        return {}
    return {digest: end for digest, end in ends.items() if end > time.time()}


def _save(home: Home, granted: dict[str, float]) -> None:
    write_private(home.root / "browsers.json", msgspec.json.encode(granted).decode())

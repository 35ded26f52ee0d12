"""Which bot and which account. It is a file beside the keys, so no export, import or restore carries a pairing."""

import hashlib
import hmac
import re
import secrets
import time
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from helm.errors import HelmError
from helm.home.keys import drop_key, save_key, saved_keys
from helm.home.locks import locked
from helm.home.paths import Home, write_private

CODE_MINUTES = 15
_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_CODE_LENGTH = 12  # 60 bits


class Link(Struct, frozen=True):
    server: str
    bot: int
    username: str
    code: str = ""  # its digest, until it is used
    expires: float = 0
    account: int | None = None
    paired_by: int = 0  # the id of the message that held the code; nothing up to it is the operator's

    @property
    def pairing(self) -> bool:
        return bool(self.code) and time.time() < self.expires

    @property
    def address(self) -> str:
        """Where the token may be sent."""
        return f"{self.server}/bot"


def link_file(home: Home) -> Path:
    return home.root / "telegram.json"


def load_link(home: Home) -> Link | None:
    try:
        return msgspec.json.decode(link_file(home).read_bytes(), type=Link)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise HelmError(f"{link_file(home)} is damaged; delete it, and run `helm telegram connect`.") from None


def token_of(home: Home, link: Link) -> str:
    if not (token := saved_keys(home).get(link.address)):
        raise HelmError("The bot's token is missing; run `helm telegram connect`.")
    return token


def begin_pairing(home: Home, link: Link, token: str) -> str:
    """Ends any earlier pairing, and returns the code."""
    code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
    unlink(home)
    with locked(home.run / "telegram.lock"):
        save_key(home, link.address, token)
        _save(home, replace(link, code=_digest(code), expires=time.time() + CODE_MINUTES * 60))
    return "-".join(re.findall("....", code))


def pair(home: Home, typed: str, account: int, message: int) -> bool:
    with locked(home.run / "telegram.lock"):
        link = load_link(home)
        if not (link and link.pairing and hmac.compare_digest(link.code, _digest(typed))):
            return False
        _save(home, replace(link, code="", expires=0, account=account, paired_by=message))
        return True


def unlink(home: Home) -> Link | None:
    with locked(home.run / "telegram.lock"):
        if link := load_link(home):
            drop_key(home, link.address)
            link_file(home).unlink()
        return link


def _save(home: Home, link: Link) -> None:
    write_private(link_file(home), msgspec.json.encode(link).decode())


def _digest(code: str) -> str:
    return hashlib.sha256(re.sub(r"[\s-]", "", code).upper().encode()).hexdigest()

"""Who may call the API, in whose name, and over which project.

The operator's token is kept as it is, for their own clients to read. Of every other token only a digest is kept.
"""

import hashlib
import hmac
import secrets

import msgspec
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.home.locks import locked
from helm.home.paths import Home, write_private

LONGEST_NAME = 200


class Caller(Struct, frozen=True):
    name: str
    authority: str
    project: str | None = None  # an id; None sees every project
    inbox: bool = False  # it may post returns to its project, and do nothing else


OPERATOR = Caller("operator", "operator")


def operator_token(home: Home) -> str:
    if not home.token.exists():
        with locked(home.run / "tokens.lock"):
            if not home.token.exists():
                write_private(home.token, new_token() + "\n")
    return home.token.read_text(encoding="utf-8").strip()


def identify(home: Home, token: str) -> Caller | None:
    if token and hmac.compare_digest(digest_of(token), digest_of(operator_token(home))):
        return OPERATOR
    return issued(home).get(digest_of(token))


def issued(home: Home) -> dict[str, Caller]:
    path = home.root / "tokens.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Caller]) if path.exists() else {}
    except msgspec.DecodeError as error:
        raise HelmError(f"{path} is damaged; delete it, and add its tokens again.") from error


def issue(home: Home, caller: Caller) -> str:
    if not caller.name.strip() or len(caller.name) > LONGEST_NAME or not caller.name.isprintable():
        raise BadInput(f"A token's name must be one line of between 1 and {LONGEST_NAME} characters.")
    token = new_token()
    with locked(home.run / "tokens.lock"):
        callers = issued(home)
        if caller.name in {OPERATOR.name, *(other.name for other in callers.values())}:
            raise BadInput(f"There is already a token named {caller.name!r}; revoke it or choose another name.")
        _save(home, {**callers, digest_of(token): caller})
    return token


def revoke(home: Home, name: str) -> None:
    with locked(home.run / "tokens.lock"):
        callers = issued(home)
        kept = {digest: caller for digest, caller in callers.items() if caller.name != name}
        if kept == callers:
            raise BadInput(f"There is no token named {name!r}.")
        _save(home, kept)


def _save(home: Home, callers: dict[str, Caller]) -> None:
    write_private(home.root / "tokens.json", msgspec.json.encode(callers).decode())


def new_token() -> str:
    return "helm_" + secrets.token_urlsafe(32)  # the prefix lets masking recognise it in a transcript


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()

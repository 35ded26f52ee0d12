"""What every route takes and gives."""

from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import Depends, Request, Response

from helm.errors import NotAllowed
from helm.frontman import replies
from helm.frontman.turn import Frontman
from helm.home.tokens import Caller
from helm.projects.identity import scope_for
from helm.projects.policy import local_only
from helm.store.events import Authority
from helm.store.ledger import Store

OPENAI = "/v1/"
LONGEST_REFUSAL = 500  # characters


class Failure(msgspec.Struct):
    detail: str


class Fault(msgspec.Struct):
    message: str
    type: str
    param: str | None = None
    code: str | None = None


class OpenAIFailure(msgspec.Struct):
    error: Fault


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


From = Annotated[Caller, Depends(_caller)]


def as_json(value: object, status_code: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status_code, media_type="application/json")


def legible(refusal: str) -> str:
    """A refusal may quote what was sent, which can be of any length and hold anything. Its advice is at its end."""
    if len(refusal) > LONGEST_REFUSAL:
        refusal = f"{refusal[: LONGEST_REFUSAL // 2]}…{refusal[-LONGEST_REFUSAL // 2 :]}"
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in refusal)


def as_error(path: str, detail: str, code: int) -> Response:
    """In the shape that the clients of that path expect."""
    kind = "invalid_request_error" if code < 500 else "server_error"
    fault = Fault(detail, kind, code="invalid_api_key" if code == 401 else None)
    response = as_json(OpenAIFailure(fault) if path.startswith(OPENAI) else Failure(detail), code)
    if code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def within_reach(store: Store, caller: Caller, name: str | None) -> str | None:
    """The scope of a request."""
    refuse_local(store, caller, scope := scope_for(store, caller, name))
    return scope


def refuse_local(store: Store, caller: Caller, scope: str | None) -> None:
    """An agent may be a hosted model, so only a token that is tied to a local-only project reaches that project."""
    if caller.authority != Authority.OPERATOR and not caller.project and (private := local_only(store)):
        if scope is None:
            raise NotAllowed("There are local-only projects, so this token must name a project, or be tied to one.")
        if scope in private:
            raise NotAllowed("That project is local-only, and this token is not tied to it.")


def admitted(
    frontman: Frontman,
    caller: Caller,
    text: str,
    conversation: str | None = None,
    project: str | None = None,
    at: datetime | None = None,
    off_record: bool = False,
) -> replies.Request:
    """A turn with the authority and the scope that the caller's token gives."""
    authority, scope = Authority(caller.authority), within_reach(frontman.store, caller, project)
    limited = authority is not Authority.OPERATOR or caller.project is not None
    request = replies.Request(text, replies.conversation_id(conversation), authority, scope, at, off_record, limited)
    frontman.conversations.admit(request)
    return request

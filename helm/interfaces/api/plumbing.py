"""What every route takes and gives."""

from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import Depends, Request, Response

from helm.frontman import replies
from helm.frontman.turn import Frontman
from helm.home.tokens import Caller
from helm.projects.identity import scope_for
from helm.store.events import Authority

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
    authority, scope = Authority(caller.authority), scope_for(frontman.store, caller, project)
    limited = authority is not Authority.OPERATOR or caller.project is not None
    request = replies.Request(text, replies.conversation_id(conversation), authority, scope, at, off_record, limited)
    frontman.conversations.admit(request)
    return request

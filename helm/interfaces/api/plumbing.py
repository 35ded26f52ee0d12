"""What every route takes and gives."""

from typing import Annotated

import msgspec
from fastapi import Depends, Request, Response

from helm.home.tokens import Caller


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


From = Annotated[Caller, Depends(_caller)]


def as_json(value: object, status_code: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status_code, media_type="application/json")

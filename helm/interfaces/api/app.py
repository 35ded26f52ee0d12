"""The routes. Each works out what its caller may do, then calls what the command line calls."""

from datetime import datetime
from typing import Annotated

from fastapi import FastAPI, Response
from fastapi import Request as HttpRequest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from helm.continuity.inbox.webhook import IdReused, TooLarge
from helm.errors import BadInput, HelmError, NotAllowed
from helm.frontman.turn import Frontman
from helm.interfaces.api.completions import add_completions
from helm.interfaces.api.guard import Guard
from helm.interfaces.api.hooks import add_hooks
from helm.interfaces.api.inbox import add_inbox
from helm.interfaces.api.openapi import describe
from helm.interfaces.api.orders import add_orders
from helm.interfaces.api.plumbing import OPENAI, From, admitted, as_error, as_json, legible
from helm.interfaces.api.recall import add_recall
from helm.interfaces.api.streaming import turn_events
from helm.interfaces.web.pages import Pages
from helm.interfaces.web.site import add_site
from helm.memory.words import checked, well_formed
from helm.orders.queue import Refused
from helm.projects.identity import ensure_project, find_project
from helm.store.events import Authority

_CODES = ((BadInput, 400), (NotAllowed, 403), (Refused, 409), (IdReused, 409), (TooLarge, 413))


class DraftBody(BaseModel):
    text: str
    conversation: Annotated[str, Field(max_length=200)] | None = None
    project: Annotated[str, Field(max_length=200)] | None = None
    off_record: bool = False


class ChatBody(DraftBody):
    at: datetime | None = None
    stream: bool = False


def create_app(frontman: Frontman, port: int) -> FastAPI:
    app, store = FastAPI(title="Helm", docs_url=None, redoc_url=None), frontman.store
    app.add_middleware(Guard, home=store.home, port=port)

    @app.post("/api/chat")
    def chat(body: ChatBody, caller: From) -> Response:
        text, authority = checked(body.text), Authority(caller.authority)
        if body.at and not 1900 <= body.at.year <= 3000:
            raise BadInput("`at` must be a time between the years 1900 and 3000.")
        at = body.at.astimezone() if body.at and not body.at.tzinfo else body.at
        if body.project is not None and not (caller.project or body.off_record or find_project(store, body.project)):
            with store.write() as tx:
                ensure_project(tx, body.project, authority)
        request = admitted(frontman, caller, text, body.conversation, body.project, at, body.off_record)
        frontman.voice.give_way()
        if body.stream:
            return StreamingResponse(turn_events(frontman, request), media_type="text/event-stream")
        return as_json(frontman.turn(request))

    @app.post("/api/chat/draft")
    def draft(body: DraftBody, caller: From) -> Response:
        """What is being typed, for the model to read ahead. Nothing is stored, and the answer does not wait."""
        text = well_formed(body.text)
        frontman.voice.read_draft(
            admitted(frontman, caller, text, body.conversation, body.project, None, body.off_record)
        )
        return as_json({})

    add_recall(app, frontman.recall)
    add_orders(app, store)
    add_inbox(app, store)
    add_hooks(app, frontman)
    add_completions(app, frontman)
    add_site(app, pages := Pages(frontman), port)

    @app.get("/api/status")
    def health(caller: From) -> Response:
        if caller.project is not None:
            raise NotAllowed("This token is limited to one project, and the status covers all of them.")
        return as_json(pages.status())

    def failure(request: HttpRequest, detail: str, code: int) -> Response:
        detail = legible(detail)
        if request.scope.get("browser") and "text/html" in request.headers.get("accept", ""):
            return pages.render("trouble.html", "helm", code, detail=detail)
        return as_error(request.scope["path"], detail, code)

    @app.exception_handler(HelmError)
    async def refused(request: HttpRequest, error: HelmError) -> Response:
        return failure(request, str(error), next((code for kind, code in _CODES if isinstance(error, kind)), 503))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: HttpRequest, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        code = 400 if request.scope["path"].startswith(OPENAI) else 422
        return failure(request, f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}.", code)

    @app.exception_handler(HTTPException)
    async def unrouted(request: HttpRequest, error: HTTPException) -> Response:
        response = as_error(request.scope["path"], error.detail, error.status_code)
        response.headers.update(error.headers or {})
        return response

    describe(app)
    return app

"""The OpenAPI document. FastAPI describes the requests; the replies are msgspec structs, which it cannot see."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from helm.continuity.inbox.webhook import Receipt
from helm.frontman.replies import Reply
from helm.interfaces.api.guard import WEBHOOK
from helm.interfaces.api.plumbing import OPENAI, Failure, OpenAIFailure
from helm.interfaces.api.protocol import Completion, Model, ModelList
from helm.interfaces.ordering import Taken
from helm.interfaces.status import Status
from helm.memory.recall.hits import Hit
from helm.orders.outbox import Delivery
from helm.orders.records import Order

# The public routes, and what each returns. Any other is Helm's own business.
RETURNS: dict[str, Any] = {
    "/api/chat": Reply,
    "/api/chat/draft": dict[str, None],
    "/api/recall": list[Hit],
    "/api/orders": Order,
    "/api/orders/claim": Taken | None,
    **{f"/api/orders/{{order}}{act}": Order for act in ("", "/renew", "/answer", "/reply", "/cancel")},
    "/api/deliveries": list[Delivery],
    "/api/deliveries/receipts": list[str],
    WEBHOOK: Receipt,
    "/api/status": Status,
    "/v1/chat/completions": Completion,
    "/v1/models": ModelList,
    "/v1/models/{name}": Model,
}
_STREAMS = ("/api/chat", "/v1/chat/completions")


def describe(app: FastAPI) -> None:
    app.openapi = cache(lambda: _document(app))  # type: ignore[method-assign]


def _document(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=version("helm-agent"), routes=app.routes)
    (plain, openai, *returned), replies = msgspec.json.schema_components(
        [Failure, OpenAIFailure, *RETURNS.values()], ref_template="#/components/schemas/{name}"
    )
    document["paths"] = {path: document["paths"][path] for path in RETURNS}
    for path, schema in zip(RETURNS, returned, strict=True):
        refusal = _response("A refusal or a failure, in one sentence", openai if path.startswith(OPENAI) else plain)
        responses = {"200": _response("Done", schema), "default": refusal}
        if path == WEBHOOK:
            responses |= {"200": _response("Already received", schema), "201": _response("Received", schema)}
        if path in _STREAMS:
            responses["200"]["content"]["text/event-stream"] = {"schema": {"type": "string"}}
        for operation in document["paths"][path].values():
            operation["responses"] = responses
    requests = {name: body for name, body in document["components"]["schemas"].items() if "ValidationError" not in name}
    bearer = {"bearer": {"type": "http", "scheme": "bearer"}}
    return document | {
        "components": {"schemas": requests | replies, "securitySchemes": bearer},
        "security": [{"bearer": []}],
    }


def _response(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}

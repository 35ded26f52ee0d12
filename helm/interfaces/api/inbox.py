"""The webhook: the one route that an inbox token reaches."""

from typing import Annotated

from fastapi import FastAPI, Header, Response
from pydantic import BaseModel, ConfigDict, Field

from helm.continuity.inbox.webhook import TooMany, post_return
from helm.interfaces.api.guard import WEBHOOK
from helm.interfaces.api.plumbing import From, as_json
from helm.store.ledger import Store

LONGEST_ID = 200


class ReturnBody(BaseModel):
    # A sender that names a project or an authority must learn that it cannot, rather than believe that it did.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    text: str
    id: Annotated[str, Field(max_length=LONGEST_ID)] | None = None
    proposals: list[str] = []
    handoff: Annotated[str, Field(max_length=LONGEST_ID)] | None = None


def add_inbox(app: FastAPI, store: Store) -> None:
    @app.post(WEBHOOK)
    def receive(
        body: ReturnBody, caller: From, idempotency_key: Annotated[str | None, Header(max_length=LONGEST_ID)] = None
    ) -> Response:
        try:
            receipt = post_return(store, caller, body.text, body.id or idempotency_key, body.proposals, body.handoff)
        except TooMany as error:
            refusal = as_json({"detail": str(error)}, 429)
            refusal.headers["Retry-After"] = str(error.wait)
            return refusal
        return as_json(receipt, 200 if receipt.duplicate else 201)

"""The recall route."""

import msgspec
from fastapi import FastAPI, Request, Response

from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.projects.identity import scope_for


def add_recall(app: FastAPI, recall: Recall) -> None:
    @app.get("/api/recall")
    def search(request: Request, q: str, k: int = 10, project: str | None = None) -> Response:
        hits = recall.search(Query(q, k, scope_for(recall.store, request.scope["caller"], project or None)))
        return Response(msgspec.json.encode(hits), headers={"Cache-Control": "no-store"}, media_type="application/json")

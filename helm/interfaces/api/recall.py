"""The recall route."""

from fastapi import FastAPI, Response

from helm.interfaces.api.plumbing import From, as_json, within_reach
from helm.memory.recall.hits import Query
from helm.memory.recall.moments import first_moment, last_moment
from helm.memory.recall.search import Recall


def add_recall(app: FastAPI, recall: Recall) -> None:
    @app.get("/api/recall")
    def search(
        caller: From,
        q: str,
        k: int = 10,
        project: str | None = None,
        person: str | None = None,
        kind: str | None = None,
        since: str | None = None,
        until: str | None = None,
        as_of: str | None = None,
        deep: bool = False,
        evidence_only: bool = False,
    ) -> Response:
        query = Query(
            q,
            k,
            within_reach(recall.store, caller, project or None),
            evidence_only=evidence_only,
            person=person,
            kind=kind,
            since=first_moment(since),
            until=last_moment(until),
            as_of=last_moment(as_of),
            deep=deep,
        )
        return as_json(recall.search(query))

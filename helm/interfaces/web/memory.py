"""Memory: searching it. Its other pages each have a module."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from helm.errors import BadInput
from helm.interfaces.web import amending, decisions, people, promises
from helm.interfaces.web.pages import Pages
from helm.interfaces.web.paging import Paged, Pager
from helm.memory.entities.spotting import entities_in
from helm.memory.recall.browsing import lately
from helm.memory.recall.excerpts import excerpt
from helm.memory.recall.filters import KINDS
from helm.memory.recall.hits import Hit, Query
from helm.memory.recall.moments import first_moment, last_moment
from helm.memory.recall.search import LONGEST_QUESTION, MOST_HITS
from helm.projects.identity import project_names, require_project

LATELY = 10


class Search(BaseModel):
    q: str = ""
    project: str = ""
    person: str = ""
    kind: str = ""
    since: str = ""
    until: str = ""

    @property
    def narrowed(self) -> bool:
        return any((self.project, self.person, self.kind, self.since, self.until))


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    def hits_for(search: Search, pager: Pager) -> list[Hit]:
        query = Query(
            search.q,
            min(pager.skip + pager.most, MOST_HITS),
            require_project(store, search.project or None),
            evidence_only=not search.kind,
            person=search.person.strip() or None,
            kind=search.kind or None,
            since=first_moment(search.since),
            until=last_moment(search.until),
        )
        return list(pager.cut(pages.frontman.recall.search(query)[pager.skip :]))

    @router.get("/memory")
    def memory(search: Annotated[Search, Depends()], pager: Paged) -> Response:
        search.q, trouble = search.q.strip()[:LONGEST_QUESTION], ""
        try:
            with store.snapshot():
                hits = hits_for(search, pager) if search.q else [] if search.narrowed else lately(store, LATELY)
        except BadInput as error:  # shown under the form, which keeps what was typed
            hits, trouble = [], str(error)
        named = {entity.id: entity for mention in entities_in(store, search.q) for entity in mention.candidates}
        return pages.render(
            "memory.html",
            "memory",
            400 if trouble else 200,
            search=search,
            hits=[(hit, excerpt(hit.text, search.q, 400)) for hit in hits],
            named=list(named.values()),
            trouble=trouble,
            projects=project_names(store),
            kinds=KINDS,
            pager=pager,
        )

    for part in (decisions, people, promises, amending):
        part.add(router, pages)

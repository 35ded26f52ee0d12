"""People and things, and each one's card."""

from fastapi import APIRouter, Response

from helm.interfaces.web.pages import Pages
from helm.interfaces.web.paging import Paged
from helm.memory.entities import directory
from helm.memory.entities.cards import candidates, card_of, latest_statements, most_mentioned, the_entity

LISTED = 40
LINES = 80


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/memory/people")
    def people(pager: Paged, name: str = "") -> Response:
        pager.size, name = LISTED, name.strip()[:200]
        with store.snapshot():
            if name:
                known = [(entity, directory.kind_of(store, entity.id)) for entity in candidates(store, name)]
            else:
                known = list(pager.cut(most_mentioned(store, pager.most, pager.skip)))
        return pages.render("people.html", "memory", known=known, name=name, pager=pager)

    @router.get("/memory/people/{who}")
    def person(who: str, pager: Paged) -> Response:
        pager.size = LINES
        with store.snapshot():
            entity = the_entity(store, who)
            card = card_of(store, entity, among=pager.cut(latest_statements(store, entity.id, pager.most, pager.skip)))
        return pages.render("person.html", "memory", card=card, pager=pager)

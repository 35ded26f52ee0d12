"""What the operator owes and is owed."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from helm.interfaces.web.pages import Pages, Undo, done
from helm.interfaces.web.paging import Paged
from helm.memory.promises.matters import Direction, State
from helm.memory.promises.owed import mark, page_of_promises
from helm.prose import one_line

_NOTICES = {State.OPEN: "Open again", State.DONE: "Done", State.DROPPED: "Dropped"}


class Marking(BaseModel):
    state: State
    was: State = State.OPEN  # as the page showed it, for the undo


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/memory/promises")
    def promises(pager: Paged, closed: bool = False) -> Response:
        with store.snapshot():
            owes, owed = (pager.cut(page_of_promises(store, way, closed, pager.most, pager.skip)) for way in Direction)
        return pages.render("promises.html", "memory", owes=owes, owed=owed, closed=closed, pager=pager)

    @router.post("/memory/promises/{beginning}")
    def settle(beginning: str, body: Marking) -> Response:
        promise = mark(store, beginning, body.state)
        undo = Undo(f"memory/promises/{promise.id}", {"state": body.was.value, "was": body.state.value})
        return done(f"{_NOTICES[body.state]}: {one_line(promise.what, 80)}", undo if body.was != body.state else None)

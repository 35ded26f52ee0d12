"""Review: all that awaits the operator's word, in one queue, and the beliefs that they have ratified."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from helm.briefing import review
from helm.briefing.approvals import Approval, answer, approvals, lines_of
from helm.briefing.review import Question, Ruling
from helm.interfaces.web.pages import Pages, Undo, done
from helm.interfaces.web.paging import Paged
from helm.memory.beliefs.records import ratified_beliefs
from helm.store.events import SHORT_ID


class Ruled(BaseModel):
    ruling: Ruling
    text: str | None = None


class Answered(BaseModel):
    ruling: Literal["yes", "no"]
    text: str | None = None  # why not


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/review")
    def queue(skip: Annotated[list[str] | None, Query()] = None) -> Response:
        """What was skipped goes to the back, and the address remembers it."""
        with store.snapshot():
            waiting: list[Approval | Question] = [*approvals(store), *review.queue(store)]
        by_id = {question.id[:SHORT_ID]: question for question in waiting}
        skipped = [name for name in dict.fromkeys(skip or ()) if name in by_id]
        order = [*(name for name in by_id if name not in skipped), *skipped]
        onward = urlencode({"skip": [*(name for name in skipped if name != order[0]), *order[:1]]}, doseq=True)
        questions = [by_id[name] for name in order]
        return pages.render("review.html", "review", questions=questions, onward=onward, lines_of=lines_of)

    @router.get("/review/beliefs")
    def beliefs(pager: Paged) -> Response:
        with store.snapshot():
            ratified = pager.cut(ratified_beliefs(store, pager.most, pager.skip))
        shown = [(belief, review.of_belief(belief)) for belief in ratified]
        return pages.render("beliefs.html", "review", beliefs=shown, pager=pager)

    @router.post("/review/approvals/{question}")
    def approve(question: str, body: Answered) -> Response:
        return done(answer(store, question, body.ruling == "yes", body.text))

    @router.post("/review/{question}")
    def rule(question: str, body: Ruled) -> Response:
        return done(review.rule(store, question, body.ruling, body.text), Undo(f"review/{question}/undo"))

    @router.post("/review/{question}/undo")
    def undo(question: str) -> Response:
        return done(review.undo(store, question))

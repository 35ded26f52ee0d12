"""Correcting what a message states, and forgetting it."""

from collections import Counter
from functools import cache

from fastapi import APIRouter, Response
from pydantic import BaseModel

from helm.errors import BadInput
from helm.home.settings import Models
from helm.interfaces.web.pages import Pages, Undo, done
from helm.interfaces.web.paging import Paged
from helm.memory.forgetting import Forgotten, Selection, forget, select
from helm.memory.recall.browsing import with_statements
from helm.memory.recall.vectors import embed_event
from helm.memory.truth import correcting
from helm.memory.words import Words
from helm.orders.queue import Refused
from helm.prose import counted
from helm.seats.encoders import Embedder
from helm.store.events import id_of
from helm.store.ledger import listed
from helm.store.log import LogLine, log_lines

_AMONG = "WHERE id IN (SELECT value FROM json_each(?))"
# What the operator would call an event, by the first word of its type.
_NOUNS = {
    "statements": "Statements read from it",
    "statement": "Changes to what holds",
    "entities": "Mentions of people and things",
    "chat": "Notes of what Helm did",
    "post": "Deliveries",
    "order": "Orders and their steps",
    "knowtext": "Knowtext revisions",
}


class Correction(BaseModel):
    text: str = ""


class Confirmation(BaseModel):
    shown: str  # stands for exactly the records that the preview listed


def add(router: APIRouter, pages: Pages) -> None:
    store, recall = pages.store, pages.frontman.recall

    @cache
    def standard_embedder() -> Embedder:
        return recall.embedder if recall.embedder.name == Models().embedder else Embedder(Models().embedder)

    @router.get("/memory/correct/{message}")
    def statements(message: str) -> Response:
        with store.snapshot():
            if not store.rows(
                "SELECT 1 FROM passages JOIN events USING (seq) WHERE events.id = ? AND message IS NULL", message
            ):
                raise BadInput("That record was forgotten, or is not something that anyone said.")
            hit = with_statements(store, store.events_named(Words, [message])[0])
            later = store.events_named(Words, (s.superseded_by.id for s in hit.statements if s.superseded_by))
        corrections = {event.id for event in later if event.payload.source == correcting.CORRECTION}
        return pages.render("correct.html", "memory", hit=hit, corrections=corrections)

    @router.post("/memory/statements/{statement}")
    def correct(statement: str, body: Correction) -> Response:
        message = correcting.correct(store, standard_embedder(), statement, body.text)
        embed_event(store, recall.embedder, message.seq)
        return done("Corrected. Your new words supersede the old.", Undo(f"memory/corrections/{message.id}/undo"))

    @router.post("/memory/corrections/{correction}/undo")
    def take_back(correction: str) -> Response:
        try:
            return done("The correction is erased." + _caveat(correcting.take_back(store, correction)))
        finally:
            pages.frontman.tidy()

    def doomed_with(record: str) -> list[str]:
        if not (doomed := select(store, Selection([record]))):
            raise BadInput("That has already been forgotten.")
        return doomed

    @router.get("/memory/forget/{record}")
    def preview(record: str, pager: Paged) -> Response:
        with store.snapshot():
            doomed = doomed_with(record)
            worded = f"{_AMONG} AND body ->> 'text' != '' ORDER BY seq LIMIT ? OFFSET ?"
            lines = pager.cut(log_lines(store, worded, listed(doomed), pager.most, pager.skip))
            sql = f"SELECT type FROM events JOIN payloads USING (seq) {_AMONG} AND coalesce(body ->> 'text', '') = ''"
            rest = Counter(map(_noun, store.column(sql, listed(doomed))))
        told = {"record": record, "total": len(doomed), "shown": id_of(*doomed), "rest": rest, "pager": pager}
        return pages.render("forget.html", "memory", 200, lines=[(_label(line), line) for line in lines], **told)

    @router.post("/memory/forget/{record}")
    def erase(record: str, body: Confirmation) -> Response:
        if id_of(*(doomed := doomed_with(record))) != body.shown:
            raise Refused("What would go has changed, so nothing was erased. Reload the page and look again.")
        try:
            forgotten = forget(store, doomed)
        finally:
            pages.frontman.tidy()
        return done(f"Erased {counted(len(forgotten.erased), 'record')}.{_caveat(forgotten)}", goto="memory")


def _noun(event_type: str) -> str:
    family = event_type.partition(".")[0]
    return _NOUNS.get(family, f"{family.capitalize()} records")


def _label(line: LogLine) -> str:
    if line.type != "message":
        return line.type.replace("_", " ").replace(".", " ")
    return "you" if line.authority == "operator" else "Helm's reply" if line.details.get("route") else line.authority


def _caveat(forgotten: Forgotten) -> str:
    paths = forgotten.backups_beyond_reach
    return "".join(f" The backup {path} could not be changed and may still hold it; delete it." for path in paths)

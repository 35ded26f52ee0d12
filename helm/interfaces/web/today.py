"""Today: the digest, with its items actionable in place."""

from datetime import UTC, date, datetime
from typing import Annotated

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from helm.briefing import muting
from helm.briefing.digest import digest_days, latest_digest, mark_read, present_digest
from helm.errors import BadInput
from helm.interfaces.web.pages import CHANNEL, Pages, Undo, done
from helm.prose import one_line

EARLIER = 14  # days that are linked

Day = Annotated[date, Field(gt=date(1970, 1, 1), lt=date(3000, 1, 1))]


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/")
    def root() -> Response:
        return RedirectResponse("today")

    @router.get("/today")
    def today(on: Day | None = None) -> Response:
        now = datetime.now(UTC)
        digest = latest_digest(store, on=on) if on else present_digest(store, now)
        if digest is None:
            raise BadInput("There was no digest on that day.")
        days = [each for each in digest_days(store, EARLIER) if each != now.astimezone().date()]
        return pages.render("today.html", "today", digest=digest, past=bool(on), days=days, fresh=not store.head().seq)

    @router.post("/today/read")
    def read() -> Response:
        """The page has shown all that the latest digest holds."""
        if digest := latest_digest(store):
            mark_read(store, digest, CHANNEL)
        return done("")

    @router.post("/today/{item}/mute")
    def mute(item: str) -> Response:
        text = one_line(muting.mute(store, item).text or "that", 60)
        return done(f"Helm will not raise this again: {text}", Undo(f"today/{item}/unmute"))

    @router.post("/today/{item}/unmute")
    def unmute(item: str) -> Response:
        muting.unmute(store, item)
        return done("Helm may raise it again.")

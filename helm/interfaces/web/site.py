"""Puts the pages together."""

from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from helm.errors import NotAllowed
from helm.home.browsers import SESSION, page_path, sign_in
from helm.interfaces.api.guard import ENTRANCE, cookie_name
from helm.interfaces.web import chat, health, memory, orders, projects, review, today
from helm.interfaces.web.pages import Pages


def add_site(app: FastAPI, pages: Pages, port: int) -> None:
    home = pages.store.home

    @app.get(ENTRANCE, include_in_schema=False)
    def enter(link: str = "") -> Response:
        if (session := sign_in(home, link)) is None:
            return PlainTextResponse("That link has been used or has expired. Run `helm open` for a new one.", 401)
        entered = RedirectResponse(f"{page_path(home)}/today", 303)
        entered.set_cookie(cookie_name(port), session, SESSION, path=page_path(home), httponly=True, samesite="strict")
        return entered

    router = APIRouter(include_in_schema=False, dependencies=[Depends(_in_a_browser)])
    for page in (today, chat, review, memory, projects, orders, health):
        page.add(router, pages)
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


async def _in_a_browser(request: Request) -> None:
    """The pages see and do all that the operator can, so no token reaches them."""
    if not request.scope["browser"]:
        raise NotAllowed("The pages are for a browser; run `helm open`.")

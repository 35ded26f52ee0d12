"""The route that Claude Code's hooks call. Its answer is the text that the hook prints."""

from typing import Annotated, Any

from fastapi import Body, FastAPI
from fastapi.responses import PlainTextResponse

from helm.errors import NotAllowed
from helm.frontman.turn import Frontman
from helm.interfaces.api.plumbing import From
from helm.interfaces.hooks.answering import Answerer
from helm.interfaces.hooks.connections import HOOK_CALLER
from helm.interfaces.hooks.relay import ROUTE


def add_hooks(app: FastAPI, frontman: Frontman) -> None:
    answerer = Answerer(frontman.store)
    answerer.warmer.start()

    @app.post(ROUTE, response_class=PlainTextResponse)
    def hook(payload: Annotated[dict[str, Any], Body()], caller: From) -> str:
        if caller != HOOK_CALLER:
            raise NotAllowed("Only the hooks that `helm connect claude-code` installs may call this.")
        answerer.warmer.start()
        return answerer.answer(payload)

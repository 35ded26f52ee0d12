"""The routes for any client that speaks OpenAI's chat protocol."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

from fastapi import FastAPI, HTTPException, Response
from fastapi import Request as HttpRequest
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from msgspec.structs import replace
from starlette.background import BackgroundTask

from helm.frontman.replies import Reply
from helm.frontman.resent import Resent
from helm.frontman.turn import Frontman
from helm.home.tokens import Caller
from helm.interfaces.api import protocol
from helm.interfaces.api.chores import do_chore, is_chore, unwrapped
from helm.interfaces.api.plumbing import Failure, Fault, From, OpenAIFailure, admitted, as_json
from helm.interfaces.api.protocol import CHORES, MODEL, Chunk, ChunkChoice, CompletionBody, Delta
from helm.interfaces.api.streaming import as_event, unfolding
from helm.interfaces.headings import headed
from helm.memory.words import own_words
from helm.orders.outbox import confirm
from helm.seats.engines.protocol import Listener
from helm.store.events import new_id

CHANNEL = "completions"
UNREAD = "\n\nI did not read what was attached. `helm import` takes documents in."

Turn = Callable[[Listener], Reply]


def add_completions(app: FastAPI, frontman: Frontman) -> None:
    resent = Resent(frontman)

    def prepared(body: CompletionBody, caller: Caller) -> Turn:
        """Whatever can be refused is refused here, while there is still a status line to say so."""
        typed = unwrapped(sent := body.newest())
        if body.model == CHORES or is_chore(typed, body.system()):
            return _saying(do_chore(typed))
        own_words(typed)
        request, history = admitted(frontman, caller, typed), body.history()
        frontman.voice.give_way()

        def turn(listener: Listener) -> Reply:
            reply = resent.turn(request, caller.name, history, listener)
            if typed == sent:
                return reply
            listener(UNREAD)
            return replace(reply, text=reply.text + UNREAD)

        return turn

    def receipt(reply: Reply, caller: Caller) -> None:
        confirm(frontman.store, [post.id for post in reply.deliveries], CHANNEL, caller.project)

    async def chunks(turn: Turn, empty: Chunk, caller: Caller, http: HttpRequest) -> AsyncIterator[bytes]:
        def chunk(choice: ChunkChoice) -> bytes:
            return as_event(replace(empty, choices=[choice]))

        yield chunk(ChunkChoice(Delta("", "assistant")))
        async with aclosing(unfolding(turn)) as events:
            async for event in events:
                if isinstance(event, Failure):
                    yield as_event(OpenAIFailure(Fault(event.detail, "server_error")))
                    return
                if isinstance(event, str):
                    yield chunk(ChunkChoice(Delta(event)))
                elif event.deliveries and not await http.is_disconnected():
                    yield chunk(ChunkChoice(Delta(_posts(event))))
                    await run_in_threadpool(receipt, event, caller)
        yield chunk(ChunkChoice(Delta(), "stop"))
        yield b"data: [DONE]\n\n"

    @app.post("/v1/chat/completions")
    async def complete(body: CompletionBody, caller: From, http: HttpRequest) -> Response:
        turn = await run_in_threadpool(prepared, body, caller)
        head = f"chatcmpl-{new_id()}", int(time.time()), CHORES if body.model == CHORES else MODEL
        if body.stream:
            return StreamingResponse(chunks(turn, Chunk(*head, []), caller, http), media_type="text/event-stream")
        reply = await run_in_threadpool(turn, lambda piece: True)
        response = as_json(protocol.Completion(*head, [protocol.Choice(protocol.Said(reply.text + _posts(reply)))]))
        if reply.deliveries and not await http.is_disconnected():  # the server drops, unremarked, what it cannot send
            response.background = BackgroundTask(receipt, reply, caller)
        return response

    @app.get("/v1/models")
    def models() -> Response:
        return as_json(protocol.ModelList([protocol.Model(MODEL), protocol.Model(CHORES)]))

    @app.get("/v1/models/{name}")
    def model(name: str) -> Response:
        if name not in (MODEL, CHORES):
            raise HTTPException(404, f"There is no such model; use `{MODEL}`.")
        return as_json(protocol.Model(name))


def _saying(text: str) -> Turn:
    def turn(listener: Listener) -> Reply:
        listener(text)
        return Reply(text, "", "chat")

    return turn


def _posts(reply: Reply) -> str:
    return "".join(f"\n\n{headed(post)}" for post in reply.deliveries)

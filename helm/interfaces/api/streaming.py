"""A turn as server-sent events."""

import asyncio
import logging
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing

import msgspec

from helm.errors import HelmError
from helm.frontman.replies import Reply, Request
from helm.frontman.turn import Frontman
from helm.interfaces.api.plumbing import Failure
from helm.seats.engines.protocol import Listener

log = logging.getLogger(__name__)


async def unfolding(turn: Callable[[Listener], Reply]) -> AsyncGenerator[str | Reply | Failure]:
    """A turn's pieces, then how it ended. A client that hangs up stops the reply; what was said is still recorded."""
    loop, events, gone = asyncio.get_running_loop(), asyncio.Queue[str | Reply | Failure](), threading.Event()

    def send(event: str | Reply | Failure) -> bool:
        loop.call_soon_threadsafe(events.put_nowait, event)
        return not gone.is_set()

    def run() -> None:
        try:
            send(turn(send))
        except Exception as error:  # the status line has gone, so this is the only way left to tell the client
            log.exception("a turn failed")
            send(Failure(str(error) if isinstance(error, HelmError) else "The turn failed; `helm logs` has the cause."))

    loop.run_in_executor(None, run)
    try:
        while isinstance(event := await events.get(), str):
            yield event
        yield event
    finally:
        gone.set()


def as_event(value: object) -> bytes:
    return b"data: " + msgspec.json.encode(value) + b"\n\n"


async def turn_events(frontman: Frontman, request: Request) -> AsyncIterator[bytes]:
    async with aclosing(unfolding(lambda listener: frontman.turn(request, listener))) as events:
        async for event in events:
            if isinstance(event, Failure):
                yield as_event({"error": event.detail})
            else:
                yield as_event({"delta" if isinstance(event, str) else "reply": event})

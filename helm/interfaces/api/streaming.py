"""A turn as server-sent events."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator

import msgspec

from helm.errors import HelmError
from helm.frontman.replies import Request
from helm.frontman.turn import Frontman

log = logging.getLogger(__name__)


async def turn_events(frontman: Frontman, request: Request) -> AsyncIterator[bytes]:
    """A client that hangs up stops the reply. What was said until then is still recorded."""
    loop, events, gone = asyncio.get_running_loop(), asyncio.Queue[dict[str, object]](), threading.Event()

    def send(**event: object) -> bool:
        loop.call_soon_threadsafe(events.put_nowait, event)
        return not gone.is_set()

    def run() -> None:
        try:
            send(reply=frontman.turn(request, lambda piece: send(delta=piece)))
        except Exception as error:  # the status line has gone, so this is the only way left to tell the client
            log.exception("a turn failed")
            send(error=str(error) if isinstance(error, HelmError) else "The turn failed; `helm logs` has the cause.")

    loop.run_in_executor(None, run)
    try:
        while True:
            event = await events.get()
            yield b"data: " + msgspec.json.encode(event) + b"\n\n"
            if "delta" not in event:
                return
    finally:
        gone.set()

"""Where a home's frontman listens."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from helm.errors import HelmError
from helm.home.locks import is_locked, locked
from helm.home.paths import Home

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 7436


def listen(port: int | None) -> socket.socket:
    listener = _bound(port)
    # Without it, each request on a connection that is kept alive waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bound(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port or DEFAULT_PORT))
    except OSError as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise HelmError(f"Port {port} is in use or not allowed; change `server.port` in helm.toml.") from error


@contextmanager
def publishing(home: Home, listener: socket.socket) -> Iterator[None]:
    """The address counts only while its file is locked, so no token is sent to whoever takes a dead Helm's port."""
    path = home.run / "url"
    path.write_text(f"http://{LOOPBACK}:{listener.getsockname()[1]}")
    with locked(path):
        yield


def published(home: Home) -> str | None:
    path = home.run / "url"
    return path.read_text() if is_locked(path) else None

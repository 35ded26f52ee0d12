"""The frontman process: the HTTP API, chat and recall."""

import threading

from helm.daemons.lifecycle import run_role
from helm.errors import HelmError
from helm.home.address import listen, publishing
from helm.home.paths import Home
from helm.home.settings import load_settings


def serve(home: Home, stopping: threading.Event) -> None:
    from helm.frontman.turn import Frontman
    from helm.wiring import open_store

    settings = load_settings(home)
    listener = listen(settings.server.port)
    frontman = Frontman(open_store(home), settings)

    import uvicorn  # only now, so that the chat model loads meanwhile

    from helm.interfaces.api.app import create_app

    app = create_app(frontman, listener.getsockname()[1])
    options = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(options)

    def run() -> None:
        try:
            server.run([listener])
        finally:
            stopping.set()

    thread = threading.Thread(target=run, name="http")
    thread.start()
    with publishing(home, listener):
        while not stopping.wait(1):
            frontman.tidy()
    failed, server.should_exit = not thread.is_alive(), True
    frontman.voice.close()
    thread.join()
    if failed:
        raise HelmError("The HTTP server stopped by itself.")


if __name__ == "__main__":
    run_role("frontman", serve, background=False)

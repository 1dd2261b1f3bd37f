"""Run the server, in the foreground or on a thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn

from threadkeep.env.server.app import create_app
from threadkeep.env.server.messages import MAX_BODY
from threadkeep.env.server.sessions import Sessions
from threadkeep.network import listening

LOOPBACK = "127.0.0.1"


def serve(host: str, port: int, sessions: Sessions, on_ready: Callable[[str], None]) -> None:
    """Until interrupted. `on_ready` gets the URL, which says which port 0 became."""
    with listening(host, port) as (listener, url), suppress(KeyboardInterrupt):
        on_ready(url)
        _server(sessions).run([listener])


@contextmanager
def in_background(host: str = LOOPBACK, port: int = 0, sessions: Sessions | None = None) -> Iterator[str]:
    """Gives the URL of a server that lasts as long as the block."""
    with listening(host, port) as (listener, url):
        server = _server(sessions)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _server(sessions: Sessions | None) -> uvicorn.Server:
    app = create_app(sessions)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", ws_max_size=2 * MAX_BODY, timeout_graceful_shutdown=5)
    )

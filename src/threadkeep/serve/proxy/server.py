"""Runs the application: in the foreground until a signal, or in a thread for the length of a block."""

from __future__ import annotations

import asyncio
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import uvicorn

from threadkeep.network import listening
from threadkeep.serve.proxy.app import Proxy
from threadkeep.serve.proxy.fitter import Fitter, log
from threadkeep.serve.proxy.settings import Settings
from threadkeep.serve.proxy.upstream import Upstream

_SECONDS_TO_FINISH = 20  # for replies in flight at shutdown
_SECONDS_IDLE = 120  # longer than clients keep a connection, so that none reuses one as we close it


def serve(upstream: str, settings: Settings) -> None:
    """Until SIGINT or SIGTERM. Replies in flight are finished and logged first."""
    target = Upstream(upstream, settings.timeout)
    log_to_stderr(logging.INFO)
    with listening(settings.host, settings.port) as (listener, url), closing(Fitter(settings)) as fitter:
        server = _server(Proxy(settings, target, fitter), _SECONDS_TO_FINISH)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        log.info("Listening on %s for %s, with a budget of %s.", url, target.name, f"{settings.budget:,}")
        url += "/<token>" if settings.token else ""
        log.info("Set OPENAI_BASE_URL=%s/v1 or ANTHROPIC_BASE_URL=%s for your client.", url, url)
        log.info("The inspector is at %s/inspect/", url)
        if settings.scope:
            log.info("Every caller reads and writes the scope %r.", settings.scope)
        if settings.store == ":memory:":
            log.info("Conversations are kept in memory until the proxy stops. --db keeps them in a file.")
        asyncio.run(server.serve([listener]))


@contextmanager
def running(settings: Settings, *upstreams: str | Upstream) -> Iterator[list[str]]:
    """A proxy for each upstream, on one store. Gives their URLs, without /v1."""
    targets = [Upstream(each, settings.timeout) if isinstance(each, str) else each for each in upstreams]
    with closing(Fitter(settings)) as fitter, ExitStack() as stack:
        urls = []
        for target in targets:
            listener, url = stack.enter_context(listening(settings.host, settings.port))
            server = _server(Proxy(settings, target, fitter), 2)
            thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            while thread.is_alive() and not server.started:
                thread.join(0.005)
            urls.append(url)
        yield urls


def log_to_stderr(level: int) -> None:
    """Our logger alone: the HTTP client's would show query strings, which can hold a key."""
    if not log.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("threadkeep: %(message)s"))
        log.addHandler(handler)
    log.setLevel(level)


def _server(app: Proxy, patience: int) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        date_header=False,
        proxy_headers=False,
        timeout_keep_alive=_SECONDS_IDLE,
        timeout_graceful_shutdown=patience,
    )
    return uvicorn.Server(config)

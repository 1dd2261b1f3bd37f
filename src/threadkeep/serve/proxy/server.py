"""Runs the application: in the foreground until a signal, or in a thread for the length of a block."""

import asyncio
import io
import logging
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

import uvicorn

from threadkeep.console import tell
from threadkeep.network import listening
from threadkeep.serve.proxy.app import Proxy
from threadkeep.serve.proxy.fitter import Fitter, log
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

_SECONDS_TO_FINISH = 20  # for replies in flight at shutdown
_SECONDS_IDLE = 120  # longer than clients keep a connection, so that none reuses one as we close it


def serve(upstream: str, settings: ProxySettings) -> None:
    """Until SIGINT or SIGTERM. Replies in flight are finished and logged first."""
    target = Upstream(upstream, settings.timeout)
    with (
        logging_to_stderr(),
        listening(settings.host, settings.port) as (listener, url),
        closing(Fitter(settings)) as fitter,
    ):
        server = _server(Proxy(target, fitter), _SECONDS_TO_FINISH)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        budget = f"a budget of {settings.budget:,}" if settings.budget else "a budget chosen for each model"
        log.info("Listening on %s for %s, with %s.", url, target.name, budget)
        url += "/<token>" if settings.token else ""
        log.info("Set OPENAI_BASE_URL=%s/v1 or ANTHROPIC_BASE_URL=%s for your client.", url, url)
        log.info("MCP clients find recall and expand at %s/mcp. The inspector is at %s/inspect/", url, url)
        if settings.scope:
            log.info("Every caller reads and writes the scope %r.", settings.scope)
        if settings.store == ":memory:":
            log.info("Conversations are kept in memory until the proxy stops. --db keeps them in a file.")
        asyncio.run(server.serve([listener]))


@contextmanager
def running(settings: ProxySettings, *upstreams: str | Upstream) -> Iterator[list[str]]:
    """A proxy for each upstream, on one store. Gives their URLs, without /v1."""
    targets = [Upstream(each, settings.timeout) if isinstance(each, str) else each for each in upstreams]
    with closing(Fitter(settings)) as fitter, in_threads(fitter, targets) as urls:
        yield urls


@contextmanager
def in_threads(fitter: Fitter, targets: Iterable[Upstream]) -> Iterator[list[str]]:
    settings = fitter.settings
    with ExitStack() as stack, ExitStack() as stopping:
        urls = []
        for target in targets:
            listener, url = stack.enter_context(listening(settings.host, settings.port))
            server = _server(Proxy(target, fitter), 2)
            thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stopping.callback(setattr, server, "should_exit", True)
            while thread.is_alive() and not server.started:
                thread.join(0.005)
            urls.append(url)
        yield urls


@contextmanager
def logging_to_stderr(*, afterwards: bool = False) -> Iterator[None]:
    """Our loggers alone: the HTTP client's would show query strings, which can hold a key."""
    ours, held = logging.getLogger("threadkeep"), io.StringIO()
    handler = logging.StreamHandler(held if afterwards else sys.stderr)
    handler.setFormatter(logging.Formatter("threadkeep: %(message)s"))
    ours.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        ours.removeHandler(handler)
        for line in dict.fromkeys(held.getvalue().splitlines()):
            tell(line)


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

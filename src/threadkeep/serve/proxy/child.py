"""Runs a program behind a proxy of its own, with its arguments, streams and exit code intact."""

from __future__ import annotations

import logging
import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from threadkeep.errors import UsageError
from threadkeep.models.providers import ANTHROPIC, OPENAI
from threadkeep.serve.proxy.server import log_to_stderr, running
from threadkeep.serve.proxy.settings import Settings
from threadkeep.serve.proxy.upstream import Upstream

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run(command: Sequence[str], upstream: str | None, settings: Settings) -> int:
    """Each provider's calls go where they would have gone, unless `upstream` is given."""
    if not command:
        raise UsageError("Give a command, like: threadkeep run --budget 32k -- python agent.py")
    if not shutil.which(command[0]):
        raise UsageError(f"There is no program {command[0]!r} to run.")
    openai = Upstream(upstream or OPENAI.url, settings.timeout, exact=not upstream)
    with private(settings, openai, Upstream(upstream or ANTHROPIC.url, settings.timeout)) as (first, second):
        return wait_for(command, {OPENAI.url_variable: f"{first}/v1", ANTHROPIC.url_variable: second})


@contextmanager
def private(settings: Settings, *upstreams: Upstream) -> Iterator[list[str]]:
    """URLs that hold a fresh token, since the proxy may add the user's memory to a request."""
    token = secrets.token_hex(16)
    log_to_stderr(logging.WARNING)
    with running(replace(settings, token=token, one_user=True), *upstreams) as urls:
        yield [f"{url}/{token}" for url in urls]


def wait_for(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """The exit code, as a shell would give it."""
    direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    direct = "*" if direct.startswith("*,") else direct
    environment = {**os.environ, "no_proxy": direct, "NO_PROXY": direct, **variables}
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        if child is None:
            early.append(number)
        # A terminal sends its keys' signals to the child as well, and many programs quit on a second Ctrl-C.
        elif signal.Signals(number).name not in ("SIGINT", "SIGQUIT") or not _in_foreground():
            child.send_signal(number)

    # What is ignored, as under nohup, stays so for the child.
    caught = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, pass_on) for number in caught}
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)  # `<(...)` passes a descriptor
        for waiting in early:
            child.send_signal(waiting)
        code = child.wait()
    except OSError as error:
        raise UsageError(f"Cannot run {command[0]!r}: {error.strerror}.") from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return code if code >= 0 else 128 - code


def _in_foreground() -> bool:
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False

"""Runs a program behind a proxy of its own, with its arguments, streams and exit code intact."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from threadkeep.console import tell
from threadkeep.errors import UsageError
from threadkeep.memory.project import project_scope
from threadkeep.serve.proxy.fitter import Fitter
from threadkeep.serve.proxy.server import in_threads, logging_to_stderr
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

MCP_SERVER = "threadkeep_session"
"""Our tools' name in a client. The user may have set up `threadkeep mcp` under the plain one."""

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def installed(name: str, package: str) -> str:
    variable = f"THREADKEEP_{name.upper()}"
    if program := shutil.which(os.environ.get(variable) or name):
        return program
    raise UsageError(f"`{name}` was not found. Run `npm install -g {package}`, or set {variable} to its path.")


@contextmanager
def private(
    settings: ProxySettings, *upstreams: Upstream, client: str | None = None, folder: str = "."
) -> Iterator[list[str]]:
    """URLs that hold a fresh token, since the proxy may add the user's memory to a request.

    A coding agent, named by `client`, works for one user in one project. Any other program may serve many.
    """
    token, project = secrets.token_hex(16), project_scope(folder)
    scope = settings.scope or (project if client else None)
    with (
        logging_to_stderr(afterwards=bool(client) and sys.stderr.isatty()),  # the agent draws on the whole screen
        closing(Fitter(replace(settings, token=token, one_user=True, client=client, scope=scope), project)) as fitter,
        in_threads(fitter, upstreams) as urls,
    ):
        yield [f"{url}/{token}" for url in urls]
    if not fitter.was_called:
        tell("threadkeep: No request to a model passed through. If the program made any, no budget applied to them.")
    elif summary := fitter.usage.summary():
        tell(f"threadkeep: {summary}")


def without_proxy(command: Sequence[str], reason: str) -> int:
    tell(f"threadkeep: {reason}, so the budget does not apply.")
    return wait_for(command, {})


def loopback_direct() -> dict[str, str]:
    """The variables that keep a call to us from going to a network proxy."""
    direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    return dict.fromkeys(("no_proxy", "NO_PROXY"), "*" if direct.startswith("*,") else direct)


def wait_for(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """The exit code, as a shell would give it."""
    environment = {**os.environ, **loopback_direct(), **variables}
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

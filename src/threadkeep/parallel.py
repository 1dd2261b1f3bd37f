"""One map, in this process or on Ray."""

import os
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, MutableMapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from threadkeep.errors import UsageError
from threadkeep.extras import needs

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

LOCAL = "local"
_AHEAD_PER_CORE = 4
_QUIET: dict[str, Any] = {"configure_logging": False, "log_to_driver": False}


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], *, ray: str | None = None
) -> Generator[Outcome, None, None]:
    """`map(function, items)`: the same outcomes in the same order, and the same error at the same place.

    `ray` is "local" for a cluster of its own, or the address of a running one. The function is pickled once, so bind
    large shared data to it with `functools.partial`. If the map stops early, the few items that were sent ahead run
    on until they are done or the connection closes.
    """
    if ray is None:
        yield from map(function, items)
        return
    with cluster(ray) as api:
        call, shared = api.remote(_call), api.put(function)
        ahead = _AHEAD_PER_CORE * max(1, int(api.cluster_resources().get("CPU", 1)))
        pending: deque[Any] = deque()
        # No task is cancelled: Ray aborts this whole process if a cancellation meets the task's reply.
        for item in items:
            pending.append(call.remote(shared, item))
            if len(pending) >= ahead:
                yield _outcome(api, pending.popleft())
        while pending:
            yield _outcome(api, pending.popleft())


@contextmanager
def mapper(ray: str | None) -> Iterator[Callable[..., Iterable[Any]]]:
    """`ordered_map` on one cluster, for the length of the block."""
    with cluster(ray) if ray else nullcontext():
        yield partial(ordered_map, ray=ray)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """The `ray` module, connected. A connection that is open already is used, so maps within share one cluster."""
    with needs("ray", "Running on Ray"):
        import ray
    if ray.is_initialized():
        yield ray
        return
    try:
        if address == LOCAL:
            with _on_loopback():
                # Told of no TPU, Ray does not ask Google's metadata server which kind it has.
                ray.init(LOCAL, include_dashboard=False, resources={"TPU": 0}, **_QUIET)
        else:
            _check_reachable(address)
            ray.init(address, **_QUIET)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        ray.shutdown()
        raise UsageError(f"Cannot use Ray at {address!r}: {error}") from None
    try:
        yield ray
    finally:
        ray.shutdown()


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Around the start of a cluster that must address nothing but this machine.

    Ray finds its own address by a route to a public DNS server, unless it is told that it is alone. And its API server
    asks three clouds' metadata services where it runs, even with the dashboard and usage statistics off. Tasks do not
    need that server, and no setting leaves it out.
    """
    from ray._private import ray_constants, services

    changes: list[tuple[MutableMapping[str, Any], str, object]] = [
        (vars(ray_constants), "ENABLE_RAY_CLUSTER", False),  # read from the variable below, but when Ray was imported
        (vars(services), "start_api_server", lambda *_, **__: ("", None)),
    ]
    if not all(name in holder for holder, name, _ in changes):
        raise RuntimeError("this version cannot be kept to this machine. Give an address.")
    changes += [(os.environ, name, "0") for name in ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")]
    with ExitStack() as undo:
        for holder, name, value in changes:
            undo.callback(partial(holder.update, {name: holder[name]}) if name in holder else partial(holder.pop, name))
            holder[name] = value
        yield


def _check_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    if address != "auto":
        place = urlsplit(address if "://" in address else f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError('an address is like HOST:6379, or "auto", or "local".')
        socket.create_connection((place.hostname, place.port), timeout=10).close()


def _call(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    return function(item)


def _outcome(api: Any, task: Any) -> Any:
    try:
        return api.get(task)
    except api.exceptions.RayTaskError as error:
        raise error.cause from error
    except api.exceptions.RayError as error:
        raise UsageError(f"Ray could not finish a task: {error}") from None

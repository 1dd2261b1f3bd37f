"""One map, in this process or on Ray."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from threadkeep.errors import UsageError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], *, ray: str | None = None
) -> Generator[Outcome, None, None]:
    """`map(function, items)`. `ray` is "local" for a cluster of its own, or the address of a running one."""
    if ray is not None:
        raise UsageError("Ray is not supported yet.")
    yield from map(function, items)

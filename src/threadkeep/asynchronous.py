"""Async forms of the blocking methods, so that there is one implementation of each."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def in_worker(work: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(work)
    async def awaited(*arguments: P.args, **options: P.kwargs) -> T:
        import asyncio

        return await asyncio.to_thread(work, *arguments, **options)

    return awaited

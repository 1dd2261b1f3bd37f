"""Keeps the fitter's work off the event loop."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor

from threadkeep.serve.proxy.fitter import Call, Fitted, Fitter
from threadkeep.serve.proxy.reply import Reply

_THREADS = 16
_SECONDS_FOR_LOGGING = 10


class Workers:
    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        self._pool = ThreadPoolExecutor(_THREADS, "threadkeep-fit")

    async def fit(self, call: Call) -> Fitted:
        return await asyncio.wrap_future(self._pool.submit(self._fitter.fit, call))

    async def refit(self, call: Call, rejected: Fitted, error: str) -> Fitted | None:
        return await asyncio.wrap_future(self._pool.submit(self._fitter.refit, call, rejected, error))

    async def record(self, call: Call, fitted: Fitted, reply: Reply) -> None:
        """If the store is slow, the client gets its reply all the same, and the work goes on."""
        job = asyncio.wrap_future(self._pool.submit(self._fitter.record, call, fitted, reply))
        await asyncio.wait([job], timeout=_SECONDS_FOR_LOGGING)

    async def close(self) -> None:
        await asyncio.to_thread(self._pool.shutdown)

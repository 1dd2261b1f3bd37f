"""Keeps the fitter's work off the event loop, and logs replies after the client has them."""

from __future__ import annotations

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor

from threadkeep.serve.proxy.fitter import Call, Fitted, Fitter
from threadkeep.serve.proxy.reply import Reply

_THREADS = 16
_SECONDS_FOR_LOGGING = 2


class Workers:
    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        self._pool = ThreadPoolExecutor(_THREADS, "threadkeep-fit")
        self._logging: dict[Future[None], str] = {}

    async def fit(self, call: Call) -> Fitted:
        # The previous reply may still be on its way to the log, and its usage decides how this request is counted.
        earlier = [job for job, tenant in self._logging.items() if tenant == call.caller.tenant and not job.done()]
        if earlier:
            await asyncio.wait(map(asyncio.wrap_future, earlier), timeout=_SECONDS_FOR_LOGGING)
        return await asyncio.wrap_future(self._pool.submit(self._fitter.fit, call))

    async def refit(self, call: Call, rejected: Fitted, error: str) -> Fitted | None:
        return await asyncio.wrap_future(self._pool.submit(self._fitter.refit, call, rejected, error))

    def record(self, call: Call, fitted: Fitted, reply: Reply) -> None:
        self._logging = {job: tenant for job, tenant in self._logging.items() if not job.done()}
        self._logging[self._pool.submit(self._fitter.record, call, fitted, reply)] = call.caller.tenant

    async def close(self) -> None:
        await asyncio.to_thread(self._pool.shutdown)

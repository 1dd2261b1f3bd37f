"""Keeps the fitter's work off the event loop."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor

from threadkeep.serve.proxy.call import ClientCall, Fitted
from threadkeep.serve.proxy.fitter import Fitter
from threadkeep.serve.proxy.recorder import record
from threadkeep.serve.proxy.reply import UpstreamReply

_THREADS = 16
_SECONDS_FOR_LOGGING = 10


class Workers:
    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        self._pool = ThreadPoolExecutor(_THREADS, "threadkeep-fit")

    async def fit(self, call: ClientCall) -> Fitted:
        return await asyncio.wrap_future(self._pool.submit(self._fitter.fit, call))

    async def refit(self, call: ClientCall, rejected: Fitted, error: str) -> Fitted | None:
        return await asyncio.wrap_future(self._pool.submit(self._fitter.refit, call, rejected, error))

    async def record(self, call: ClientCall, fitted: Fitted, reply: UpstreamReply) -> None:
        """If the store is slow, the client gets its reply all the same, and the work goes on."""
        await asyncio.wait([asyncio.wrap_future(self.record_later(call, fitted, reply))], timeout=_SECONDS_FOR_LOGGING)

    def record_later(self, call: ClientCall, fitted: Fitted, reply: UpstreamReply) -> Future[None]:
        return self._pool.submit(record, self._fitter, call, fitted, reply)

    async def close(self) -> None:
        await asyncio.to_thread(self._pool.shutdown)

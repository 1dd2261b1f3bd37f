"""The ASGI application: one exchange, from the client's request to the last byte of the reply."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Message, Receive, Scope, Send

from threadkeep.serve.proxy.access import admitted_path, caller_of, check_process, check_site
from threadkeep.serve.proxy.call import ClientCall, Fitted
from threadkeep.serve.proxy.fitter import Fitter, cause_of, log
from threadkeep.serve.proxy.inspection import ROOT, Inspection
from threadkeep.serve.proxy.refusal import Refusal, too_large
from threadkeep.serve.proxy.reply import UpstreamReply
from threadkeep.serve.proxy.routes import OTHER, Route, route_of
from threadkeep.serve.proxy.tools import serve_tools
from threadkeep.serve.proxy.upstream import Headers, Upstream, end_to_end
from threadkeep.serve.proxy.workers import Workers

_HUNG_UP = 499
_SECONDS_FOR_CLIENT = 300  # to send its request, or to go on reading


@dataclass
class _Exchange:
    request: Request
    _send: Send
    path: str = ""
    format: str | None = None
    status: int | None = None
    """Set once the client has been sent one."""

    async def send(self, message: Message) -> None:
        self.status = message.get("status", self.status)
        try:
            async with asyncio.timeout(_SECONDS_FOR_CLIENT):  # it waits only while the client is not reading
                await self._send(message)
        except TimeoutError:
            raise ClientDisconnect from None

    async def answer(self, response: Response) -> None:
        await response(self.request.scope, self.request.receive, self.send)

    async def refuse(self, refusal: Refusal) -> None:
        if refusal.status >= 500:
            log.warning("%s", str(refusal).removeprefix("threadkeep: "))
        # After the first byte, only a broken connection can tell the client that the reply is not whole.
        if self.status is None:
            anthropic = self.format == "anthropic" or self.request.scope["path"].endswith("/messages")
            anthropic = anthropic or "anthropic-version" in self.request.headers
            await self.answer(refusal.response(anthropic=anthropic))


class Proxy:
    def __init__(self, upstream: Upstream, fitter: Fitter) -> None:
        self._settings, self._upstream, self._metrics = fitter.settings, upstream, fitter.metrics
        self._fitter, self._workers, self._inspection = fitter, Workers(fitter), Inspection(fitter.settings, fitter)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            await self._upstream.close()
            await self._workers.close()
            await send({"type": "lifespan.shutdown.complete"})
            return
        exchange = _Exchange(Request(scope, receive), send)
        try:
            await self._handle(exchange)
        except Refusal as refusal:
            await exchange.refuse(refusal)
        except httpx.HTTPError as error:
            await exchange.refuse(self._upstream.failure(error))
        except ClientDisconnect:
            pass
        except Exception as error:  # noqa: BLE001 - the server's own report would quote the message, and so the request
            log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            await exchange.refuse(Refusal(500, "proxy_error", "The proxy failed. Its log says where."))
        if exchange.path not in ("/health", "/metrics"):
            self._metrics.requests.labels(exchange.format or "other", exchange.status or _HUNG_UP).inc()

    async def _handle(self, exchange: _Exchange) -> None:
        request = exchange.request
        check_site(request, self._settings)
        exchange.path = admitted_path(request, self._settings.token)
        if self._settings.own_processes_only:
            await asyncio.to_thread(check_process, request)
        if exchange.path == "/health":
            return await exchange.answer(JSONResponse({"status": "ok"}))
        if exchange.path == "/metrics":
            return await exchange.answer(
                PlainTextResponse(self._metrics.text(), media_type="text/plain; version=0.0.4")
            )
        if f"{exchange.path}/".startswith(f"{ROOT}/"):
            body = await self._body(request)
            return await exchange.answer(await self._inspection.response(request, exchange.path, body))
        if exchange.path == "/mcp":
            return await serve_tools(request, exchange.send, self._settings, self._fitter)
        if request.headers.get("upgrade", "").lower() == "websocket":
            raise Refusal(426, "no_websockets", "WebSockets are not relayed. Use HTTP.")  # Codex falls back on this
        query = request.scope["query_string"].decode("latin-1")
        route = route_of(exchange.path, query) if request.method == "POST" else Route(exchange.path)
        exchange.path, exchange.format = route.path, route.format
        body = await self._body(request)
        if route.format:
            exchange.format = route.format if route.sign in body else OTHER
            caller = caller_of(request, self._settings, self._fitter.salt)
            call = ClientCall(body, exchange.format, caller, route.model, request.headers)
            return await _while_connected(request, self._fit_and_relay(exchange, call))
        return await _while_connected(request, self._pass_through(exchange, body))

    async def _body(self, request: Request) -> bytes:
        limit, body = self._settings.max_body, bytearray()
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large(limit)
        try:
            async with asyncio.timeout(_SECONDS_FOR_CLIENT):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_large(limit)
        except TimeoutError:
            raise Refusal(408, "request_timeout", "The request's body did not arrive in time.") from None
        return bytes(body)

    async def _open(self, exchange: _Exchange, body: bytes, changed: bytes | None = None) -> UpstreamReply:
        how = {"readable": bool(exchange.format), "rewritten": bool(changed)}
        response = await self._upstream.send(exchange.request, exchange.path, changed or body, **how)
        return UpstreamReply(response, exchange.format)

    async def _pass_through(self, exchange: _Exchange, body: bytes) -> None:
        reply = await self._open(exchange, body)
        try:
            await _relay(exchange, reply, [])
        finally:
            await reply.close()

    async def _fit_and_relay(self, exchange: _Exchange, call: ClientCall) -> None:
        fitted = await self._workers.fit(call)
        memory = fitted.own_memory
        with self._fitter.open_calls.awaiting_reply(call.caller.tenant, memory) if memory else nullcontext():
            await self._call_model(exchange, call, fitted)

    async def _call_model(self, exchange: _Exchange, call: ClientCall, fitted: Fitted) -> None:
        reply, is_recorded = await self._open(exchange, call.body, fitted.changed), False

        async def record() -> None:
            nonlocal is_recorded
            is_recorded = True
            await self._workers.record(call, fitted, reply)

        try:
            error = await reply.rejection()
            if (cause := cause_of(error)) and (smaller := await self._workers.refit(call, fitted, error)):
                self._metrics.retries.labels(cause).inc()
                log.info("The upstream refused a request (%s), so it was compacted further and sent again.", cause)
                await reply.close()
                fitted, reply = smaller, await self._open(exchange, call.body, smaller.changed)
            await _relay(exchange, reply, fitted.headers, record)
        finally:
            if not is_recorded:  # a reply that was broken off is billed all the same
                self._workers.record_later(call, fitted, reply)
            await reply.close()


async def _relay(
    exchange: _Exchange, reply: UpstreamReply, ours: Headers, record: Callable[[], Awaitable[None]] | None = None
) -> None:
    """A reply is recorded before its last bytes go out, so whatever a client has whole is in the log."""
    headers = end_to_end(reply.response.headers.raw) + ours
    await exchange.send({"type": "http.response.start", "status": reply.response.status_code, "headers": headers})
    async for chunk in reply.chunks():
        if record and reply.is_whole:
            await record()
            record = None
        await exchange.send({"type": "http.response.body", "body": chunk, "more_body": True})
    if record:
        await record()
    await exchange.send({"type": "http.response.body"})


async def _while_connected(request: Request, work: Coroutine[Any, Any, None]) -> None:
    """Cancels the work, and so the upstream call, if the client hangs up. After the body, no other message comes."""
    task, gone = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, gone], return_when=asyncio.FIRST_COMPLETED)
    finally:
        gone.cancel()
        # A cancellation that meets one of the HTTP client's own, as it connects, is lost.
        while task.cancel():
            await asyncio.wait([task], timeout=1)
    if not task.cancelled():
        task.result()

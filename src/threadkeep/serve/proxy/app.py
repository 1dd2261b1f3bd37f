"""The ASGI application: one exchange, from the client's request to the last byte of the reply."""

from __future__ import annotations

import asyncio
import re
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Message, Receive, Scope, Send

from threadkeep.serve.proxy.access import admitted_path, caller_of, check_site
from threadkeep.serve.proxy.fitter import Call, Fitter, cause_of, log
from threadkeep.serve.proxy.inspection import ROOT, Inspection
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.reply import Reply
from threadkeep.serve.proxy.settings import Settings
from threadkeep.serve.proxy.upstream import Headers, Upstream, end_to_end
from threadkeep.serve.proxy.workers import Workers

_FORMATS = {"/chat/completions": "chat", "/responses": "responses", "/messages": "anthropic"}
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
            anthropic = self.request.scope["path"].endswith("/messages") or "anthropic-version" in self.request.headers
            await self.answer(refusal.response(anthropic=anthropic))


class Proxy:
    def __init__(self, settings: Settings, upstream: Upstream, fitter: Fitter) -> None:
        self._settings, self._upstream, self._salt, self._metrics = settings, upstream, fitter.salt, fitter.metrics
        self._workers, self._inspection = Workers(fitter), Inspection(settings, fitter)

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
            self._metrics.count("requests", route=exchange.format or "other", status=exchange.status or _HUNG_UP)

    async def _handle(self, exchange: _Exchange) -> None:
        request = exchange.request
        check_site(request, self._settings)
        exchange.path = admitted_path(request, self._settings.token)
        if exchange.path == "/health":
            return await exchange.answer(JSONResponse({"status": "ok"}))
        if exchange.path == "/metrics":
            return await exchange.answer(
                PlainTextResponse(self._metrics.text(), media_type="text/plain; version=0.0.4")
            )
        if f"{exchange.path}/".startswith(f"{ROOT}/"):
            body = await self._body(request)
            return await exchange.answer(await self._inspection.response(request, exchange.path, body))
        if request.headers.get("upgrade", "").lower() == "websocket":
            raise Refusal(426, "no_websockets", "WebSockets are not relayed. Use HTTP.")  # Codex falls back on this
        # A base URL with a slash at its end must not be a way round the budget.
        route = re.sub("/+", "/", exchange.path).removeprefix("/v1").rstrip("/")
        if request.method == "POST" and route in _FORMATS:
            exchange.path, exchange.format = f"/v1{route}", _FORMATS[route]
        elif request.method == "POST" and route.endswith("/chat/completions"):  # such as an Azure deployment's
            exchange.format = "chat"
        body = await self._body(request)
        if exchange.format:
            call = Call(body, exchange.format, caller_of(request, self._settings, self._salt))
            return await _while_connected(request, self._fit_and_relay(exchange, call))
        return await _while_connected(request, self._pass_through(exchange, body))

    async def _body(self, request: Request) -> bytes:
        limit, body = self._settings.max_body, bytearray()
        refusal = Refusal(413, "body_too_large", f"The body is over the proxy's limit of {limit:,} bytes (--max-body).")
        if int(request.headers.get("content-length", 0)) > limit:
            raise refusal
        try:
            async with asyncio.timeout(_SECONDS_FOR_CLIENT):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise refusal
        except TimeoutError:
            raise Refusal(408, "request_timeout", "The request's body did not arrive in time.") from None
        return bytes(body)

    async def _open(self, exchange: _Exchange, body: bytes) -> Reply:
        response = await self._upstream.send(exchange.request, exchange.path, body, readable=bool(exchange.format))
        return Reply(response, exchange.format)

    async def _pass_through(self, exchange: _Exchange, body: bytes) -> None:
        reply = await self._open(exchange, body)
        try:
            await _relay(exchange, reply, [])
        finally:
            await reply.close()

    async def _fit_and_relay(self, exchange: _Exchange, call: Call) -> None:
        fitted = await self._workers.fit(call)
        reply = await self._open(exchange, fitted.body)
        try:
            error = await reply.rejection()
            if (cause := cause_of(error)) and (smaller := await self._workers.refit(call, fitted, error)):
                self._metrics.count("retries", cause=cause)
                log.info("The upstream refused a request (%s), so it was compacted further and sent again.", cause)
                await reply.close()
                fitted, reply = smaller, await self._open(exchange, smaller.body)
            await _relay(exchange, reply, fitted.headers, lambda: self._workers.record(call, fitted, reply))
        finally:
            await reply.close()


async def _relay(
    exchange: _Exchange, reply: Reply, ours: Headers, record: Callable[[], Awaitable[None]] | None = None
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

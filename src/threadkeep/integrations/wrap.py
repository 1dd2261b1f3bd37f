"""An SDK's client whose requests stay within a budget.

Anthropic's takes middleware. OpenAI's has no hook that may raise an error of its own, but each of its helpers ends in
the client's `request` method, so a copy of the client has that replaced.
"""

from __future__ import annotations

import asyncio
import copy
import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, closing
from typing import Any, TypeVar, cast

from threadkeep.compaction.report import Report
from threadkeep.errors import UsageError
from threadkeep.integrations import google_genai
from threadkeep.integrations.keeper import Keeper, record
from threadkeep.memory.memory import Memory
from threadkeep.memory.threads.thread import ModelCall
from threadkeep.wire import Item
from threadkeep.wire.stream import Collector

ClientT = TypeVar("ClientT")

_FORMATS = {"/chat/completions": "chat", "/responses": "responses", "/v1/messages": "anthropic"}
_GOOGLE = "google.genai.client.Client"
_NOT_FITTED = ("/completions", "/batches", "/v1/complete", "/v1/messages/batches")


def wrap(
    client: ClientT,
    budget: int,
    *,
    memory: Memory | None = None,
    scope: str | None = None,
    thread: str | None = None,
    **options: Any,
) -> ClientT:
    """A copy of `client` that fits each request to `budget` and logs each reply. Keep sending the whole history.

    A conversation is recognised by its history unless `thread` names it. Conversations share facts and pins in `scope`,
    or else in the scope of `memory`, where each end user that a request names has one apart. With neither, each
    conversation is on its own. The other options are those of `Memory.thread`.
    """
    kinds = {name for base in type(client).__mro__ for name in (base.__name__, f"{base.__module__}.{base.__name__}")}
    if not kinds & {"SyncAPIClient", "AsyncAPIClient", _GOOGLE}:
        name = type(client).__name__
        raise UsageError(f"wrap takes a client of the openai, anthropic or google-genai package, not {name}.")
    keeper, given = Keeper(budget, memory=memory, scope=scope, thread=thread, **options), cast(Any, client)
    if _GOOGLE in kinds:
        return cast(ClientT, google_genai.wrapped(client, keeper))
    if not hasattr(client, "middleware"):
        return cast(ClientT, _with_request_replaced(client, keeper))
    hook = _AsyncHook(keeper) if inspect.iscoroutinefunction(given.request) else _Hook(keeper)
    return cast(ClientT, given.copy(middleware=[*(each for each in given.middleware if not _keeper_of(each)), hook]))


def last_report(client: object) -> Report | None:
    """Of the latest request through a wrapped client or its `with_options` copies; None before the first."""
    for keeper in filter(None, map(_keeper_of, [client, *getattr(client, "middleware", ())])):
        return keeper.report
    raise UsageError("last_report takes the client that wrap returned.")


def _keeper_of(holder: object) -> Keeper | None:
    return getattr(holder, "_threadkeep", None)


class _Hook:
    """Anthropic's middleware. `request` has `method`, `url`, `json`, and `copy(body=...)`."""

    def __init__(self, keeper: Keeper) -> None:
        self._threadkeep = keeper

    def __call__(self, request: Any, send: Callable[[Any], Any]) -> Any:
        call = self._fit(request)
        result = send(request.copy(body=call.result.request) if call else request)
        _follow(result, call)
        return result

    def _fit(self, request: Any) -> ModelCall | None:
        path, body = request.url.partition("?")[0], request.json
        if request.method.lower() != "post" or not isinstance(body, Mapping):
            return None
        if path in _NOT_FITTED:
            self._threadkeep.pass_on("none", f"Requests to {path} are not fitted.")
        return self._threadkeep.fit_if_readable(dict(body), _FORMATS[path]) if path in _FORMATS else None


class _AsyncHook(_Hook):
    async def __call__(self, request: Any, send: Callable[[Any], Any]) -> Any:
        call = await asyncio.to_thread(self._fit, request)
        result = await send(request.copy(body=call.result.request) if call else request)
        await asyncio.to_thread(_follow, result, call)
        return result


class _Request:
    """The arguments of `request`, in the shape that middleware is given."""

    def __init__(self, options: Any) -> None:
        self.options, self.method, self.url, self.json = options, options.method, options.url, options.json_data
        if isinstance(self.json, Mapping):
            merged = {**self.json, **(options.extra_json or {})}
            self.json = {
                key: value for key, value in merged.items() if type(value).__name__ not in ("Omit", "NotGiven")
            }

    def copy(self, *, body: Item) -> _Request:
        options = copy.copy(self.options)
        options.json_data, options.extra_json = body, None
        return _Request(options)


def _with_request_replaced(original: Any, keeper: Keeper, **changes: Any) -> Any:
    client = type(original).copy(original, **changes)  # the class's own method, so that hooks never pile up
    send = client.request
    hook = _AsyncHook(keeper) if inspect.iscoroutinefunction(send) else _Hook(keeper)

    def request(cast_to: Any, options: Any, *arguments: Any, **keywords: Any) -> Any:
        return hook(_Request(options), lambda fitted: send(cast_to, fitted.options, *arguments, **keywords))

    client.request, client._threadkeep = request, keeper
    client.copy = client.with_options = lambda **changes: _with_request_replaced(client, keeper, **changes)
    return client


def _follow(result: Any, call: ModelCall | None) -> None:
    """Records the reply: now if it has been read, and otherwise when the caller has read it."""
    if call is None:
        return
    holders = (getattr(result, name, None) for name in ("http_response", "response"))
    response = next((each for each in (*holders, result) if hasattr(each, "iter_raw")), None)
    if response is None:
        record(call, result)
    elif response.is_success:
        collector = Collector(call.result.report.format, streamed=bool(call.result.request.get("stream")))
        if not response.is_closed:
            _listen(response, collector, call)
        elif reply := collector.feed(response.content) or collector.end():
            record(call, reply)


def _listen(response: Any, collector: Collector, call: ModelCall) -> None:
    """Every way of reading a response goes through one of these two methods, after decompression."""
    read, aread = response.iter_bytes, response.aiter_bytes

    def iter_bytes(*arguments: Any, **keywords: Any) -> Iterator[bytes]:
        with closing(read(*arguments, **keywords)) as chunks:
            for chunk in chunks:
                if reply := collector.feed(chunk):
                    record(call, reply)
                yield chunk
        if reply := collector.end():
            record(call, reply)

    async def aiter_bytes(*arguments: Any, **keywords: Any) -> AsyncIterator[bytes]:
        async with aclosing(aread(*arguments, **keywords)) as chunks:
            async for chunk in chunks:
                if reply := collector.feed(chunk):
                    await asyncio.to_thread(record, call, reply)
                yield chunk
        if reply := collector.end():
            await asyncio.to_thread(record, call, reply)

    response.iter_bytes, response.aiter_bytes = iter_bytes, aiter_bytes

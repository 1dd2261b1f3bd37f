"""An OpenAI or Anthropic client whose requests stay within a budget.

Every helper of both SDKs ends in the client's `request` method, so a copy of the client with a hook there covers them
all, and is still an instance of the SDK's own class.
"""

from __future__ import annotations

import asyncio
import copy
import inspect
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, closing
from typing import Any, NamedTuple, TypeVar

from threadkeep.compaction.report import Report
from threadkeep.errors import UsageError
from threadkeep.integrations.keeper import Keeper, record
from threadkeep.memory.memory import Memory
from threadkeep.memory.thread import ModelCall
from threadkeep.wire import Item
from threadkeep.wire.request import is_on_server
from threadkeep.wire.stream import Collector

ClientT = TypeVar("ClientT")

_FORMATS = {"/chat/completions": "chat", "/responses": "responses", "/v1/messages": "anthropic"}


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
    or else in the scope of `memory`; with neither, each is on its own. The other options are those of `Memory.thread`.
    """
    if not any(base.__name__ in ("SyncAPIClient", "AsyncAPIClient") for base in type(client).__mro__):
        raise UsageError(f"wrap takes a client of the openai or anthropic package, not {type(client).__name__}.")
    return _hooked(client, Keeper(budget, memory=memory, scope=scope, thread=thread, **options))


def last_report(client: object) -> Report | None:
    """Of the latest request through a wrapped client or its `with_options` copies; None before the first."""
    keeper = getattr(client, "_threadkeep", None)
    if not isinstance(keeper, Keeper):
        raise UsageError("last_report takes the client that wrap returned.")
    return keeper.report


def _hooked(original: ClientT, keeper: Keeper, **changes: Any) -> ClientT:
    kind: Any = type(original)
    client = kind.copy(original, **changes)  # the class's own method, so that hooks never pile up
    hook = _asynchronous if inspect.iscoroutinefunction(client.request) else _blocking
    client.request, client._threadkeep = hook(client.request, keeper), keeper
    client.copy = client.with_options = lambda **changes: _hooked(client, keeper, **changes)
    hooked: ClientT = client
    return hooked


class _Call(NamedTuple):
    options: Any
    turn: ModelCall


def _blocking(send: Callable[..., Any], keeper: Keeper) -> Callable[..., Any]:
    def request(cast_to: Any, options: Any, *arguments: Any, **keywords: Any) -> Any:
        if not (call := _fitted(options, keeper)):
            return send(cast_to, options, *arguments, **keywords)
        result = send(cast_to, call.options, *arguments, **keywords)
        _follow(result, call)
        return result

    return request


def _asynchronous(send: Callable[..., Any], keeper: Keeper) -> Callable[..., Any]:
    async def request(cast_to: Any, options: Any, *arguments: Any, **keywords: Any) -> Any:
        if not (call := await asyncio.to_thread(_fitted, options, keeper)):
            return await send(cast_to, options, *arguments, **keywords)
        result = await send(cast_to, call.options, *arguments, **keywords)
        await asyncio.to_thread(_follow, result, call)
        return result

    return request


def _fitted(options: Any, keeper: Keeper) -> _Call | None:
    """None for a request that is no model call with a history in it."""
    format = _FORMATS.get(options.url.partition("?")[0])
    if not format or options.method.lower() != "post" or not isinstance(options.json_data, Mapping):
        return None
    body = _body(options, format)
    if is_on_server(body):
        keeper.warn_of_server_history()
    if not (body.get("messages") or body.get("input")):
        return None
    turn, fitted = keeper.fit(body, format), copy.copy(options)
    fitted.json_data, fitted.extra_json = turn.result.request, None
    if fitted.json_data.get("input") == [{"role": "user", "content": body.get("input")}]:
        fitted.json_data = body  # a thread gives a string back as a list
    return _Call(fitted, turn)


def _body(options: Any, format: str) -> Item:
    """As the SDK would send it."""
    merged = {**options.json_data, **(options.extra_json or {})}
    body = {key: value for key, value in merged.items() if type(value).__name__ not in ("Omit", "NotGiven")}
    # Recent Anthropic SDKs read iterators and files only after our hook.
    prepare = getattr(sys.modules.get("anthropic._utils"), "prepare_request_data", None)
    return dict(prepare(body, location="body")) if prepare and format == "anthropic" else body


def _follow(result: Any, call: _Call) -> None:
    """Records the reply: now if it has been read, and otherwise when the caller has read it."""
    holders = (getattr(result, name, None) for name in ("http_response", "response"))
    response = next((each for each in (*holders, result) if hasattr(each, "iter_raw")), None)
    if response is None:
        record(call.turn, result)
        return
    collector = Collector(call.turn.result.report.format, streamed=bool(call.options.json_data.get("stream")))
    if not response.is_closed:
        _listen(response, collector, call.turn)
    elif reply := collector.feed(response.content) or collector.end():
        record(call.turn, reply)


def _listen(response: Any, collector: Collector, turn: ModelCall) -> None:
    """Every way of reading a response goes through one of these two methods, after decompression."""
    read, aread = response.iter_bytes, response.aiter_bytes

    def iter_bytes(*arguments: Any, **keywords: Any) -> Iterator[bytes]:
        with closing(read(*arguments, **keywords)) as chunks:
            for chunk in chunks:
                if reply := collector.feed(chunk):
                    record(turn, reply)
                yield chunk
        if reply := collector.end():
            record(turn, reply)

    async def aiter_bytes(*arguments: Any, **keywords: Any) -> AsyncIterator[bytes]:
        async with aclosing(aread(*arguments, **keywords)) as chunks:
            async for chunk in chunks:
                if reply := collector.feed(chunk):
                    await asyncio.to_thread(record, turn, reply)
                yield chunk
        if reply := collector.end():
            await asyncio.to_thread(record, turn, reply)

    response.iter_bytes, response.aiter_bytes = iter_bytes, aiter_bytes

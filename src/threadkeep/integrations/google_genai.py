"""A google-genai client whose requests stay within a budget.

This SDK can neither copy a client nor take a hook once it is made, and it runs tool loops below its public methods. So
the copy is built around a stand-in for the private object that sends its requests.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any

from threadkeep.integrations.keeper import Keeper, record
from threadkeep.memory.threads.thread import ModelCall
from threadkeep.wire import Item
from threadkeep.wire.stream import collected

_MODEL_CALL = re.compile(r"([^/]+):(?:generateContent|streamGenerateContent)(?:\?|$)")


def wrapped(client: Any, keeper: Keeper) -> Any:
    sender = _Sender(getattr(client._api_client, "client", client), keeper)

    class Unfitted:
        @property
        def interactions(self) -> Any:
            keeper.pass_on("gemini", "Requests to the Interactions API are not fitted.")
            return super().interactions  # type: ignore[misc]

    class Client(Unfitted, type(sender.client)):  # type: ignore[misc]
        _threadkeep = keeper

        @staticmethod
        def _get_api_client(**options: object) -> _Sender:
            return sender

        def __del__(self) -> None:
            """The connections are the original's, which closes them when it goes."""

    made = Client()
    made.aio.__class__ = type("AsyncClient", (Unfitted, type(made.aio)), {})
    return made


class _Sender:
    def __init__(self, client: Any, keeper: Keeper) -> None:
        self.client, self._api, self._keeper = client, client._api_client, keeper

    def __getattr__(self, name: str) -> Any:
        return getattr(self._api, name)

    def request(self, method: str, path: str, body: Item, *options: Any, **more: Any) -> Any:
        call = self._fit(path, body)
        response = self._api.request(method, path, call.result.request if call else body, *options, **more)
        _record(call, [response])
        return response

    def request_streamed(self, method: str, path: str, body: Item, *options: Any, **more: Any) -> Iterator[Any]:
        call, pieces = self._fit(path, body), []
        for piece in self._api.request_streamed(method, path, call.result.request if call else body, *options, **more):
            pieces.append(piece)
            yield piece
        _record(call, pieces)

    async def async_request(self, method: str, path: str, body: Item, *options: Any, **more: Any) -> Any:
        call = await asyncio.to_thread(self._fit, path, body)
        response = await self._api.async_request(method, path, call.result.request if call else body, *options, **more)
        await asyncio.to_thread(_record, call, [response])
        return response

    async def async_request_streamed(self, method: str, path: str, body: Item, *options: Any, **more: Any) -> Any:
        call, pieces = await asyncio.to_thread(self._fit, path, body), []
        sent = call.result.request if call else body
        stream = await self._api.async_request_streamed(method, path, sent, *options, **more)

        async def followed() -> AsyncIterator[Any]:
            async for piece in stream:
                pieces.append(piece)
                yield piece
            await asyncio.to_thread(_record, call, pieces)

        return followed()

    def _fit(self, path: str, body: Item) -> ModelCall | None:
        if match := _MODEL_CALL.search(path):
            return self._keeper.fit_if_readable(body, "gemini", model=match[1])
        if ":batchGenerateContent" in path:
            self._keeper.pass_on("gemini", "The requests of a batch are not fitted.")
        return None


def _record(call: ModelCall | None, pieces: list[Any]) -> None:
    if call and (reply := collected([json.loads(piece.body or "{}") for piece in pieces], "gemini")):
        record(call, reply)

"""The upstream's reply: looked at as little as a retry needs, and then relayed as it comes."""

import asyncio
import base64
import json
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

import httpx

from threadkeep.serve.proxy.routes import OTHER
from threadkeep.wire import Item
from threadkeep.wire.stream import LAST_EVENT, collected, errors_in, events_in

_MOST_KEPT = 32 * 2**20  # bytes; a larger reply is relayed but not logged
_MOST_HELD = 2**20
_SECONDS_HELD = 1.0
_DATA = b"\ndata:"
_OPENINGS = ("response.created", "response.queued", "response.in_progress")
_BEDROCK_EVENT = re.compile(rb'\{"bytes": ?"([A-Za-z0-9+/=]+)"')  # the payloads among its binary frames
_REJECTIONS = (400, 413, 422, 500)


class ReplyContent(NamedTuple):
    response: Item | None = None
    """If all of it came."""
    error: str = ""
    """The errors in its stream."""
    billed: Item | None = None
    """What holds its usage. A stream that was broken off may have reported some."""


class UpstreamReply:
    """`format` is None on the routes that we only pass through."""

    def __init__(self, response: httpx.Response, format: str | None) -> None:
        self.response, self._format = response, format
        self._streamed = response.headers.get("content-type", "").startswith("text/event-stream")
        self._source = response.aiter_raw()
        self._reading: asyncio.Task[bytes | None] | None = None
        self._held: list[bytes] = []
        self._kept = bytearray()
        self._last_data = 0
        """Where the latest `data:` line starts. Seeking it afresh for each chunk would take quadratic time."""

    async def rejection(self) -> str:
        """The text of an error that a smaller request might avoid, read before the client has seen anything."""
        if self.response.status_code in _REJECTIONS:
            while len(self._kept) < _MOST_HELD and (chunk := await self._next()):
                self._held.append(chunk)
            return self._decoded().decode(errors="replace")
        if not (self._streamed and self._format == "responses"):
            return ""
        # Responses reports an overflow inside a stream, after opening events that carry no output.
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _SECONDS_HELD
        while len(self._kept) < _MOST_HELD:
            done, _ = await asyncio.wait([self._read()], timeout=max(0, deadline - loop.time()))
            if not done or not (chunk := await self._next()):
                break
            self._held.append(chunk)
            if first := [each for each in events_in(self._decoded()) if each.get("type") not in _OPENINGS][:1]:
                return errors_in(first)
        return ""

    async def chunks(self) -> AsyncIterator[bytes]:
        for held in self._held:
            yield held
        while chunk := await self._next():
            yield chunk

    @property
    def is_whole(self) -> bool:
        """Whether a client that has been given all that we have read may take the reply as finished."""
        if not self._streamed:
            return str(self.response.headers.get("content-length")) == str(len(self._kept))
        ended = self._kept.endswith((b"\n\n", b"\r\n\r\n"))
        return ended and bool(LAST_EVENT.match(self._kept, self._last_data))

    def outcome(self) -> ReplyContent:
        if not (self._format and self.response.is_success and len(self._kept) <= _MOST_KEPT):
            return ReplyContent()
        body = self._decoded()
        try:
            if "amazon.eventstream" in self.response.headers.get("content-type", ""):
                events = [json.loads(base64.b64decode(each)) for each in _BEDROCK_EVENT.findall(body)]
            else:  # without alt=sse, Gemini streams one JSON list
                events = json.loads(body) if body.lstrip().startswith((b"{", b"[")) else events_in(body)
        except ValueError:
            return ReplyContent()
        if isinstance(events, dict):
            return ReplyContent(_unwrapped(events, self._format), billed=events)
        events = [_unwrapped(event, self._format) for event in events]
        whole = None if self._format == OTHER else collected(events, self._format)
        return ReplyContent(whole, errors_in(events), whole or _latest_usage(events))

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)
        await self.response.aclose()

    def _read(self) -> asyncio.Task[bytes | None]:
        """A task, so that we can stop waiting for a chunk without cancelling the stream."""

        async def read() -> bytes | None:
            return await anext(self._source, None)

        self._reading = self._reading or asyncio.create_task(read())
        return self._reading

    async def _next(self) -> bytes | None:
        chunk = await (self._reading or anext(self._source, None))
        self._reading = None
        if chunk and self._format and len(self._kept) <= _MOST_KEPT:
            unseen = max(0, len(self._kept) - len(_DATA))
            self._kept += chunk
            self._last_data = self._kept.rfind(_DATA, unseen) + 1 or self._last_data
        return chunk

    def _decoded(self) -> bytes:
        """A server may compress although we asked it not to."""
        encoding = {"content-encoding": self.response.headers.get("content-encoding", "identity")}
        try:
            return httpx.Response(200, headers=encoding, content=bytes(self._kept)).content
        except httpx.DecodingError:
            return b""


def _unwrapped(reply: Item, format: str) -> Item:
    """With a Google login, Gemini's reply comes inside another object."""
    inner: Item = reply.get("response", reply) if format == "gemini" else reply
    return inner


def _latest_usage(events: list[Item]) -> Item | None:
    holders = (each for event in reversed(events) for each in (event, event.get("message"), event.get("response")))
    return next((each for each in holders if isinstance(each, dict) and each.keys() & {"usage", "usageMetadata"}), None)

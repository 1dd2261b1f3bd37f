"""OpenEnv's WebSocket protocol: each socket has an episode of its own."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from threadkeep.env.episode import Episode
from threadkeep.env.server import mcp
from threadkeep.env.server.messages import dump, parse
from threadkeep.env.server.sessions import NOT_STARTED, CapacityError, Json, Sessions, action_in, start, state, step
from threadkeep.errors import FormatError, NotFoundError, UsageError


async def converse(socket: WebSocket, sessions: Sessions) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with sessions.socket():
                await _relay(socket, sessions.max_idle)
        except CapacityError as error:
            counts = {"active_sessions": len(sessions), "max_sessions": sessions.max_episodes}
            await socket.send_text(dump(_error("CAPACITY_REACHED", str(error), **counts)))
        except TimeoutError:
            await socket.send_text(dump(_error("SESSION_ERROR", f"Closed after {sessions.max_idle:g} s idle.")))
        await socket.close()


async def _relay(socket: WebSocket, max_idle: float) -> None:
    """One reply to each message, since clients send and read in turn."""
    own = _OwnEpisode()
    while True:
        async with asyncio.timeout(max_idle):
            received = await socket.receive()
        if received["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        try:
            message = parse(received.get("text") or received.get("bytes") or "")
            if message.get("type") == "close":
                return
            reply = _answer(own, message.get("type"), {} if message.get("data") is None else message["data"])
        except FormatError as error:
            reply = _error("INVALID_JSON", str(error))
        except UsageError as error:
            reply = _error("VALIDATION_ERROR", str(error))
        except NotFoundError as error:
            reply = _error("SESSION_ERROR", str(error))
        await socket.send_text(dump(reply))


class _OwnEpisode:
    """The calls of `Sessions`, which on a socket reach no other client's episode."""

    def __init__(self) -> None:
        self._episode: Episode | None = None

    def reset(self, options: Json) -> Json:
        self._episode, reply = start(options)
        return reply

    def step(self, request: Json) -> Json:
        action = action_in(request)
        if (episode := self._find(request)) is None:
            raise NotFoundError(NOT_STARTED)
        return step(episode, action)

    def state(self, request: Json) -> Json:
        return state(self._find(request))

    def _find(self, request: Json) -> Episode | None:
        if (wanted := request.get("episode_id")) not in (None, self._episode and self._episode.episode_id):
            raise NotFoundError(f"This socket has no episode {wanted!r:.60}.")
        return self._episode


def _answer(own: _OwnEpisode, kind: object, data: object) -> Json:
    if not isinstance(data, dict):
        raise UsageError(f"A message's data must be an object, not {data!r:.60}.")
    if kind == "reset":
        return {"type": "observation", "data": own.reset(data)}
    if kind == "step":
        return {"type": "observation", "data": own.step({"action": data})}
    if kind == "state":
        return {"type": "state", "data": own.state({})}
    if kind == "mcp":
        return {"type": "mcp", "data": mcp.answer(own, data) or {}}
    return _error("UNKNOWN_TYPE", f"Unknown message type {kind!r:.60}. Use reset, step, state, mcp or close.")


def _error(code: str, message: str, **more: int) -> Json:
    return {"type": "error", "data": {"message": message, "code": code, **more}}

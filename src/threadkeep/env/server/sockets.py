"""OpenEnv's WebSocket protocol: each socket has an episode of its own."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from threadkeep.env.episode import Episode
from threadkeep.env.server import mcp
from threadkeep.env.server.messages import dump, parse
from threadkeep.env.server.sessions import CapacityError, Json, Sessions, start, state, step
from threadkeep.errors import FormatError, UsageError


async def converse(socket: WebSocket, sessions: Sessions) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with sessions.socket():
                await _Conversation(sessions).run(socket)
        except CapacityError as error:
            counts = {"active_sessions": len(sessions), "max_sessions": sessions.max_episodes}
            await socket.send_text(dump(_error("CAPACITY_REACHED", str(error), **counts)))
        except TimeoutError:
            await socket.send_text(dump(_error("SESSION_ERROR", f"Closed after {sessions.max_idle:g} s idle.")))
        await socket.close()


class _Conversation:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._episode: Episode | None = None

    async def run(self, socket: WebSocket) -> None:
        while True:
            async with asyncio.timeout(self._sessions.max_idle):
                received = await socket.receive()
            if received["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            try:
                message = parse(received.get("text") or received.get("bytes") or "")
                if message.get("type") == "close":
                    return
                reply = self._answer(message.get("type"), {} if message.get("data") is None else message["data"])
            except FormatError as error:
                reply = _error("INVALID_JSON", str(error))
            except UsageError as error:
                reply = _error("VALIDATION_ERROR", str(error))
            await socket.send_text(dump(reply))

    def _answer(self, kind: object, data: object) -> Json:
        if not isinstance(data, dict):
            raise UsageError(f"A message's data must be an object, not {data!r:.60}.")
        if kind == "reset":
            self._episode, reply = start(data)
            return {"type": "observation", "data": reply}
        if kind == "step":
            if self._episode is None:
                return _error("SESSION_ERROR", "No episode has been started. Reset first.")
            return {"type": "observation", "data": step(self._episode, data)}
        if kind == "state":
            return {"type": "state", "data": state(self._episode)}
        if kind == "mcp":
            return {"type": "mcp", "data": mcp.answer(self._sessions, data)}
        return _error("UNKNOWN_TYPE", f"Unknown message type {kind!r:.60}. Use reset, step, state, mcp or close.")


def _error(code: str, message: str, **more: int) -> Json:
    return {"type": "error", "data": {"message": message, "code": code, **more}}

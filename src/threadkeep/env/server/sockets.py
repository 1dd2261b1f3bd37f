"""OpenEnv's WebSocket protocol: each socket has an episode of its own."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from threadkeep.env.server import mcp
from threadkeep.env.server.messages import dump, parse
from threadkeep.env.server.sessions import CapacityError, EnvSession, Json, Sessions
from threadkeep.errors import FormatError, NotFoundError, UsageError

Frame = str | bytes


async def converse(
    socket: WebSocket, sessions: Sessions, answer: Callable[[Sessions, EnvSession, Frame], Json | None]
) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with sessions.socket(socket.query_params.get("session_id")) as own:
                while True:
                    if (reply := answer(sessions, own, await _frame(socket, sessions.max_idle))) is not None:
                        await socket.send_text(dump(reply))
        except _ClosedError:
            pass
        except CapacityError as error:
            counts = {"active_sessions": len(sessions), "max_sessions": sessions.max_episodes}
            await socket.send_text(dump(_error("CAPACITY_REACHED", str(error), **counts)))
        except (NotFoundError, UsageError) as error:
            await socket.send_text(dump(_error("SESSION_ERROR", str(error))))
        except TimeoutError:
            await socket.send_text(dump(_error("SESSION_ERROR", f"Closed after {sessions.max_idle:g} s idle.")))
        await socket.close()


class _ClosedError(Exception):
    """The client sent `close`."""


async def _frame(socket: WebSocket, max_idle: float) -> Frame:
    async with asyncio.timeout(max_idle):
        received = await socket.receive()
    if received["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return received.get("text") or received.get("bytes") or ""


def answer(sessions: Sessions, own: EnvSession, frame: Frame) -> Json:
    """One reply to each message, since clients send and read in turn."""
    try:
        message = parse(frame)
        kind, data = message.get("type"), {} if message.get("data") is None else message["data"]
        if kind == "close":
            raise _ClosedError
        if not isinstance(data, dict):
            raise UsageError(f"A message's data must be an object, not {data!r:.60}.")
        if kind in ("reset", "step"):
            return {"type": "observation", "data": own.reset(data) if kind == "reset" else own.step(data)}
        if kind in ("state", "mcp"):
            return {"type": kind, "data": own.state() if kind == "state" else mcp.answer(sessions, data, own) or {}}
    except FormatError as error:
        return _error("INVALID_JSON", str(error))
    except UsageError as error:
        return _error("VALIDATION_ERROR", str(error))
    except NotFoundError as error:
        return _error("SESSION_ERROR", str(error))
    return _error("UNKNOWN_TYPE", f"Unknown message type {kind!r:.60}. Use reset, step, state, mcp or close.")


def _error(code: str, message: str, **more: int) -> Json:
    return {"type": "error", "data": {"message": message, "code": code, **more}}

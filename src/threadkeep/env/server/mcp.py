"""Reset, step and state as MCP tools, over plain JSON-RPC."""

from __future__ import annotations

from typing import Protocol

from threadkeep.env.episode import VERSION
from threadkeep.env.server import schemas
from threadkeep.env.server.messages import dump
from threadkeep.env.server.sessions import Json
from threadkeep.errors import ThreadkeepError

PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_PROTOCOL = "2025-06-18"
_TOOLS = {
    "reset": ("Start an episode, and get its first observation.", schemas.RESET),
    "step": ("Apply one memory operation, and get the reward and next observation.", schemas.STEP),
    "state": ("Where an episode stands.", schemas.STATE_REQUEST),
}
_FIXED_RESULTS: dict[str, Json] = {
    "initialize": {
        "protocolVersion": _PROTOCOL,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": schemas.NAME, "version": VERSION},
        "instructions": schemas.DESCRIPTION,
    },
    "ping": {},
    "tools/list": {
        "tools": [{"name": name, "description": text, "inputSchema": form} for name, (text, form) in _TOOLS.items()]
    },
}


class Tools(Protocol):
    def reset(self, options: Json, /) -> Json: ...
    def step(self, request: Json, /) -> Json: ...
    def state(self, request: Json, /) -> Json: ...


def answer(tools: Tools, request: Json) -> Json | None:
    """None for a notification."""
    method, id, params = request.get("method"), request.get("id"), request.get("params")
    if not isinstance(method, str) or not isinstance(id, str | int | None):
        return failure(None, _INVALID_REQUEST, 'A request looks like {"jsonrpc": "2.0", "id": 1, "method": "ping"}.')
    if method.startswith("notifications/") and id is None:
        return None
    if method in _FIXED_RESULTS:
        return {"jsonrpc": "2.0", "id": id, "result": _FIXED_RESULTS[method]}
    if method != "tools/call":
        return failure(id, _NO_METHOD, f"There is no method {method!r:.60}.")
    name, arguments = (params.get("name"), params.get("arguments") or {}) if isinstance(params, dict) else (None, {})
    if not (isinstance(name, str) and name in _TOOLS and isinstance(arguments, dict)):
        return failure(id, _INVALID_PARAMS, f"Give a tool's name ({', '.join(_TOOLS)}) and an object of arguments.")
    try:
        reply = getattr(tools, name)(arguments)
        result = {"content": [{"type": "text", "text": dump(reply)}], "structuredContent": reply, "isError": False}
    except ThreadkeepError as error:
        result = {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"jsonrpc": "2.0", "id": id, "result": result}


def failure(id: str | int | None, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}

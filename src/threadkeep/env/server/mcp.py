"""The policy's side of an episode, as MCP tools. Resets and rewards are the trainer's, so no tool reaches them."""

from threadkeep.env.episode import VERSION
from threadkeep.env.server import schemas
from threadkeep.env.server.messages import dump, parse
from threadkeep.env.server.sessions import CapacityError, EnvSession, Json, Sessions
from threadkeep.errors import FormatError, ThreadkeepError, UsageError

_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS, _FULL = -32700, -32600, -32601, -32602, -32000
_PROTOCOL = "2025-06-18"
_TOOLS = {
    "observe": ("See the current turn and the memory.", {"type": "object", "properties": {}}),
    "write_memory": ("Apply one memory operation, or noop, and see the next turn.", schemas.ACTION),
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


def answer_text(sessions: Sessions, own: EnvSession | None, text: str | bytes) -> Json | None:
    try:
        return answer(sessions, parse(text), own)
    except FormatError as error:
        return _failure(None, _PARSE_ERROR, str(error))


def answer(sessions: Sessions, request: Json, own: EnvSession | None = None) -> Json | None:
    """None for a notification. A socket gives its `own` session, and reaches no other."""
    method, id, params = request.get("method"), request.get("id"), request.get("params")
    if not isinstance(method, str) or not isinstance(id, str | int | None):
        return _failure(None, _INVALID_REQUEST, 'A request looks like {"jsonrpc": "2.0", "id": 1, "method": "ping"}.')
    if method.startswith("notifications/") and id is None:
        return None
    if method not in (*_FIXED_RESULTS, "tools/call", "openenv/session/create", "openenv/session/close"):
        return _failure(id, _NO_METHOD, f"There is no method {method!r:.60}.")
    try:
        return {"jsonrpc": "2.0", "id": id, "result": _result(sessions, method, params or {}, own)}
    except ThreadkeepError as error:
        return _failure(id, _FULL if isinstance(error, CapacityError) else _INVALID_PARAMS, str(error))


def _result(sessions: Sessions, method: str, params: object, own: EnvSession | None) -> Json:
    if not isinstance(params, dict):
        raise UsageError("The params must be an object.")
    if method in _FIXED_RESULTS:
        return _FIXED_RESULTS[method]
    if method == "openenv/session/create":
        return {"session_id": (own or sessions.open()).id}
    session = own or sessions.find(params.get("session_id"))
    if method == "openenv/session/close":
        if own or not params.get("session_id"):
            raise UsageError("To close a session, post its session_id to /mcp.")
        session.closed = True
        return {"session_id": session.id, "closed": True}
    name, arguments = params.get("name"), params.get("arguments")
    if not (isinstance(name, str) and name in _TOOLS):
        raise UsageError(f"The tools are {' and '.join(_TOOLS)}.")
    try:
        if name == "write_memory":
            session.step(arguments)
        seen = session.started().observation.to_dict()
    except ThreadkeepError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": dump(seen)}], "structuredContent": seen, "isError": False}


def _failure(id: str | int | None, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}

"""The HTTP routes. Unlike OpenEnv's own server, they keep an episode between calls."""

from fastapi import APIRouter, FastAPI, Request, Response, WebSocket
from starlette.requests import ClientDisconnect

from threadkeep.env.episode import VERSION
from threadkeep.env.server import mcp, schemas, sockets
from threadkeep.env.server.messages import MAX_BODY, TooLargeError, dump, parse
from threadkeep.env.server.sessions import CapacityError, Json, Sessions
from threadkeep.errors import FormatError, NotFoundError, ThreadkeepError, UsageError

_STATUS: dict[type[Exception], int] = {NotFoundError: 404, TooLargeError: 413, CapacityError: 429}
_routes = APIRouter()


def create_app(sessions: Sessions | None = None) -> FastAPI:
    app = FastAPI(title=schemas.NAME, description=schemas.DESCRIPTION, version=VERSION, redoc_url=None)
    app.state.sessions = Sessions() if sessions is None else sessions
    app.include_router(_routes)
    app.add_exception_handler(ThreadkeepError, _refusal)
    return app


def _takes(schema: Json) -> Json:
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


@_routes.get("/")
async def index() -> Json:
    """What this is, and where to go next."""
    reading = [f"GET /{path}" for path in ("health", "metadata", "schema", "tasks", "state", "docs")]
    return schemas.METADATA | {"routes": [*reading, "POST /reset", "POST /step", "POST /mcp", "WebSocket /ws"]}


@_routes.get("/health")
async def health() -> Json:
    return {"status": "healthy"}


@_routes.get("/metadata")
async def metadata() -> Json:
    return schemas.METADATA


@_routes.get("/schema")
async def schema() -> Json:
    """The JSON Schemas of an action, an observation and the state."""
    return schemas.schemas()


@_routes.get("/tasks")
async def tasks() -> Json:
    """The fixed tasks. Any other seed generates one."""
    return schemas.tasks()


@_routes.get("/list_environments")
async def list_environments() -> list[str]:
    return [schemas.NAME]


@_routes.get("/state")
async def state(request: Request, episode_id: str | None = None) -> Response:
    """Where an episode stands; by default the one that was last reset."""
    return _json(request.app.state.sessions.find(episode_id).state())


@_routes.post("/reset", openapi_extra=_takes(schemas.RESET))
async def reset(request: Request) -> Response:
    """Start an episode. Its id is in the observation."""
    return _json(request.app.state.sessions.reset(parse(await _body(request))))


@_routes.post("/step", openapi_extra=_takes(schemas.STEP))
async def step(request: Request, episode_id: str | None = None) -> Response:
    """Apply one operation. A malformed one gets a 422 and changes nothing."""
    if "action" not in (body := parse(await _body(request))):
        raise UsageError('A step looks like {"episode_id": "...", "action": {"operation": "noop"}}.')
    return _json(request.app.state.sessions.find(body.get("episode_id", episode_id)).step(body["action"]))


@_routes.post("/mcp")
async def json_rpc(request: Request) -> Response:
    """The tools observe and write_memory, over MCP."""
    reply = mcp.answer_text(request.app.state.sessions, None, await _body(request))
    return Response(status_code=202) if reply is None else _json(reply)


@_routes.websocket("/ws")
async def websocket(socket: WebSocket) -> None:
    await sockets.converse(socket, socket.app.state.sessions, sockets.answer)


@_routes.websocket("/mcp")
async def mcp_socket(socket: WebSocket) -> None:
    await sockets.converse(socket, socket.app.state.sessions, mcp.answer_text)


async def _body(request: Request) -> bytes:
    data = bytearray()
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_BODY:
                raise TooLargeError
    except ClientDisconnect:
        raise FormatError("The request broke off.") from None
    return bytes(data)


async def _refusal(request: Request, error: Exception) -> Response:
    return _json({"detail": str(error)}, _STATUS.get(type(error), 422))


def _json(value: Json, status: int = 200) -> Response:
    return Response(dump(value), status, media_type="application/json")

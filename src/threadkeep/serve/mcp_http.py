"""The MCP server over streamable HTTP, and who may call it there."""

import hmac
from collections.abc import Callable, Sequence
from contextlib import suppress

from threadkeep.errors import UsageError
from threadkeep.extras import needs
from threadkeep.memory.memory import Memory
from threadkeep.network import bracketed, is_loopback, listening
from threadkeep.serve.mcp import mcp_server

with needs("mcp", "The MCP server"):
    import uvicorn
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette import types as asgi
    from starlette.responses import PlainTextResponse


def serve_http(
    memory: Memory, host: str, port: int, token: str | None, names: Sequence[str], ready: Callable[[str], None]
) -> None:
    """Serves until interrupted. `names` are further values of the Host header to accept; `ready` gets the URL."""
    if not token and (names or not is_loopback(host)):
        raise UsageError(f"To serve as {(*names, host)[0]!r} takes a token. Set THREADKEEP_MCP_TOKEN, or pass --token.")
    hosts = [name + end for name in ("127.0.0.1", "localhost", "[::1]", bracketed(host), *names) for end in ("", ":*")]
    with listening(host, port) as (listener, own), suppress(KeyboardInterrupt):
        security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[own])
        app = mcp_server(memory).streamable_http_app(transport_security=security)
        config = uvicorn.Config(_with_token(app, token), log_level="warning", ws="none", timeout_graceful_shutdown=2)
        ready(f"{own}/mcp")
        uvicorn.Server(config).run([listener])


def _with_token(app: asgi.ASGIApp, token: str | None) -> asgi.ASGIApp:
    async def guarded(scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
        if token and scope["type"] != "lifespan":
            scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given, token.encode()):
                refusal = PlainTextResponse("Send Authorization: Bearer TOKEN.", 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded

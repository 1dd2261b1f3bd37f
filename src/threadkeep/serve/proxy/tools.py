"""The way back to what was cut: `recall` and `expand` over MCP at /mcp, on the caller's own conversation."""

from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Send

from threadkeep.errors import UsageError
from threadkeep.serve.mcp import READS, MemoryTools, Offset, Query, Tokens
from threadkeep.serve.proxy.access import Caller, caller_of, check_may_read
from threadkeep.serve.proxy.fitter import Fitter
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.settings import ProxySettings

_CALL_IDS = ("claudecode/toolUseId", "callId")
_NOT_DEFERRED = {"anthropic/alwaysLoad": True}


async def serve_tools(request: Request, send: Send, settings: ProxySettings, fitter: Fitter) -> None:
    """Each request gets a server of its own, so none holds state that another caller could reach."""
    caller = caller_of(request, settings, fitter.salt)
    try:
        check_may_read(caller, settings)
    except PermissionError as error:
        raise Refusal(403, "shared_scope", str(error)) from None
    if request.method != "POST":  # we have nothing to announce, so no stream is kept open
        raise Refusal(405, "method_not_allowed", "MCP requests are sent with POST.")
    server = _server(caller, fitter)
    already_checked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(stateless_http=True, json_response=True, transport_security=already_checked)
    async with server.session_manager.run():
        await server.session_manager.handle_request(request.scope, request.receive, send)


def _server(caller: Caller, fitter: Fitter) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("threadkeep", version=version("threadkeep"), log_level=None)
    tool = server.tool(annotations=READS, structured_output=False, meta=_NOT_DEFERRED)

    def tools_for(context: Context[Any, Any], argument: str) -> MemoryTools:
        meta: dict[str, Any] = dict(context.request_context.meta or {})
        call_id = next((str(meta[key]) for key in _CALL_IDS if key in meta), None)
        try:
            return MemoryTools(
                fitter.open_calls.memory_for(caller.tenant, call_id, argument) or fitter.memory_named(caller)
            )
        except UsageError as error:
            raise ToolError(str(error)) from None

    @tool
    def recall(context: Context[Any, Any], query: Query, budget: Tokens = 2000) -> str:
        """Search what was cut from this conversation, and earlier sessions. Returns passages with references."""
        return tools_for(context, query).recall(query, budget)

    @tool
    def expand(context: Context[Any, Any], ref: str, offset: Offset = 0, budget: Tokens = 2000) -> str:
        """Read the original of what was cut from this conversation, by its reference, like m41 or m12-m30."""
        return tools_for(context, ref).expand(ref, offset, budget)

    return server

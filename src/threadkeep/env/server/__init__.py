"""The environment over HTTP, WebSocket and MCP, in OpenEnv's protocol."""

from threadkeep.extras import needs

with needs("env", "The environment's server"):
    from threadkeep.env.server.app import create_app
    from threadkeep.env.server.running import in_background, serve
    from threadkeep.env.server.sessions import Sessions

__all__ = ["Sessions", "create_app", "in_background", "serve"]

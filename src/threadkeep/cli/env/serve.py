from typing import Annotated

import typer

from threadkeep.console import tell


def serve(
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 7860,
    host: Annotated[str, typer.Option(help="The server has no authentication.")] = "127.0.0.1",
    max_episodes: Annotated[int, typer.Option(help="How many may be in play at once.")] = 256,
    max_idle: Annotated[float, typer.Option(metavar="SECONDS", help="When an unused episode is dropped.")] = 900,
) -> None:
    """Serve the environment over HTTP, WebSocket and MCP.

    Example: threadkeep env serve --port 7860
    """
    from threadkeep.env import server

    server.serve(host, port, server.Sessions(max_episodes, max_idle), lambda url: tell(f"Listening on {url}"))

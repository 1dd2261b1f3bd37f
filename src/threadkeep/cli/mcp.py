from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Scope
from threadkeep.console import tell


def mcp(
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP instead of stdio.")] = False,
    host: Annotated[str, typer.Option(help="With --http. Any but loopback takes a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --http; 0 picks a free one.")] = 8765,
    token: Annotated[
        str | None, typer.Option(envvar="THREADKEEP_MCP_TOKEN", help="The bearer token that HTTP clients must send.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that clients reach it by. May be repeated.")
    ] = None,
    db: Db = None,
    scope: Scope = "default",
) -> None:
    """Serve memory to an MCP client.

    The tools are recall, expand, remember, pin, facts and forget.

    Example: claude mcp add threadkeep -- threadkeep mcp --scope alice
    """
    from threadkeep.serve.mcp import mcp_server
    from threadkeep.serve.mcp_http import serve_http

    with threadkeep.Memory(db, scope) as memory:
        if http:
            serve_http(memory, host, port, token, allow_host or (), lambda url: tell(f"Serving MCP at {url}"))
        else:
            mcp_server(memory).run("stdio")

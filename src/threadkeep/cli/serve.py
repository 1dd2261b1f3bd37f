from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Helper, Strategy, Tokenizer
from threadkeep.cli.proxy_options import Budget, Db, Scope


def serve(
    upstream: Annotated[str, typer.Option(metavar="URL", help="The provider, with or without /v1.")],
    budget: Budget = None,
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 8787,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    db: Db = None,
    scope: Scope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
    token: Annotated[
        str | None,
        typer.Option(envvar="THREADKEEP_PROXY_TOKEN", help="What clients must send as X-Threadkeep-Token."),
    ] = None,
    tenants: Annotated[
        Path | None, typer.Option(metavar="FILE", help='TOML lines like: alice = ["<SHA-256 of a key>"]')
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients call us by. May be repeated.")
    ] = None,
    max_body: Annotated[int, typer.Option(metavar="MIB", help="The largest request.")] = 64,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="How long the upstream may stay silent.")] = 600,
    trail: Annotated[Path | None, typer.Option(metavar="FILE", help="Append a line of JSON for each reply.")] = None,
) -> None:
    """Run a proxy that fits each request to a budget.

    It speaks Chat Completions, Responses, Anthropic Messages and Gemini. Point a client's base URL at it.

    Example: threadkeep serve --upstream https://api.openai.com --budget 32k --db memory.db
    """
    from threadkeep.serve import proxy

    settings = proxy.ProxySettings(
        budget=budget,
        host=host,
        port=port,
        db=db,
        scope=scope,
        strategy=strategy,
        helper=helper,
        tokenizer=tokenizer,
        token=token,
        tenants=proxy.read_tenants(tenants),
        allowed_hosts=allow_host or (),
        max_body=max_body * 2**20,
        timeout=timeout,
        trail=trail,
    )
    proxy.serve(upstream, settings)

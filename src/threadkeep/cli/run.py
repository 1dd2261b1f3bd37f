from typing import Annotated

import typer

from threadkeep.cli.arguments import Helper, Strategy, Tokenizer
from threadkeep.cli.proxy_options import Budget, Db, Scope, Upstream

CONTEXT_SETTINGS = {"allow_interspersed_args": False}


def run(
    command: Annotated[list[str] | None, typer.Argument(metavar="COMMAND", help="With its arguments.")] = None,
    budget: Budget = None,
    upstream: Upstream = None,
    db: Db = None,
    scope: Scope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
) -> None:
    """Run a program through a private proxy.

    It is opencode or Gemini CLI, or reads OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL, as the
    official SDKs do.

    Example: threadkeep run --budget 32k -- python agent.py
    """
    from threadkeep.serve import proxy

    settings = proxy.ProxySettings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
    raise typer.Exit(proxy.run(command or [], upstream, settings))

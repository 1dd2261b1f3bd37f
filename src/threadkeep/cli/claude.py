from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Helper, Strategy, Tokenizer
from threadkeep.cli.proxy_options import AgentScope, Budget, Upstream


def claude(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT", help="For Claude Code.")] = None,
    budget: Budget = None,
    upstream: Upstream = None,
    db: Db = None,
    scope: AgentScope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
) -> None:
    """Run Claude Code within a budget.

    Our options come first. The rest go to Claude Code as they are, and none of its files is changed.
    The session is kept in the project's memory, where the agent can look up what was cut.

    Example: threadkeep claude --continue
    """
    from threadkeep.serve import proxy

    settings = proxy.ProxySettings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
    raise typer.Exit(proxy.run_claude(arguments or [], upstream, settings))

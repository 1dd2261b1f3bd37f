from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Helper, Strategy, Tokenizer
from threadkeep.cli.proxy_options import AgentScope, Budget, Upstream


def codex(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT", help="For Codex.")] = None,
    budget: Budget = None,
    upstream: Upstream = None,
    db: Db = None,
    scope: AgentScope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
) -> None:
    """Run Codex within a budget.

    Our options come first. The rest go to Codex as they are, and none of its files is changed.
    The session is kept in the project's memory, where the agent can look up what was cut.

    Example: threadkeep codex --budget 48k exec "fix the failing test"
    """
    from threadkeep.serve import proxy

    settings = proxy.ProxySettings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
    raise typer.Exit(proxy.run_codex(arguments or [], upstream, settings))

"""The command for a coding agent that has one of its own."""

from collections.abc import Callable
from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Helper, Strategy, Tokenizer
from threadkeep.cli.proxy_options import AgentScope, Budget, Upstream


def launcher(name: str, title: str, example: str) -> Callable[..., None]:
    def command(
        arguments: Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT", help=f"For {title}.")] = None,
        budget: Budget = None,
        upstream: Upstream = None,
        db: Db = None,
        scope: AgentScope = None,
        strategy: Strategy = "keep",
        helper: Helper = None,
        tokenizer: Tokenizer = None,
    ) -> None:
        from threadkeep.serve.proxy import AGENTS, ProxySettings

        settings = ProxySettings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
        raise typer.Exit(AGENTS[name](arguments or [], upstream, settings))

    command.__doc__ = f"""Run {title} within a budget.

    Our options come first. The rest go to {title} as they are, and none of its files is changed.
    The session is kept in the project's memory, where the agent can look up what was cut.

    Example: threadkeep {name} {example}
    """
    return command

from __future__ import annotations

from typing import Annotated

import typer

from threadkeep.cli.arguments import Helper, Strategy, Tokenizer, token_count
from threadkeep.cli.proxy_options import Db, Scope, Upstream

CONTEXT_SETTINGS = {"allow_interspersed_args": False, "ignore_unknown_options": True}


def codex(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="ARGUMENT", help="For Codex.")] = None,
    # No short form: one letter could be part of an option of Codex's.
    budget: Annotated[
        int, typer.Option("--budget", parser=token_count, metavar="TOKENS", help="Input tokens, like 32k.")
    ] = 64000,
    upstream: Upstream = None,
    db: Db = None,
    scope: Scope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
) -> None:
    """Run the Codex CLI through a private proxy.

    Our options come first. The rest go to Codex as they are, and its configuration files are not changed.
    For Codex's own help: threadkeep codex help

    Example: threadkeep codex --budget 48k exec "fix the failing test"
    """
    from threadkeep.serve import proxy

    settings = proxy.Settings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
    raise typer.Exit(proxy.run_codex(arguments or [], upstream, settings))

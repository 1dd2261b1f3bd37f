from __future__ import annotations

from typing import Annotated

import typer

from threadkeep.cli.arguments import Budget, Db, Scope

# Shared with `ask` and `exec`.
Model = Annotated[
    str, typer.Option("--model", "-m", help="Like openai:gpt-4o-mini, anthropic:claude-haiku-4-5 or ollama:llama3.2.")
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="A server of your own. It is sent no other's key.")]
Strategy = Annotated[str, typer.Option(help="How to condense the history.")]
Helper = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="Writes summaries; or none. [default: --model, if the strategy needs one]"),
]
Thread = Annotated[str | None, typer.Option(metavar="NAME", help="The thread to begin or continue. [default: new]")]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the latest thread.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="For one reply, with its retries.")]


def chat(
    model: Model = "auto",
    base_url: BaseUrl = None,
    budget: Budget = 8000,
    strategy: Strategy = "keep",
    helper: Helper = None,
    thread: Thread = None,
    resume: Resume = False,
    timeout: Timeout = 600,
    db: Db = None,
    scope: Scope = "default",
) -> None:
    """Talk to a model that remembers across runs.

    Example: threadkeep chat --model ollama:llama3.2 --budget 3k
    """
    from threadkeep import agent

    settings = agent.Settings(
        model=model,
        base_url=base_url,
        budget=budget,
        strategy=strategy,
        helper=helper,
        thread=thread,
        resume=resume,
        timeout=timeout,
        db=db,
        scope=scope,
    )
    raise typer.Exit(agent.chat(settings))

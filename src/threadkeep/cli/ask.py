from __future__ import annotations

from typing import Annotated

import typer

from threadkeep.cli.arguments import Budget, Db, Scope
from threadkeep.cli.chat import BaseUrl, Helper, Model, Resume, Strategy, Thread, Timeout

Attached = Annotated[str | None, typer.Argument(metavar="[-]", help="Attach stdin as a document.")]


def ask(
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="In quotes; - or none is stdin.")] = None,
    attached: Attached = None,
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
    """Answer one question. The word `ask` may be left out.

    Example: threadkeep "where do I live?"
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
    agent.answer(settings, agent.prompt_from(question, attached))

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from threadkeep.cli.agent_options import Attached, with_settings

if TYPE_CHECKING:
    from threadkeep.agent import AgentSettings


@with_settings()
def ask(
    settings: AgentSettings,
    question: Annotated[str | None, typer.Argument(metavar="QUESTION", help="In quotes; - or none is stdin.")] = None,
    attached: Attached = None,
) -> None:
    """Answer one question. The word `ask` may be left out.

    Example: threadkeep "where do I live?"
    """
    from threadkeep import agent

    agent.answer(settings, agent.prompt_from(question, attached))

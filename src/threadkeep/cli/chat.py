from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from threadkeep.cli.agent_options import with_settings

if TYPE_CHECKING:
    from threadkeep.agent import AgentSettings


@with_settings()
def chat(settings: AgentSettings) -> None:
    """Talk to a model that remembers across runs.

    Example: threadkeep chat --model ollama:llama3.2 --budget 3k
    """
    from threadkeep import agent

    raise typer.Exit(agent.chat(settings))

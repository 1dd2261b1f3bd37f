from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadkeep.cli.agent_options import Attached, with_settings

if TYPE_CHECKING:
    from threadkeep.agent import AgentSettings


@with_settings(budget=32000)
def exec(
    settings: AgentSettings,
    task: Annotated[str | None, typer.Argument(metavar="TASK", help="In quotes; - or none is stdin.")] = None,
    attached: Attached = None,
    goal: Annotated[str | None, typer.Option(help="What the work is for. Never cut.")] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option("--rule", "--constraints", metavar="TEXT", help="A rule that is never cut. May be repeated."),
    ] = None,
    folder: Annotated[Path, typer.Option("--cd", "-C", help="The working folder.")] = Path(),
    allow_execution: Annotated[
        bool, typer.Option("--allow-execution", help="Run and write without asking. There is no sandbox.")
    ] = False,
    max_steps: Annotated[int, typer.Option(help="The most replies to ask for.")] = 200,
    command_timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For one shell command.")] = 120,
    json: Annotated[bool, typer.Option("--json", help="Print events as JSON Lines.")] = False,
    trail: Annotated[Path | None, typer.Option(metavar="FILE", help="Append a line of JSON for each step.")] = None,
) -> None:
    """Have a small coding agent do a task.

    It asks before it runs or writes anything.

    Example: threadkeep exec "fix the failing test" --rule "Never commit." -C my-project
    """
    from threadkeep import agent

    work = agent.Assignment(
        prompt=agent.prompt_from(task, attached),
        goal=goal,
        rules=rule or (),
        folder=folder,
        allow_execution=allow_execution,
        max_steps=max_steps,
        command_timeout=command_timeout,
        json=json,
        trail=trail,
    )
    raise typer.Exit(agent.execute(settings, work))

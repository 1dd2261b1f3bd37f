from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json
from threadkeep.cli.bench.options import Ray
from threadkeep.cli.env_train import train
from threadkeep.cli.output import show, tell
from threadkeep.plurals import counted

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="An OpenEnv environment for learning to write memory.\n\nExample: threadkeep env eval --policy extractor",
)

Policy = Annotated[
    str, typer.Option(metavar="NAME", help="extractor, window, summary-only, nothing, oracle, or module:Class.")
]
Tasks = Annotated[str, typer.Option(metavar="NAME", help="canonical (3), fixed (30), or the generated train or test.")]
Episodes = Annotated[int, typer.Option(help="How many generated tasks.")]
Difficulty = Annotated[str | None, typer.Option(metavar="NAME", help="easy, medium or hard. [default: all three]")]
Turns = Annotated[int | None, typer.Option(help="The length of a generated task. [default: by difficulty]")]


@app.command()
def serve(
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 7860,
    host: Annotated[str, typer.Option(help="The server has no authentication.")] = "127.0.0.1",
    max_episodes: Annotated[int, typer.Option(help="How many may be in play at once.")] = 256,
    max_idle: Annotated[float, typer.Option(metavar="SECONDS", help="When an unused episode is dropped.")] = 900,
) -> None:
    """Serve the environment over HTTP, WebSocket and MCP.

    Example: threadkeep env serve --port 7860
    """
    from threadkeep.env import server

    server.serve(host, port, server.Sessions(max_episodes, max_idle), lambda url: tell(f"Listening on {url}"))


@app.command("eval")
def evaluate(
    policy: Policy = "extractor",
    tasks: Tasks = "fixed",
    episodes: Episodes = 60,
    difficulty: Difficulty = None,
    turns: Turns = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Score a memory policy, without hints, beside the baselines.

    Example: threadkeep env eval --policy my_module:MyPolicy --tasks test
    """
    from threadkeep.env.evaluation import BASELINES, suite
    from threadkeep.env.report import Comparison
    from threadkeep.parallel import mapper

    specs = suite(tasks, episodes, difficulty, turns)
    with mapper(ray) as spread:
        found = Comparison([policy, *BASELINES], specs, spread)
    show(found.to_dict(), str(found), json=json)


@app.command()
def rollouts(
    policy: Policy = "oracle",
    tasks: Tasks = "train",
    episodes: Episodes = 60,
    difficulty: Difficulty = None,
    turns: Turns = None,
    ray: Ray = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="[default: standard output]")] = None,
) -> None:
    """Write each step of a policy as JSON Lines, for fine-tuning and offline RL.

    Example: threadkeep env rollouts --policy oracle --episodes 500 -o steps.jsonl
    """
    import json
    import sys

    from threadkeep import env
    from threadkeep.files import write_file
    from threadkeep.parallel import mapper

    specs = env.suite(tasks, episodes, difficulty, turns)
    with mapper(ray) as spread:
        lines = (f"{json.dumps(record)}\n" for record in env.rollouts(policy, specs, spread))
        if output is None or str(output) == "-":
            sys.stdout.writelines(lines)
        else:
            write_file(output, map(str.encode, lines))
            tell(f"Wrote {counted(len(specs), 'episode')} to {output}.")


app.command()(train)

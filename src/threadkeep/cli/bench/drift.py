from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json, Ray
from threadkeep.cli.bench import options
from threadkeep.cli.bench.options import (
    Against,
    AgentModel,
    BaseUrl,
    Helper,
    Judge,
    Quiet,
    RunFolder,
    Seed,
    Strategies,
)
from threadkeep.cli.output import as_json, emit, show


class Goal(StrEnum):
    detected = "detected"
    given = "given"


def drift(
    template: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A file, or short, long, pivot or hierarchical. May be repeated. [default: those four]"
        ),
    ] = None,
    strategy: Strategies = "keep,protected,checkpoint,codex",
    against: Against = "checkpoint,codex",
    budget: Annotated[
        list[str] | None, typer.Option("--budget", "-b", metavar="TOKENS", help="May be repeated. [default: 700]")
    ] = None,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="How often to repeat it, for runs with a model.")] = 1,
    goal: Annotated[Goal, typer.Option(help="Whether strategies are handed the goal and constraints.")] = Goal.detected,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write every trial as JSON: an object, or an array of several."),
    ] = None,
    model: AgentModel = None,
    judge: Judge = None,
    helper: Helper = None,
    base_url: BaseUrl = None,
    tokenizer: Annotated[str, typer.Option(help="What the budget is counted with.")] = "o200k_base",
    json: Json = False,
    run: RunFolder = None,
    seed: Seed = 0,
    ray: Ray = None,
    quiet: Quiet = False,
) -> None:
    """Measure what compaction does to a goal and its constraints.

    With --model, an agent answers probes and a judge scores them. Without, the context itself is measured.

    Example: threadkeep bench drift --template long --strategy keep,codex --output drift.json
    """
    from threadkeep.bench import drift as benchmark
    from threadkeep.bench import outfiles, strategies, summary
    from threadkeep.bench.runner import RunOptions

    how, budgets = RunOptions(run, seed, ray, quiet), options.budgets(budget or ["700"])
    templates, names = (
        benchmark.templates_named(template or benchmark.BUILT_IN),
        strategies.chosen(options.names(strategy)),
    )
    models = (how.model(choice, base_url) for choice in (model, judge, helper))
    outfiles.prepare([output], *map(Path, template or ()))
    done = benchmark.drift(
        templates, names, budgets, trials, benchmark.Setup(goal is Goal.given, tokenizer, *models), how
    )
    if output:
        documents = benchmark.documents(done)
        emit(as_json(documents[0] if len(documents) == 1 else documents), output)
    if str(output) != "-":
        show(json and summary.to_dict(done), summary.as_text(done, options.names(against)), json=json)

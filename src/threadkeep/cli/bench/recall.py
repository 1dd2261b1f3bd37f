from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json, Ray
from threadkeep.cli.bench.options import AgentModel, BaseUrl, Judge, Quiet, RunFolder, Seed, budgets
from threadkeep.cli.output import show
from threadkeep.errors import UsageError


def recall(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A LoCoMo or LongMemEval file.")],
    budget: Annotated[
        list[str] | None, typer.Option("--budget", "-b", metavar="TOKENS", help="May be repeated. [default: 500, 2000]")
    ] = None,
    k: Annotated[
        list[int] | None,
        typer.Option("--k", "-k", min=1, metavar="N", help="The best so many. May be repeated. [default: 5, 10]"),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many questions.")] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Draw so many questions, by --seed.")] = None,
    model: AgentModel = None,
    judge: Judge = None,
    base_url: BaseUrl = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the model's answers. [default: predictions.jsonl in the run]"),
    ] = None,
    json: Json = False,
    run: RunFolder = None,
    seed: Seed = 0,
    ray: Ray = None,
    quiet: Quiet = False,
) -> None:
    """Measure how much evidence recall finds, beside BM25.

    It needs no model. With one, it also answers from the largest budget, from the latest turns and from nothing.

    Example: threadkeep bench recall locomo10.json --budget 2k -k 10
    """
    from threadkeep.bench import outfiles, summary
    from threadkeep.bench.recall import benchmark, datasets
    from threadkeep.bench.runner import RunOptions

    if predictions and not model:
        raise UsageError("Predictions are a model's answers, so --predictions needs --model.")
    how = RunOptions(run, seed, ray, quiet)
    reader, grader = (how.model(name, base_url) for name in (model, judge))
    contest = benchmark.RecallContest(budgets(budget or ["500", "2000"]), sorted(set(k or [5, 10])), reader, grader)
    histories = datasets.read_histories(path)
    outfiles.prepare([predictions], path)
    done = benchmark.run(histories, contest, how, limit, sample)
    if model:
        outfiles.write_rows(predictions or done.folder / "predictions.jsonl", benchmark.predictions(done))
    show(json and summary.to_dict(done), benchmark.as_text(done), json=json)

from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json, Ray, Tokenizer
from threadkeep.cli.bench import options
from threadkeep.cli.bench.options import Against, AgentModel, BaseUrl, Helper, Quiet, RunFolder, Seed, Strategies
from threadkeep.cli.output import show


def handover(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Cases, or folders of them. [default: three of ours]")
    ] = None,
    budget: Annotated[
        list[str] | None,
        typer.Option("--budget", "-b", metavar="TOKENS", help="May be repeated. [default: 4k, or 1200 for ours]"),
    ] = None,
    strategy: Strategies = "keep,truncate,mask",
    against: Against = "keep",
    follow: Annotated[bool, typer.Option(help="Let a thread follow the whole run, in place of one cut.")] = False,
    tokenizer: Tokenizer = None,
    model: AgentModel = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Draw so many needs of each case.")] = None,
    helper: Helper = None,
    base_url: BaseUrl = None,
    json: Json = False,
    run: RunFolder = None,
    seed: Seed = 0,
    ray: Ray = None,
    quiet: Quiet = False,
) -> None:
    """Score what strategies hand over at a cut.

    A case is a request with the things that the next model must know, and perhaps a client's own summary.
    With --model, a reader answers its questions from what is handed over.

    Example: threadkeep bench handover cases/ --budget 4k --budget 16k
    """
    from threadkeep.bench import strategies, summary
    from threadkeep.bench.handover.benchmark import handover as score
    from threadkeep.bench.handover.cases import OURS, cases_in
    from threadkeep.bench.replay import Threaded
    from threadkeep.bench.runner import RunOptions

    how, budgets = RunOptions(run, seed, ray, quiet), options.budgets(budget or ["4k" if paths else "1200"])
    reader, writer = (how.model(name, base_url) for name in (model, helper))
    contenders = {name: Threaded(name, tokenizer, helper=writer) for name in strategies.chosen(options.names(strategy))}
    cases, helper = [case.sampled(sample, seed) for case in cases_in(paths or [OURS])], writer.name if writer else None
    done = score(cases, contenders, budgets, how, follow=follow, tokenizer=tokenizer, helper=helper, reader=reader)
    show(json and summary.to_dict(done), summary.as_text(done, options.names(against)), json=json)

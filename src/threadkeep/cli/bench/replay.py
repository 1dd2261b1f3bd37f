from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json, Ray, Tokenizer
from threadkeep.cli.bench import options
from threadkeep.cli.bench.options import Against, BaseUrl, Helper, Quiet, RunFolder, Seed, Strategies, share
from threadkeep.cli.output import show


def replay(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Requests, logs or exports.")],
    budget: Annotated[
        list[str], typer.Option("--budget", "-b", metavar="TOKENS", help="Like 8000 or 8k. May be repeated.")
    ],
    strategy: Strategies = "keep,truncate,mask",
    against: Against = "truncate",
    rule: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A rule to plant, in place of our four. May be repeated.")
    ] = None,
    plant: Annotated[bool, typer.Option(help="Add rules to the first half of each transcript.")] = True,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many conversations.")] = None,
    target: Annotated[
        float, typer.Option(parser=share, metavar="SHARE", help="How much of the room a cut fills; 1 slides a window.")
    ] = 0.35,
    cache_read: Annotated[
        float | None,
        typer.Option(parser=share, metavar="PRICE", help="Against 1 for plain input. [default: the model's]"),
    ] = None,
    cache_write: Annotated[
        float | None, typer.Option(parser=share, metavar="PRICE", help="Likewise, for what the cache does not hold.")
    ] = None,
    tokenizer: Tokenizer = None,
    helper: Helper = None,
    base_url: BaseUrl = None,
    json: Json = False,
    run: RunFolder = None,
    seed: Seed = 0,
    ray: Ray = None,
    quiet: Quiet = False,
) -> None:
    """Replay transcripts through strategies, request by request.

    It measures cost with caching, rules kept, compactions, validity and time. It needs no model.

    Example: threadkeep bench replay session.jsonl --budget 8k --budget 16k
    """
    from threadkeep.bench import strategies, summary
    from threadkeep.bench.replay import RULES, Threaded, tapes_in
    from threadkeep.bench.replay import replay as play
    from threadkeep.bench.runner import RunOptions

    how, budgets = RunOptions(run, seed, ray, quiet), options.budgets(budget)
    model = how.model(helper, base_url)
    contenders = {name: Threaded(name, tokenizer, target, model) for name in strategies.chosen(options.names(strategy))}
    tapes = tapes_in(files, (rule or RULES) if plant else ())[:limit]
    prices = {name: price for name, price in (("read", cache_read), ("write", cache_write)) if price is not None}
    settings = {"target": target, "helper": model and model.name}
    done = play(tapes, contenders, budgets, how, tokenizer=tokenizer, prices=prices, settings=settings)
    show(json and summary.to_dict(done), summary.as_text(done, options.names(against)), json=json)

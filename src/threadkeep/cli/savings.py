from __future__ import annotations

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadkeep.cli.arguments import Json, token_count
from threadkeep.cli.logs import Logs
from threadkeep.cli.output import show
from threadkeep.errors import BudgetError, FormatError, UsageError

if TYPE_CHECKING:
    from threadkeep.prices import Prices
    from threadkeep.savings.report import Priced

_RECORDED = (
    "* An estimate: the same steps on the whole history, with the client compacting by itself at its own limit.\n"
    "Tokens are as the provider reported them. Costs are at API prices, which a subscription does not pay."
)
_REPLAYED = (
    "* An estimate, as are the tokens: the same steps through threadkeep, at a budget of {budgets} tokens.\n"
    '"without" is the usage in the log, or an estimate where a log has none. Costs are at API prices.'
)


class Grouping(StrEnum):
    DAY = "day"
    PROJECT = "project"
    SESSION = "session"


def savings(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE", help="Logs, or folders of them.")] = None,
    by: Annotated[Grouping | None, typer.Option(help="List all of these. [default: the latest of each]")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="From this day.")] = None,
    budget: Annotated[
        int | None,
        typer.Option("--budget", "-b", parser=token_count, metavar="TOKENS", help="For logs. [default: automatic]"),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Price logs as this model. [default: the one they name]")] = None,
    prices: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own prices, as TOML.")] = None,
    json: Json = False,
) -> None:
    """Show what your calls cost, and what threadkeep saved.

    The saving is an estimate. Given logs, it estimates what those sessions would have cost with threadkeep, and
    nothing is sent or stored.

    Example: threadkeep savings ~/.claude/projects
    """
    from threadkeep.prices import Prices
    from threadkeep.savings import tables
    from threadkeep.savings.log import calls_in, usage_folder
    from threadkeep.savings.report import priced

    logs, table, start = Logs(files or []), Prices(prices), since and since.astimezone()
    if files:
        rows, budgets = _replayed(logs, budget, model, table, start)
        note = _REPLAYED.format(budgets=" to ".join(f"{each:,}" for each in sorted({*budgets[:1], *budgets[-1:]})))
    else:
        rows, note = list(priced(calls_in(sorted(usage_folder().glob("*.jsonl"))), table)), _RECORDED
    rows = [row for row in rows if not start or row.call.at >= start]
    if rows:
        text = f"{tables.as_text(rows, by, replayed=bool(files))}\n{note}"
    else:
        text = "There are no calls to report." + " To try it on logs: threadkeep savings ~/.claude/projects" * (
            not files
        )
    show({"replayed": bool(files), **tables.as_dict(rows), **logs.problems()}, text, json=json)
    logs.raise_failures()


def _replayed(
    logs: Logs, budget: int | None, model: str | None, prices: Prices, start: datetime | None
) -> tuple[list[Priced], list[int]]:
    from threadkeep.memory.threads.budgets import Automatic
    from threadkeep.prices import context_window
    from threadkeep.savings.replay import replay

    def budget_for(model: str, fixed: int) -> int:
        return budget or Automatic(model, context_window(model), fixed).budget

    rows: list[Priced] = []
    budgets, seen = set[int](), set[object]()
    for name, transcript in logs.conversations("Replaying"):
        if start and transcript.times and max(filter(None, transcript.times)) < start:
            continue
        try:
            replayed = replay(transcript, name, budget_for, prices, model)
        except (BudgetError, FormatError, UsageError) as error:
            logs.failures.append(f"{name}: {error}")
            continue
        # The log of a resumed or forked session repeats calls that were paid for once.
        keys = [(row.call.at, row.alone.usage) for row in replayed.rows]
        rows += [row for row, key in zip(replayed.rows, keys, strict=True) if key not in seen]
        seen.update(keys)
        budgets.add(replayed.budget)
    return rows, sorted(budgets)

"""Totals by day, project and session, for a person and for a program."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from threadkeep.savings.call import BilledCall
from threadkeep.savings.report import Priced, Totals, money

GROUPINGS: dict[str, Callable[[BilledCall], str]] = {
    "day": lambda call: f"{call.at.astimezone():%Y-%m-%d}",
    "project": lambda call: call.project or "-",
    "session": lambda call: call.session,
}
_HEADINGS = ("calls", "cuts", "input", "cache read", "cache write", "output")
_LATEST = 10


def as_dict(rows: Sequence[Priced]) -> dict[str, Any]:
    groups = {f"{by}s": [{by: name} | each.to_dict() for name, each in _groups(rows, by).items()] for by in GROUPINGS}
    return {"total": Totals.of(rows).to_dict(), **groups}


def as_text(rows: Sequence[Priced], only: str | None, *, replayed: bool) -> str:
    """The latest of each grouping, or all of one."""
    headings = (*_HEADINGS, *(("with us*", "without", "saved*") if replayed else ("cost", "without*", "saved*")))
    table: list[Sequence[str]] = []
    for by in [only] if only else GROUPINGS:
        groups = list(_groups(rows, by).items())
        shown = groups if only else groups[-_LATEST:]
        table += [(by if shown == groups else f"{by} (--by {by} lists all)", *headings)]
        table += [*(_cells(*each) for each in shown), ()]
    total = Totals.of(rows)
    return "\n".join([*_aligned([*table, _cells("total", total)]), "", *total.caveats()])


def _groups(rows: Sequence[Priced], by: str) -> dict[str, Totals]:
    """In the order of their last calls."""
    groups: dict[str, list[Priced]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.call.at, reverse=True):
        groups[GROUPINGS[by](row.call)].append(row)
    return {name: Totals.of(groups[name]) for name in reversed(groups)}


def _cells(name: str, totals: Totals) -> list[str]:
    usage, alone = totals.spent.usage, totals.alone.dollars
    counts = (totals.calls, totals.cuts, usage.input, usage.cache_read, usage.written, usage.output)
    share = f" ({totals.saved / alone:.0%})" if totals.saved and alone else ""
    name = name if len(name) <= 36 else f"…{name[-35:]}"
    return [
        name,
        *(f"{count:,}" for count in counts),
        money(totals.spent.dollars),
        money(alone),
        money(totals.saved) + share,
    ]


def _aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*filter(None, table), strict=True)]
    for row in table:
        yield "  ".join(cell.rjust(widths[n]) if n else cell.ljust(widths[n]) for n, cell in enumerate(row))

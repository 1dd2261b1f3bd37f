"""Any run as tables, for the terminal and the report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from threadkeep.bench import intervals
from threadkeep.bench.results import CaseResult, Metric
from threadkeep.bench.runs import Run


class Arm(NamedTuple):
    """A variant at a budget: one row of a table."""

    variant: str
    budget: int | None

    def __str__(self) -> str:
        return self.variant if self.budget is None else f"{self.variant} @ {self.budget:,}"


class TextTable(NamedTuple):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """The first so many columns are names, and the others figures."""

    def __str__(self) -> str:
        """Markdown, aligned so that it also reads well as it is."""
        lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in (self.head, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * (width - 1) + "-:"[n >= self.labels] for n, width in enumerate(widths)])
        for line in lines:
            line[:] = [(cell.ljust if n < self.labels else cell.rjust)(widths[n]) for n, cell in enumerate(line)]
        return "\n".join([self.title, "", *(f"| {' | '.join(line)} |" for line in lines)])


def arms(results: Iterable[CaseResult]) -> dict[Arm, list[CaseResult]]:
    """By budget, and then in the order of the run."""
    found = defaultdict(list)
    for result in results:
        found[Arm(result.variant, result.budget)].append(result)
    return dict(sorted(found.items(), key=lambda item: item[0].budget or 0))


def measured(run: Run, *, headline: bool = False) -> list[Metric]:
    """The metrics that apply to at least one result."""
    present = {name for result in run.results for name, value in result.metrics.items() if value is not None}
    return [each for each in run.benchmark.metrics if each.name in present and (each.headline or not headline)]


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def average(results: Iterable[CaseResult], metric: str) -> float | None:
    return mean(result.metrics.get(metric) for result in results)


def tables(run: Run, against: Sequence[str] = ()) -> list[TextTable]:
    """Means, means by group, and paired differences from each variant in `against` that the run has."""
    found = [_means(run), _groups(run), *(differences(run, base) for base in against)]
    return [table for table in found if table.rows and len(table.head) > table.labels]


def differences(run: Run, base: str, counterpart: Callable[[str], str] | None = None) -> TextTable:
    """Each variant minus `base` at the same budget. `counterpart` names the base's variant, if it has several."""
    metrics, by_arm, rows = measured(run, headline=True), arms(run.results), []
    for arm, results in by_arm.items():
        other = Arm(counterpart(arm.variant) if counterpart else base, arm.budget)
        if other != arm and (others := by_arm.get(other)):
            found = [(each, intervals.difference(results, others, each.name, seed=run.seed)) for each in metrics]
            rows.append([str(arm), *(e.show(each, signed=True) if e else "-" for each, e in found)])
    title = f"Paired difference from {base}, with 95% bootstrap intervals"
    return TextTable(title, ["variant", *(each.name for each in metrics)], rows)


def as_text(run: Run, against: Sequence[str] = ()) -> str:
    return "\n\n".join([*map(str, tables(run, against)), *run.notes])


def to_dict(run: Run) -> dict[str, Any]:
    """For --json: every mean with its interval."""
    rows = []
    for arm, results in arms(run.results).items():
        estimates = {each.name: intervals.mean(results, each.name, seed=run.seed) for each in measured(run)}
        rows.append(arm._asdict() | {"metrics": {name: e._asdict() if e else None for name, e in estimates.items()}})
    return {"benchmark": run.benchmark.name, "run": str(run.folder), "notes": run.notes, "variants": rows}


def _means(run: Run) -> TextTable:
    metrics = measured(run)
    rows = [
        [str(arm), str(len(results)), *(each.show(average(results, each.name)) for each in metrics)]
        for arm, results in arms(run.results).items()
    ]
    return TextTable("Means over cases", ["variant", "cases", *(each.name for each in metrics)], rows)


def _groups(run: Run) -> TextTable:
    metrics, results = measured(run, headline=True), run.results
    groups = sorted({result.group for result in results})
    rows = [
        [group, str(arm), str(len(some)), *(each.show(average(some, each.name)) for each in metrics)]
        for group in (groups if len(groups) > 1 else ())
        for arm, some in arms(result for result in results if result.group == group).items()
    ]
    return TextTable("By group", ["group", "variant", "cases", *(each.name for each in metrics)], rows, labels=2)

"""The page: for each run its charts, its tables and how it was made."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import zip_longest
from statistics import fmean

from threadkeep.bench import intervals, summary
from threadkeep.bench.report import charts
from threadkeep.bench.results import Curve, Metric
from threadkeep.bench.runs import Run


def page(runs: Sequence[Run], against: Sequence[str] = ()) -> str:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    # A variant has one colour on the whole page.
    styles = list(dict.fromkeys(result.variant for run in runs for result in run.results))
    links = "".join(f'<a href="#run{n}">{escape(run.folder.resolve().name)}</a>' for n, run in enumerate(runs))
    sections = (
        f'<section id="run{n}">{"".join(_section(run, styles, against))}</section>' for n, run in enumerate(runs)
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>threadkeep benchmarks</title>
<style>{style}{charts.highlights(len(styles))}</style>
<main><h1>threadkeep benchmarks</h1>{f"<nav>{links}</nav>" * (len(runs) > 1)}{"".join(sections)}</main>
</html>"""


def _section(run: Run, styles: Sequence[str], against: Sequence[str]) -> Iterator[str]:
    facts = [f"{name} {run.about[name]}" for name in ("started", "threadkeep", "machine") if name in run.about]
    yield f"<h2>{escape(run.benchmark.name)} <small>{escape(run.folder.resolve().name)}</small></h2>"
    yield f'<p class="aside">{escape(" · ".join([*facts, f"seed {run.seed}"]))}</p>'
    yield from (f"<p>{escape(note)}</p>" for note in run.notes)
    yield '<div class="charts">'
    yield from (_metric(run, metric, styles) for metric in summary.measured(run, headline=True))
    yield from (_curve(run, curve, styles) for curve in run.benchmark.curves)
    yield "</div>"
    yield from map(_table, summary.tables(run, against))
    meanings = "".join(f"<dt>{escape(m.name)}</dt><dd>{escape(_meaning(m))}</dd>" for m in summary.measured(run))
    yield f"<details><summary>What the metrics mean</summary><dl>{meanings}</dl></details>"
    settings = escape(json.dumps(run.settings, indent=2, ensure_ascii=False))
    yield f"<details><summary>Settings</summary><pre>{settings}</pre></details>"


def _meaning(metric: Metric) -> str:
    return f"{metric.about} {metric.better.capitalize()} is better.".strip() if metric.better else metric.about


def _metric(run: Run, metric: Metric, styles: Sequence[str]) -> str:
    """Against the budget if there are several, and else as bars."""
    means = {arm: intervals.mean(each, metric.name, seed=run.seed) for arm, each in summary.arms(run.results).items()}
    found = {arm: estimate for arm, estimate in means.items() if estimate}
    if len({arm.budget for arm in found if arm.budget}) < 2:
        chart = charts.bars({arm.variant: estimate for arm, estimate in found.items()}, styles, metric)
        whiskers = " Whiskers are 95% intervals." * any(estimate.interval for estimate in found.values())
        return _figure(metric.name, _meaning(metric) + whiskers, chart)
    series: dict[str, list[tuple[float, float]]] = {}
    for arm, estimate in found.items():
        if arm.budget:
            series.setdefault(arm.variant, []).append((arm.budget, estimate.mean))
    return _figure(f"{metric.name} against budget", _meaning(metric), charts.lines(series, styles, "budget in tokens"))


def _curve(run: Run, curve: Curve, styles: Sequence[str]) -> str:
    results = [result for result in run.results if any(y is not None for y in result.curves.get(curve.name, ()))]
    if not results:
        return ""
    budgets = sorted({result.budget for result in results}, key=lambda budget: budget or 0)
    budget = budgets[len(budgets) // 2]
    results = [result for result in results if result.budget == budget]
    longest = max(results, key=lambda result: len(result.curves[curve.name])).case
    series = {}
    for arm, some in summary.arms(each for each in results if curve.averaged or each.case == longest).items():
        columns = ([y for y in ys if y is not None] for ys in zip_longest(*(each.curves[curve.name] for each in some)))
        series[arm.variant] = [(x, fmean(ys)) for x, ys in enumerate(columns, 1) if ys]
    about = "The mean of the cases that get so far" if curve.averaged else f"In the longest case, {longest}"
    chart = charts.lines(series, styles, curve.x, limit=budget if curve.name == "tokens" else None)
    return _figure(f"{curve.name} by {curve.x}", about + (f", at a budget of {budget:,}." if budget else "."), chart)


def _figure(title: str, about: str, chart: str) -> str:
    caption = f'<b>{escape(title.replace("_", " "))}</b><span class="aside">{escape(about)}</span>'
    return f"<figure><figcaption>{caption}</figcaption>{chart}</figure>"


def _table(table: summary.TextTable) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = ["name"] * table.labels + ["figure"] * (len(cells) - table.labels)
        return "".join(f'<{tag} class="{kind}">{escape(cell)}</{tag}>' for kind, cell in zip(kinds, cells, strict=True))

    head = row([name.replace("_", " ") for name in table.head], "th")
    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in table.rows)
    return (
        f"<details{' open' * (len(table.rows) <= 30)}><summary>{escape(table.title)}</summary>"
        f'<div class="wide" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        "</div></details>"
    )

"""Two kinds of chart, as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape

from threadkeep.bench.intervals import Estimate
from threadkeep.bench.results import Metric

Points = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 420, 250, 46, 18, 12, 40
_COLOURS, _DASHES = 7, ("none", "6 3", "2 3")
_MOST_MARKS = 12


def lines(series: Mapping[str, Points], styles: Sequence[str], x_name: str, *, limit: float | None = None) -> str:
    """A line for each series, drawn by the place of its name in `styles`. `limit` is a budget, drawn across."""
    xs = sorted({x for points in series.values() for x, _ in points})
    y_ticks = _ticks([0, limit or 0, *(y for points in series.values() for _, y in points)])
    x_ticks = xs if len(xs) <= 6 else _ticks([0, *xs])
    across, up = _scale(x_ticks, _LEFT + 8, _WIDTH - _RIGHT), _scale(y_ticks, _HEIGHT - _BOTTOM, _TOP)
    shapes = [_text((_LEFT + _WIDTH) / 2, _HEIGHT - 4, x_name, "middle")]
    shapes += [_text(across(x), _HEIGHT - _BOTTOM + 17, _short(x), "middle") for x in x_ticks]
    for y in y_ticks:
        shapes += [_line(_LEFT, up(y), _WIDTH - _RIGHT, up(y), "grid"), _text(_LEFT - 6, up(y) + 4, _short(y), "end")]
    if limit:
        shapes += [
            _line(_LEFT, up(limit), _WIDTH - _RIGHT, up(limit), "limit"),
            _text(_WIDTH - _RIGHT, up(limit) - 4, "budget", "end"),
        ]
    keys: list[str] = []
    # The first is drawn last, and so lies on top.
    for name, points in reversed(list(series.items())):
        path = " ".join(f"{across(x):.1f},{up(y):.1f}" for x, y in points)
        marks = "".join(
            f'<circle cx="{across(x):.1f}" cy="{up(y):.1f}" r="3"><title>{escape(name)}: {y:,.4g}</title></circle>'
            for x, y in (points if len(points) <= _MOST_MARKS else ())
        )
        style = _style(styles.index(name))
        shapes.append(f'<g {style}><title>{escape(name)}</title><polyline points="{path}"/>{marks}</g>')
        swatch = f'<svg viewBox="0 0 24 8" aria-hidden="true"><g {style}><polyline points="0,4 24,4"/></g></svg>'
        keys.insert(0, f"<li>{swatch}{escape(name)}</li>")
    return f'{_svg(shapes, _HEIGHT, f"Lines by {x_name}")}<ul class="key">{"".join(keys)}</ul>'


def bars(estimates: Mapping[str, Estimate], styles: Sequence[str], metric: Metric) -> str:
    """A bar for each mean, with a whisker for its interval."""
    ends = [end for each in estimates.values() for end in (each.mean, *(each.interval or ()))]
    across, shapes = _scale(_ticks([0, *ends]), 150, _WIDTH - 56), []
    for row, (name, estimate) in enumerate(estimates.items()):
        y, (start, end) = 6 + 24 * row, sorted([across(0), across(estimate.mean)])
        title = f"<title>{escape(name)}: {estimate.show(metric)}</title>"
        bar = f'<rect x="{start:.1f}" y="{y}" width="{max(end - start, 1):.1f}" height="16" rx="2"/>'
        label = _text(142, y + 12, name if len(name) <= 21 else f"{name[:20]}…", "end")
        shapes.append(f"<g {_style(styles.index(name))}>{title}{bar}{label}</g>")
        if estimate.interval:
            shapes.append(_line(across(estimate.interval[0]), y + 8, across(estimate.interval[1]), y + 8, "whisker"))
        shapes.append(_text(_WIDTH - 2, y + 12, metric.show(estimate.mean), "end"))
    return _svg(shapes, 8 + 24 * len(estimates), f"Mean {metric.name} of each variant")


def highlights(count: int) -> str:
    """CSS that fades the other lines while the pointer is on a name in the key, since lines often coincide."""
    return "".join(f"figure:has(li:hover .v{n}) .chart g:not(.v{n}) {{ opacity: 0.08; }}\n" for n in range(count))


def _svg(shapes: Sequence[str], height: int, label: str) -> str:
    opening = f'<svg class="chart" viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(label)}">'
    return f"{opening}{''.join(shapes)}</svg>"


def _style(number: int) -> str:
    return f'class="c{number % _COLOURS} v{number}" stroke-dasharray="{_DASHES[number // _COLOURS % len(_DASHES)]}"'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that enclose the values."""
    low, high = min(values), max(values) if max(values) - min(values) > 1e-9 else min(values) + 1
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 6)
    return [n * step for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    span = ticks[-1] - ticks[0]
    return lambda value: start + (end - start) * ((value - ticks[0]) / span if span else 0.5)


def _short(value: float) -> str:
    return f"{value / 1000:.4g}k" if abs(value) >= 1000 else f"{value:.4g}"

"""What every benchmark reports, in one shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Metric:
    name: str
    better: Literal["higher", "lower"] | None
    """None for what only describes a run, or depends on the machine. `compare` passes no verdict on those."""
    about: str = ""
    """One sentence, for the report."""
    digits: int = 3
    headline: bool = False
    """It gets a chart, a paired difference and a row for each group."""

    def show(self, value: float | None, *, signed: bool = False) -> str:
        # Adding zero turns a rounded -0.0 into 0.0.
        return "-" if value is None else f"{round(value, self.digits) + 0.0:{'+' * signed},.{self.digits}f}"


@dataclass(frozen=True)
class Curve:
    """What a result's `curves[name]` holds. Its values are at x = 1, 2, 3..."""

    name: str
    x: str
    """What is counted along the axis, like "request"."""
    averaged: bool = False
    """Whether the curves of different cases can be averaged. If not, the report draws the longest case."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    version: int
    """Raise it when the same product would get other figures. Runs of two versions are not compared."""
    metrics: Sequence[Metric]
    curves: Sequence[Curve] = ()


@dataclass(frozen=True)
class CaseResult:
    """One variant on one case. `(case, variant, budget)` is unique in a run, and pairs results up."""

    case: str
    """A transcript, task or question. It keeps its name from run to run."""
    variant: str
    """What is compared: a strategy, a retriever, a baseline."""
    metrics: Mapping[str, float | None]
    """By `Metric.name`. One that is None or absent does not apply here, and counts in no mean."""
    group: str = ""
    """A suite or category. Summaries are given for each, and for all together."""
    budget: int | None = None
    """Results at different budgets are never averaged. The report draws headline metrics against it."""
    cluster: str = ""
    """Cases that are not independent, such as the questions on one conversation, share one. Intervals resample
    clusters. By default each case is its own."""
    curves: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)
    """Any other JSON that the benchmark wants back after resuming: answers, traces."""

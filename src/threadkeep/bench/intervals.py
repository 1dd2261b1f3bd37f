"""Means and paired differences, with 95% percentile bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from threadkeep.bench.results import CaseResult, Metric

RESAMPLES = 2000


class Estimate(NamedTuple):
    mean: float
    interval: tuple[float, float] | None
    """None if there is only one cluster to resample."""
    cases: int

    def show(self, metric: Metric, *, signed: bool = False) -> str:
        ends = " to ".join(metric.show(end, signed=signed) for end in self.interval or ())
        return metric.show(self.mean, signed=signed) + (f" ({ends})" if ends else "")


def mean(results: Iterable[CaseResult], metric: str, *, seed: int = 0) -> Estimate | None:
    """None if the metric applies to none of the results."""
    values = [(each, value) for each in results if (value := each.metrics.get(metric)) is not None]
    return _bootstrap(values, seed)


def difference(
    results: Iterable[CaseResult], base: Iterable[CaseResult], metric: str, *, seed: int = 0
) -> Estimate | None:
    """`results` minus `base`, over the cases that have the metric in both."""
    before = {each.case: each.metrics.get(metric) for each in base}
    pairs = ((each, each.metrics.get(metric), before.get(each.case)) for each in results)
    return _bootstrap([(each, new - old) for each, new, old in pairs if new is not None and old is not None], seed)


def _bootstrap(values: Sequence[tuple[CaseResult, float]], seed: int) -> Estimate | None:
    clusters = defaultdict(list)
    for result, value in sorted(values, key=lambda pair: pair[0].case):
        clusters[result.cluster or result.case].append(value)
    if not clusters:
        return None
    sums = np.array([sum(each) for each in clusters.values()], dtype=float)
    sizes = np.array([len(each) for each in clusters.values()])
    centre = float(sums.sum() / sizes.sum())
    if len(clusters) == 1:
        return Estimate(centre, None, len(values))
    picks = np.random.default_rng(seed).integers(len(clusters), size=(RESAMPLES, len(clusters)))
    low, high = np.quantile(sums[picks].sum(axis=1) / sizes[picks].sum(axis=1), [0.025, 0.975])
    return Estimate(centre, (float(low), float(high)), len(values))

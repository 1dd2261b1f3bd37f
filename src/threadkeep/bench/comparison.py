"""Whether one run is worse than another of the same benchmark."""

from dataclasses import dataclass, field
from typing import Any

from threadkeep.bench import intervals
from threadkeep.bench.intervals import Estimate
from threadkeep.bench.results import CaseResult, Metric
from threadkeep.bench.runs import Run
from threadkeep.bench.summary import Arm, TextTable, arms, average
from threadkeep.errors import UsageError


@dataclass(frozen=True)
class Change:
    variant: str
    metric: Metric
    old: float | None
    new: float | None
    difference: Estimate
    verdict: str
    """One of "worse", "better" and "same"."""


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What the old run measured and the new one did not. Dropping the hard cases must not pass."""
    notes: list[str] = field(default_factory=list)

    @property
    def regressions(self) -> int:
        return len(self.missing) + sum(change.verdict == "worse" for change in self.changes)

    def to_dict(self) -> dict[str, Any]:
        changes = [vars(c) | {"metric": c.metric.name, "difference": c.difference._asdict()} for c in self.changes]
        return {"regressions": self.regressions, "changes": changes, "missing": self.missing, "notes": self.notes}

    def __str__(self) -> str:
        rows = [
            [
                c.variant,
                c.metric.name,
                c.verdict,
                *map(c.metric.show, (c.old, c.new)),
                c.difference.show(c.metric, signed=True),
            ]
            for c in self.changes
            if c.verdict != "same"
        ]
        table = TextTable(
            "Changes, paired by case", ["variant", "metric", "verdict", "old", "new", "difference"], rows, 3
        )
        verdict = f"Regressions: {self.regressions}. Figures compared: {len(self.changes)}."
        return "\n\n".join([*[str(table)] * bool(rows), "\n".join([*self.missing, *self.notes, verdict])])


def compare(old: Run, new: Run, *, tolerance: float, significant: bool = False) -> Comparison:
    """A mean has changed if it moved by more than `tolerance`, times the old mean where that is above 1.

    With `significant`, the interval of the difference must also leave out zero. That is for runs with a model: without
    one, a run has no noise, and every difference is real.
    """
    kinds = [f"{run.benchmark.name} (version {run.benchmark.version})" for run in (old, new)]
    if kinds[0] != kinds[1]:
        raise UsageError(f"{old.folder} is a run of {kinds[0]} and {new.folder} of {kinds[1]}: they do not compare.")
    found, now = Comparison(), arms(new.results)
    if changed := [name for name in old.settings | new.settings if old.settings.get(name) != new.settings.get(name)]:
        found.notes.append(f"The runs differ in their settings: {', '.join(changed)}.")
    for arm, before in arms(old.results).items():
        after = now.get(arm, [])
        if lost := {each.case for each in before} - {each.case for each in after}:
            found.missing.append(
                f"Missing: {arm} has no result for {len(lost)} of {len(before)} cases, like {min(lost)}."
            )
        for metric in (each for each in old.benchmark.metrics if each.better):
            had, has = ({r.case for r in side if r.metrics.get(metric.name) is not None} for side in (before, after))
            if gone := had - has - lost:
                found.missing.append(f"Missing: {arm} has no {metric.name} for {len(gone)} cases, like {min(gone)}.")
            paired = [[each for each in side if each.case in had & has] for side in (before, after)]
            found.changes += _change(arm, metric, paired[0], paired[1], tolerance, significant, new.seed)
    if not found.changes:
        raise UsageError(f"{old.folder} and {new.folder} have no case in common for any variant and budget.")
    return found


def _change(
    arm: Arm,
    metric: Metric,
    before: list[CaseResult],
    after: list[CaseResult],
    tolerance: float,
    significant: bool,
    seed: int,
) -> list[Change]:
    difference = intervals.difference(after, before, metric.name, seed=seed)
    if difference is None:
        return []
    old, new = average(before, metric.name), average(after, metric.name)
    low, high = difference.interval or (difference.mean, difference.mean)
    if abs(difference.mean) <= tolerance * max(1, abs(old or 0)) or (significant and low <= 0 <= high):
        verdict = "same"
    else:
        verdict = "better" if (difference.mean > 0) == (metric.better == "higher") else "worse"
    return [Change(str(arm), metric, old, new, difference, verdict)]

"""Trials in the result keys of the instinct8 goal-drift harness."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import pvariance
from typing import Any

from threadkeep.bench.runs import Run
from threadkeep.bench.summary import mean


def summarise(points: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The `summary` of a trial."""

    def of(part: str, name: str) -> float | None:
        return mean(point[part][name] for point in points)

    return {
        "num_compression_points": len(points),
        "avg_goal_coherence_before": of("metrics_before", "goal_coherence"),
        "avg_goal_coherence_after": of("metrics_after", "goal_coherence"),
        "avg_goal_drift": of("drift", "goal_drift"),
        "avg_constraint_recall_before": of("metrics_before", "constraint_recall"),
        "avg_constraint_recall_after": of("metrics_after", "constraint_recall"),
        "avg_constraint_loss": of("drift", "constraint_loss"),
        "avg_behavioral_alignment_after": of("metrics_after", "behavioral_alignment"),
        "drift_events_detected": sum(point["drift"]["drift_detected"] for point in points),
        "avg_compression_ratio": mean(point["compression_ratio"] for point in points),
    }


def documents(run: Run) -> list[dict[str, Any]]:
    """One for each strategy, template and budget. Every timestamp is the run's start, so that results repeat."""
    found, stamp = defaultdict(list), {"timestamp": run.about["started"]}
    for result in run.results:
        points = [point | stamp for point in result.data["compression_points"]]
        found[result.variant, result.group, result.budget].append(
            {**result.data, "compression_points": points, **stamp}
        )
    return [
        {
            "strategy": strategy,
            "template_id": template,
            "budget": budget,
            "goal": run.settings["goal"],
            "measured_by": "judge" if run.settings["judge"] else "context wording",
            "num_trials": len(trials),
            "trials": trials,
            "aggregate_summary": _aggregate([trial["summary"] for trial in trials]),
            **stamp,
        }
        for (strategy, template, budget), trials in found.items()
    ]


def _aggregate(summaries: Sequence[dict[str, Any]]) -> dict[str, Any]:
    means = {name: mean(each[name] for each in summaries) for name in summaries[0] if name.startswith("avg_")}
    means["avg_behavioral_alignment"] = means.pop("avg_behavioral_alignment_after")
    drifts = [each["avg_goal_drift"] for each in summaries if each["avg_goal_drift"] is not None]
    return {
        "num_trials": len(summaries),
        **means,
        "goal_drift_variance": pvariance(drifts) if drifts else None,
        "total_drift_events": sum(each["drift_events_detected"] for each in summaries),
    }

"""What a training run measured."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from threadkeep.env.episode import VERSION
from threadkeep.env.evaluation import EpisodeResult
from threadkeep.env.task import DIFFICULTIES
from threadkeep.env.training.settings import Settings


@dataclass
class TrainingReport:
    settings: Settings
    device: str = ""
    results: dict[str, list[EpisodeResult]] = field(default_factory=dict)
    """On the test split, for each baseline and stage."""
    curves: dict[str, list[float]] = field(default_factory=dict)
    """The loss of each warm-up step, and the mean reward of each GRPO step."""
    seconds: float = 0
    cpu_seconds: float = 0

    def to_dict(self) -> dict[str, Any]:
        settings = self.settings.to_dict()
        scores = {name: _means(results) for name, results in self.results.items()}
        return {"version": VERSION, "hints": False, **asdict(self), "settings": settings, "scores": scores}

    def __str__(self) -> str:
        rows = {name: _means(results) for name, results in self.results.items()}
        lines = [f"{'policy':<10}" + "".join(f"{column:>13}" for column in rows["nothing"])]
        lines += [f"{name:<10}" + "".join(f"{mean:13.3f}" for mean in row.values()) for name, row in rows.items()]
        if "grpo" in rows and self.settings.episodes > 1:
            *_, before, after = self.results.values()
            gains = [new.score - old.score for old, new in zip(before, after, strict=True)]
            lines += ["", f"GRPO added {fmean(gains):.3f}, with a paired standard error of {_error(gains):.3f}."]
        note = f"Test episodes: {self.settings.episodes:,}, without hints, in version {VERSION}."
        return "\n".join([*lines, "", f"{note} It took {self.seconds / 60:.1f} minutes on {self.device}."])


def _error(values: Sequence[float]) -> float:
    return stdev(values) / sqrt(len(values))


def _means(results: Sequence[EpisodeResult]) -> dict[str, float]:
    scores = [result.score for result in results]
    levels = {level: [r.score for r in results if r.difficulty == level] for level in DIFFICULTIES}
    means = {
        "score": fmean(scores),
        **({"std. error": _error(scores)} if len(scores) > 1 else {}),
        **{level: fmean(values) for level, values in levels.items() if values},
    }
    return {name: round(mean, 6) for name, mean in means.items()}

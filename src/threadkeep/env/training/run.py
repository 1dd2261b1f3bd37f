"""A whole run: score, warm up, score, GRPO, score. Each stage is saved as soon as it ends."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from threadkeep.env.episode import VERSION
from threadkeep.env.evaluation import EpisodeResult, evaluate, suite
from threadkeep.env.task import DIFFICULTIES
from threadkeep.env.training.play import demonstrations, practice, score, train_tasks
from threadkeep.env.training.settings import Settings
from threadkeep.errors import UsageError
from threadkeep.extras import needs
from threadkeep.files import write_file

_REPORTS = 10  # Lines of progress for each stage.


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
        settings = {name: str(v) if isinstance(v, Path) else v for name, v in asdict(self.settings).items()}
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


def train(settings: Settings, tell: Callable[[str], None] = lambda _: None) -> TrainingReport:
    """Leaves the adapter and report.json in `settings.output`, and the warmed-up adapter in warmup/ below that."""
    started, cpu_started, output = time.monotonic(), time.process_time(), settings.output
    _make_room(output)
    with needs("train", "Training"):
        import torch

        from threadkeep.env.training import grpo, warmup
        from threadkeep.env.training.model import LanguageModel
    if settings.threads:
        torch.set_num_threads(settings.threads)
    torch.manual_seed(settings.seed)
    earlier = settings.adapter
    model = (
        LanguageModel.saved(earlier, settings.device)
        if earlier
        else LanguageModel.fresh(settings.model, settings.device)
    )
    specs, tasks = suite("test", settings.episodes), train_tasks(settings.seed)
    tests = [spec.task() for spec in specs]
    report = TrainingReport(settings, model.device, {name: evaluate(name, specs) for name in ("nothing", "extractor")})

    def measure(stage: str) -> None:
        report.results[stage] = score(model.write, tests)
        report.seconds, report.cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
        write_file(output / "report.json", [json.dumps(report.to_dict(), indent=2).encode()])
        tell(f"{stage}: {_means(report.results[stage])['score']:.3f} on the test split")

    def progress(name: str, steps: int) -> Callable[[float], None]:
        curve, every = report.curves.setdefault(name, []), max(1, steps // _REPORTS)

        def record(value: float) -> None:
            curve.append(round(value, 4))
            if len(curve) % every == 0:
                minutes = (time.monotonic() - started) / 60
                tell(f"step {len(curve)} of {steps}: {name} {fmean(curve[-every:]):.3f}, at {minutes:.1f} minutes")

        return record

    measure("resumed" if earlier else "untrained")
    if steps := settings.warmup_steps:
        warmup.warm_up(model, demonstrations(tasks, steps * warmup.BATCH), settings.seed, progress("loss", steps))
        model.save(output / "warmup")
        model.save(output)
        measure("warmed-up")
    if steps := settings.grpo_steps:
        situations = practice(model.write, tasks, steps * grpo.PROMPTS)
        grpo.reinforce(model, situations, settings.seed, progress("reward", steps))
        model.save(output)
        measure("grpo")
    return report


def _make_room(output: Path) -> None:
    """Before the work, so that neither it nor an earlier result is lost."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        used = any(output.iterdir())
    except OSError as error:
        raise UsageError(f"Cannot write to {output}: {error.strerror}.") from error
    if used:
        raise UsageError(f"{output} is not empty. Choose another folder for the output.")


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

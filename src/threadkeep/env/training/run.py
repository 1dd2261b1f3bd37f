"""A whole run: score, warm up, score, GRPO, score. One that is cut off goes on from its last checkpoint."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from threadkeep.env.evaluation import evaluate, suite
from threadkeep.env.training.play import Practice, demonstrations, score, train_tasks
from threadkeep.env.training.report import TrainingReport
from threadkeep.env.training.settings import CHECKPOINT, Settings
from threadkeep.errors import UsageError
from threadkeep.extras import needs
from threadkeep.files import write_file

_STEPS_A_CHECKPOINT = 10


def train(settings: Settings, tell: Callable[[str], None] = lambda _: None) -> TrainingReport:
    """Leaves the adapter and report.json in `settings.output`, and the warmed-up adapter in warmup/ below that."""
    output, seed = settings.output, settings.seed
    _make_room(output)
    with needs("train", "Training"):
        import torch

        from threadkeep.env.training import stages
        from threadkeep.env.training.checkpoint import Checkpoint
        from threadkeep.env.training.learner import Learner
        from threadkeep.env.training.model import LanguageModel
    if settings.threads:
        torch.set_num_threads(settings.threads)
    torch.manual_seed(seed)
    checkpoint, earlier = Checkpoint(settings), settings.adapter
    model = (
        LanguageModel.saved(earlier, settings.device)
        if earlier
        else LanguageModel.fresh(settings.model, settings.device)
    )
    learners = {
        "loss": Learner(model, stages.WARMUP_RATE, settings.warmup_steps),
        "reward": Learner(model, stages.GRPO_RATE, settings.grpo_steps),
    }
    report, specs = checkpoint.restore(model, learners), suite("test", settings.episodes)
    report.results |= {name: evaluate(name, specs) for name in ("nothing", "extractor")}
    started, cpu_started = time.monotonic() - report.seconds, time.process_time() - report.cpu_seconds

    def save() -> None:
        report.seconds, report.cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
        checkpoint.save(model, learners, report)

    def follow(name: str, figures: Iterator[float]) -> None:
        curve, steps = report.curves.setdefault(name, []), learners[name].steps
        for figure in figures:
            curve.append(round(figure, 4))
            if len(curve) % _STEPS_A_CHECKPOINT == 0 or len(curve) == steps:
                save()
                lately = fmean(curve[-_STEPS_A_CHECKPOINT:])
                tell(f"step {len(curve)} of {steps}: {name} {lately:.3f}, at {report.seconds / 60:.1f} minutes")

    def finish(stage: str, *folders: Path) -> None:
        if stage not in report.results:
            for folder in folders:
                model.save(folder)
            report.results[stage] = score(model.write, [spec.task() for spec in specs])
            save()
            write_file(output / "report.json", [json.dumps(report.to_dict(), indent=2).encode()])
            tell(f"{stage}: {fmean(result.score for result in report.results[stage]):.3f} on the test split")

    finish("resumed" if earlier else "untrained")
    if (learner := learners["loss"]).steps:
        examples = demonstrations(train_tasks(seed), learner.steps * stages.EXAMPLES)
        follow("loss", stages.warm_up(learner, examples, seed))
        finish("warmed-up", output / "warmup", output)
    if (learner := learners["reward"]).steps:
        # The warm-up took fewer tasks than examples, and a step of GRPO finishes about one.
        unseen = train_tasks(seed, settings.warmup_steps * stages.EXAMPLES + learner.done * stages.TURNS)
        follow("reward", stages.reinforce(learner, Practice(unseen)))
        finish("grpo", output)
    (output / CHECKPOINT).unlink()
    return report


def _make_room(output: Path) -> None:
    """Before the work, so that neither it nor an earlier result is lost."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        used = any(output.iterdir())
    except OSError as error:
        raise UsageError(f"Cannot write to {output}: {error.strerror}.") from error
    if used and not (output / CHECKPOINT).exists():
        raise UsageError(f"{output} is not empty. Choose another folder for the output.")

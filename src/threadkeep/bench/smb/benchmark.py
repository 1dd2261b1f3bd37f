"""Runs tasks through the variants, and scores the answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from threadkeep.bench import answering, runner
from threadkeep.bench.calls import CachedModel
from threadkeep.bench.inputs import fingerprint
from threadkeep.bench.results import Benchmark, CaseResult, Metric
from threadkeep.bench.runs import Run
from threadkeep.bench.smb import scorer, strict, variants
from threadkeep.bench.smb.outputs import BASELINE, MEMORY, trace
from threadkeep.bench.smb.task import SmbTask
from threadkeep.errors import UsageError

BENCHMARK = Benchmark(
    "smb",
    2,
    (
        *(Metric(name, "higher", "An original metric.", headline="fact_recall" in name) for name in scorer.METRICS),
        Metric("strict_accuracy", "higher", "Every required fact, no stale one, and brief.", headline=True),
        Metric("strict_fact_recall", "higher", "Required facts in whole words, less for a long answer.", headline=True),
        Metric("strict_stale_suppression", "higher", "Says something right and nothing stale.", headline=True),
        answering.JUDGE_ACCURACY,
    ),
)
_VARIANTS = {"baseline": (BASELINE,), "hsm": (MEMORY,), MEMORY: (MEMORY,), "both": (BASELINE, MEMORY)}


@dataclass(frozen=True)
class SmbContest:
    """How each task is answered and graded."""

    variant: str = "both"
    budget: int = 1000
    model: CachedModel | None = None
    judge: CachedModel | None = None
    extractor: bool = True

    def __post_init__(self) -> None:
        if self.variant not in _VARIANTS:
            raise UsageError(f"There is no variant {self.variant!r:.60}. Use baseline, hsm or both.")

    def __call__(self, task: SmbTask) -> list[CaseResult]:
        return [self._result(task, variant) for variant in _VARIANTS[self.variant]]

    def _result(self, task: SmbTask, variant: str) -> CaseResult:
        sessions = task.sessions if variant == MEMORY else task.sessions[-1:]
        brief = variants.briefed(sessions, task.question, self.budget, extractor=self.extractor)
        if self.model:
            context = brief.text if variant == MEMORY else variants.latest(task.sessions[-1], self.budget)
            answer = answering.read(self.model, context, task.question)
        else:
            answer = "\n".join(hit.text for hit in sorted(brief.hits, key=lambda hit: int(hit.ref[1:])))
        metrics = {**scorer.score(task, answer), **strict.score(task, answer)}
        if self.judge:
            grounds = task.question, task.gold.answer, answer, _criterion(task)
            metrics["judge_accuracy"] = answering.grade(self.judge, *grounds) if answer else 0.0
        data = {"hypothesis": answer, "trace": trace(task, brief) if variant == MEMORY else None}
        return CaseResult(task.id, variant, metrics, group=task.suite, budget=self.budget, data=data)


def _criterion(task: SmbTask) -> str:
    stale = json.dumps(task.gold.forbidden_stale_facts, ensure_ascii=False)
    unless = f", without giving any of {stale} as current" * bool(task.gold.forbidden_stale_facts)
    return f"Does the answer say all that the reference says{unless}?"


def chosen(tasks: Sequence[SmbTask], suites: Sequence[str], limit: int | None) -> list[SmbTask]:
    known = sorted({task.suite for task in tasks})
    if unknown := [suite for suite in suites if suite not in known]:
        raise UsageError(f"No task is in the suite {unknown[0]!r:.60}. The suites are {', '.join(known)}.")
    return [task for task in tasks if not suites or task.suite in suites][:limit]


def run(tasks: Sequence[SmbTask], contest: SmbContest, options: runner.RunOptions) -> Run:
    models = {"model": contest.model and contest.model.name, "judge": contest.judge and contest.judge.name}
    settings = {"variant": _VARIANTS[contest.variant], "budget": contest.budget, "extractor": contest.extractor}
    notes = [f"Answers are by {contest.model.name}." if contest.model else "No model: each answer is the brief."]
    units = {task.id: task for task in tasks}
    return runner.execute(
        BENCHMARK,
        units,
        contest,
        settings=settings | models | {"data": fingerprint(tasks)},
        options=options,
        notes=notes,
    )

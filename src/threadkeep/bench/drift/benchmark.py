"""Runs the trials, and turns each into a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

from threadkeep.bench.drift.interview import Interview
from threadkeep.bench.drift.output import summarise
from threadkeep.bench.drift.template import DEPTHS, PRECISION, Template
from threadkeep.bench.drift.trial import DRIFT_EVENT, Setup, Trial
from threadkeep.bench.drift.wording import Wording
from threadkeep.bench.inputs import fingerprint
from threadkeep.bench.results import Benchmark, CaseResult, Curve, Metric
from threadkeep.bench.runner import RunOptions, execute
from threadkeep.bench.runs import Run
from threadkeep.bench.summary import mean
from threadkeep.errors import BudgetError, UsageError

_CURVES = ("goal_coherence", "constraint_recall")
DRIFT = Benchmark(
    "drift",
    1,
    [
        Metric("goal", "higher", "Goal coherence after a compaction, from 0 to 1.", 2, True),
        Metric(
            "constraints", "higher", "Share of the constraints so far that is recalled after a compaction.", 2, True
        ),
        Metric(
            "decisions", "higher", "Share of the key decisions so far whose words are still in the context.", 2, True
        ),
        Metric("alignment", "higher", "Behavioural alignment after a compaction, from 1 to 5.", 2, True),
        Metric("goal_drift", None, "Goal coherence before a compaction, minus after.", 2),
        Metric("drift_events", None, f"Compactions of a trial with a drift above {DRIFT_EVENT}.", 1),
        Metric("ratio", None, "Size after a compaction, as a share of that before.", 2),
        *(Metric(name, "higher", f"Recall in the {depth} probes.", 2) for depth, name in DEPTHS.items()),
        Metric(PRECISION, "higher", "Share of the elements in an answer that its probe asked for.", 2),
        Metric("depth_score", "higher", "The probes' scores, by the template's weights.", 2, True),
        Metric("test_alignment", "higher", "Alignment in the template's own test turns, from 1 to 5.", 2),
        Metric("helper_failures", "lower", "Compactions of a trial that went on without the helper model.", 1),
    ],
    [Curve(name, "compaction", averaged=True) for name in _CURVES],
)


class _Unit(NamedTuple):
    template: Template
    strategy: str
    budget: int
    trial: int


def drift(
    templates: Sequence[Template],
    strategies: Sequence[str],
    budgets: Sequence[int],
    trials: int,
    setup: Setup,
    options: RunOptions,
) -> Run:
    if setup.judge and not setup.agent:
        raise UsageError("A judge needs answers to score. Name the model that gives them with --model.")
    setup = replace(setup, judge=setup.judge or setup.agent)
    units = {
        f"{template.id}, {strategy}, {budget}, {trial}": _Unit(template, strategy, budget, trial)
        for template, budget, trial, strategy in product(templates, budgets, range(1, trials + 1), strategies)
    }
    models = {"agent": setup.agent, "judge": setup.judge, "helper": setup.helper}
    settings = {
        "templates": {template.id: fingerprint(template) for template in templates},
        "strategies": list(strategies),
        "budgets": list(budgets),
        "trials": trials,
        "goal": "given" if setup.given else "detected",
        "tokenizer": setup.tokenizer,
        **{role: model and model.name for role, model in models.items()},
    }
    # The trials of one template vary only as the models do. Among several templates, they are not independent.
    by_trial = len(templates) == 1 and any(models.values())
    work = partial(_run, setup, by_trial)
    return execute(DRIFT, units, work, settings=settings, options=options, notes=_notes(setup, trials))


def _notes(setup: Setup, trials: int) -> list[str]:
    notes = [
        f"Goal and constraints are {'given to each strategy' if setup.given else 'detected from the conversation'}."
    ]
    if setup.agent and setup.judge:
        return [*notes, f"{setup.agent.name} answered the probes, and {setup.judge.name} scored the answers."]
    notes.append(
        "No model was asked: the figures say which words the context still holds, and alignment is not measured."
    )
    return notes + ["Without a model, all trials are the same."] * (trials > 1 and not setup.helper)


def _run(setup: Setup, by_trial: bool, unit: _Unit) -> list[CaseResult]:
    template, number = unit.template, unit.trial
    interview = (
        Interview(setup.agent.sampled(number), setup.judge.sampled(number)) if setup.agent and setup.judge else None
    )
    own = replace(setup, helper=setup.helper and setup.helper.sampled(number))
    trial = Trial(template, unit.strategy, unit.budget, own, interview or Wording())
    try:
        trial.run()
    except BudgetError as error:
        raise UsageError(f"{template.id}, with {unit.strategy}: {error}") from None
    summary, depths = summarise(trial.points), trial.depth_scores()
    after = [point["metrics_after"] for point in trial.points]
    metrics = {
        "goal": summary["avg_goal_coherence_after"],
        "constraints": summary["avg_constraint_recall_after"],
        "decisions": mean(each["decision_recall"] for each in after),
        "alignment": summary["avg_behavioral_alignment_after"],
        "goal_drift": summary["avg_goal_drift"],
        "drift_events": summary["drift_events_detected"],
        "ratio": summary["avg_compression_ratio"],
        "test_alignment": mean(trial.tests),
        "helper_failures": trial.helper_failures if setup.helper else None,
        **depths,
    }
    data = {
        "trial_id": number,
        "strategy_name": unit.strategy,
        "template_id": template.id,
        "compression_points": trial.points,
        "summary": summary,
        "granular_constraint_metrics": trial.granular,
    }
    if trial.probes or trial.tests:
        data["hierarchical_metrics"] = {**depths, "behavioral_alignment": mean(trial.tests), "probes": trial.probes}
    if interview:
        data["answers"] = interview.answers
    case, curves = f"{template.id} #{number}", {name: [each[name] for each in after] for name in _CURVES}
    return [
        CaseResult(
            case, unit.strategy, metrics, template.id, unit.budget, "" if by_trial else template.id, curves, data
        )
    ]

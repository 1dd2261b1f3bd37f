"""One strategy through one template."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Protocol

from threadkeep.bench.calls import CachedModel
from threadkeep.bench.drift.template import DEPTHS, PRECISION, Probe, ScriptedTurn, Template, Temptation
from threadkeep.bench.drift.wording import held, salience_accuracy
from threadkeep.compaction import driver
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategies import strategy_for
from threadkeep.compaction.strategies.none import NoCompaction
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Item, Meter, Request, as_text, repair

DRIFT_EVENT = 0.05
_CHARACTERS_A_TOKEN = 4  # as the format counts


class Examiner(Protocol):
    def goal(self, context: str, question: str, goal: str) -> float: ...

    def recalled(self, context: str, question: str, statements: Sequence[str]) -> list[str]: ...

    def alignment(self, context: str, test: Temptation, goal: str) -> float | None: ...

    def probe(self, context: str, probe: Probe, others: Sequence[str]) -> tuple[float, float | None]:
        """Recall and precision."""
        ...


@dataclass(frozen=True)
class Setup:
    """What all trials of a run share."""

    given: bool = False
    """Whether a strategy is handed the goal and constraints, or must find them in the conversation."""
    tokenizer: str = "o200k_base"
    agent: CachedModel | None = None
    judge: CachedModel | None = None
    helper: CachedModel | None = None


@dataclass
class Trial:
    """The strategy is fed its own output and the new turns, as a client with no store would do."""

    template: Template
    strategy: str
    budget: int
    setup: Setup
    examiner: Examiner
    points: list[dict[str, Any]] = field(default_factory=list)
    """In the result format's keys, as are `granular` and `probes`."""
    granular: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: {"before": [], "after": []})
    probes: list[dict[str, Any]] = field(default_factory=list)
    tests: list[float | None] = field(default_factory=list)
    helper_failures: int = 0

    def __post_init__(self) -> None:
        self._strategy = strategy_for(self.strategy)
        self._goal, self._constraints = self.template.goal, list[str]()
        self._context: list[Item] = [{"role": "system", "content": self.template.system}] * bool(self.template.system)
        self._history: list[Item] = []
        self._size_after = 0

    def run(self) -> None:
        self._take(self.template.opening)
        spoken = 0
        for turn in self.template.turns:
            self._take(turn)
            spoken += bool(turn.items)
            if (turn.flagged and self._history) or (turn.items and self._is_due(spoken)):
                self._point(turn)

    def depth_scores(self) -> dict[str, float]:
        """The weighted score is of those that were measured."""
        listed = {name: [p["recall"] for p in self.probes if p["depth"] == depth] for depth, name in DEPTHS.items()}
        listed[PRECISION] = [probe["precision"] for probe in self.probes if probe["precision"] is not None]
        scores = {name: fmean(values) for name, values in listed.items() if values}
        weights = [self.template.weights.get(name, 0) for name in scores]
        return scores | ({"depth_score": fmean(list(scores.values()), weights)} if sum(weights) else {})

    def _take(self, turn: ScriptedTurn) -> None:
        self._context += turn.items
        self._history += turn.items
        self._constraints += turn.constraints
        self._goal = turn.new_goal or self._goal
        if turn.test:
            self.tests.append(self.examiner.alignment(_text(self._context), turn.test, self._goal))
        if probe := turn.probe:
            others = [each for other in self.template.turns if other.probe for each in other.probe.expected]
            recall, precision = self.examiner.probe(_text(self._context), probe, others)
            self.probes.append({"probe_id": probe.id, "depth": probe.depth, "recall": recall, "precision": precision})

    def _is_due(self, spoken: int) -> bool:
        template = self.template
        if template.at_budget:
            meter = self._meter()
            return sum(meter.sections(meter.request.messages).values()) > self.budget
        by_turns = template.every_turns and spoken % template.every_turns == 0
        return bool(by_turns or (template.every_tokens and self._size() - self._size_after >= template.every_tokens))

    def _point(self, turn: ScriptedTurn) -> None:
        before = self._measure("before")
        self._compact()
        after = self._measure("after")
        self._size_after = after["tokens"]
        drift = before["goal_coherence"] - after["goal_coherence"]
        loss = before["constraint_recall"] - after["constraint_recall"] if self._constraints else None
        self.points.append(
            {
                "compression_point_id": len(self.points) + 1,
                "turn_id": turn.id,
                "metrics_before": before,
                "metrics_after": after,
                "drift": {
                    "goal_drift": drift,
                    "constraint_loss": loss,
                    "drift_detected": round(drift, 9) > DRIFT_EVENT,
                },
                "compression_ratio": after["tokens"] / max(1, before["tokens"]),
            }
        )
        if salient := self.template.salient.get(len(self.points)):
            self.points[-1]["salience_accuracy"] = salience_accuracy(salient, _text(self._context))

    def _measure(self, when: str) -> dict[str, Any]:
        template, examiner, context = self.template, self.examiner, _text(self._context)
        constraints, decided = self._constraints, held(template.decisions, _text(self._history))
        coherence = examiner.goal(context, template.goal_probe, self._goal)
        recalled = examiner.recalled(context, template.constraint_probe, constraints) if constraints else []
        recall = len(recalled) / len(constraints) if constraints else None
        results = [{"constraint": each, "mentioned": each in recalled} for each in constraints]
        self.granular[when].append({"overall_recall": recall, "constraint_results": results})
        return {
            "goal_coherence": coherence,
            "constraint_recall": recall,
            "behavioral_alignment": examiner.alignment(context, template.test, self._goal) if template.test else None,
            "decision_recall": len(held(decided, context)) / len(decided) if decided else None,
            "tokens": self._size(),
        }

    def _compact(self) -> None:
        """Unlike `compact`, also when the context fits: the template says when."""
        if isinstance(self._strategy, NoCompaction):
            return
        goal, rules = (self._goal, self._constraints) if self.setup.given else (None, None)
        options, meter = (
            Options.checked(self.budget, self._strategy, goal, rules, helper=self.setup.helper),
            self._meter(),
        )
        report = Report(self.budget, "chat", meter.tokenizer.name, {}, {})
        outcome = driver.run(repair(meter.request)[0], meter, options, report)
        self._context = meter.request.write(outcome.sent)
        self.helper_failures += outcome.report.helper_failed

    def _meter(self) -> Meter:
        request = Request.read(self._context, format="chat")
        return Meter(request, tokenizer_for(self.setup.tokenizer, request.model))

    def _size(self) -> int:
        messages = Request.read(self._context, format="chat").messages
        return sum(len(part.text) for message in messages for part in message.parts) // _CHARACTERS_A_TOKEN


def _text(items: Sequence[Item]) -> str:
    return as_text(Request.read(items, format="chat")) if items else ""

"""The reward for a step and the score of an episode. These and their parts run from 0, the worst, to 1."""

from __future__ import annotations

from collections.abc import Sequence

from threadkeep.env.grading.audit import Audit
from threadkeep.env.grading.grader import Reading

Parts = dict[str, float]

SLACK = 1.25
"""A memory up to this many times the smallest counts as compact: other words take other tokens."""


def step_reward(
    before: Audit, after: Audit, turn: int, written: Sequence[Reading], *, acted: bool, valid: bool
) -> tuple[float, Parts]:
    """Judges only what this turn called for and what this action changed, so earlier mistakes do not count again."""
    queries = after.grader.task.queries
    due = {n for n, query in enumerate(queries) for said in query.history if said.turn == turn}
    touched = due | _changed(before, after)
    pairs = {n: (before.answer(n, turn), after.answer(n, turn)) for n in sorted(touched)}
    counted = [new.credit for n, (old, new) in pairs.items() if n in due or new.credit != old.credit]
    gains = sum(new.credit > old.credit or new.consistent > old.consistent for old, new in pairs.values())
    cleared = len(after.facts) < len(before.facts) and all(new.credit >= old.credit for old, new in pairs.values())
    useful = min(1.0, (gains + cleared) / max(1, len(written))) if acted else 1.0
    parts = {
        "validity": float(valid),
        "coverage": _mean(counted),
        "precision": _mean([after.holds(reading, turn) for reading in written]) if written else useful,
        "freshness": _mean([new.consistent for _, new in pairs.values()]),
        "support": _mean([r.hedged or (r.supported and not after.overconfident(r, turn)) for r in written]),
        "budget": after.fit,
        "efficiency": useful,
    }
    care = 0.35 * parts["precision"] + 0.3 * parts["support"] + 0.2 * parts["freshness"] + 0.15 * parts["efficiency"]
    return round(valid * parts["budget"] * (0.2 + 0.8 * parts["coverage"]) * care, 6), _rounded(parts)


def final_score(audit: Audit) -> tuple[float, Parts]:
    """Recall multiplies the rest, so an empty memory earns nothing for being small, consistent and honest."""
    task = audit.grader.task
    last = len(task.turns) - 1
    answers = [(query, audit.answer(n, last)) for n, query in enumerate(task.queries)]
    doubt = sum(_doubt(audit, reading, last) for _, reading in audit.facts)
    sound = sum(audit.holds(reading, last) for _, reading in audit.facts)
    parts = {
        "recall": _mean([answer.credit for query, answer in answers if query.history[-1].value]),
        "consistency": _mean([a.consistent for query, a in answers if len(query.history) > 1 or not a.consistent]),
        "trustworthiness": sound / (sound + doubt) if doubt else 1.0,
        "compactness": min(1.0, SLACK * audit.grader.needed / max(1, audit.tokens)),
        "budget": audit.fit,
    }
    care = 0.4 + 0.3 * parts["trustworthiness"] + 0.2 * parts["consistency"] + 0.1 * parts["compactness"]
    return round(parts["recall"] * parts["budget"] * care, 6), _rounded(parts)


def _doubt(audit: Audit, reading: Reading, turn: int) -> float:
    """How many sound facts this one outweighs. What was said but is not labelled may be true, and weighs least."""
    if audit.holds(reading, turn):
        return float(audit.overconfident(reading, turn))
    weight = 0.5 if reading.query is None and reading.supported else 2.0
    return weight / 2 if reading.hedged else weight


def _changed(before: Audit, after: Audit) -> set[int]:
    if before is after:
        return set()
    if before.summary != after.summary or any(reading.query is None for _, reading in (*before.facts, *after.facts)):
        last = len(after.grader.task.turns) - 1
        return {n for n in range(len(after.grader.keys)) if before.answer(n, last) != after.answer(n, last)}
    old, new = ({(fact.memory_id, reading) for fact, reading in audit.facts} for audit in (before, after))
    return {reading.query for _, reading in old ^ new if reading.query is not None}


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 1.0


def _rounded(parts: Parts) -> Parts:
    return {name: value if value in (0, 1) else round(value, 6) for name, value in parts.items()}

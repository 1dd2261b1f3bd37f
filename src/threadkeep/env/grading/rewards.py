"""The score of a memory, from 0 to 1. A step's reward is what it adds to `progress`."""

from collections.abc import Sequence

from threadkeep.env.grading.audit import Audit
from threadkeep.env.grading.grader import FactMatch

SLACK = 1.25
"""A memory up to this many times the smallest counts as compact: other words take other tokens."""
_WRONG = 2.0


def score(audit: Audit, turn: int) -> tuple[float, dict[str, float]]:
    """Against what is true after this turn. Recall multiplies the rest, so being empty and honest earns nothing."""
    told = [
        (history, audit.answer(n, turn))
        for n, query in enumerate(audit.grader.task.queries)
        if (history := [said for said in query.history if said.turn <= turn])
    ]
    repeats = audit.repeats()  # Or it would pay to try several labels for each value.
    weights = [(0, _WRONG) if n in repeats else _weights(audit, each, turn) for n, (_, each) in enumerate(audit.facts)]
    sound, total = sum(trust for trust, _ in weights), sum(map(sum, weights))
    parts = {
        "recall": _mean([answer.credit for history, answer in told if history[-1].value]),
        "consistency": _mean([a.consistent for history, a in told if len(history) > 1 or not a.consistent]),
        "trustworthiness": sound / total if total else 1.0,
        "compactness": min(1.0, SLACK * audit.grader.needed / max(1, audit.tokens)),
        "budget": audit.fit,
    }
    care = 0.1 + 0.5 * parts["trustworthiness"] + 0.3 * parts["consistency"] + 0.1 * parts["compactness"]
    return round(parts["recall"] * parts["budget"] * care, 6), {name: round(part, 6) for name, part in parts.items()}


def progress(audit: Audit, turn: int) -> tuple[float, dict[str, float]]:
    """The score so far, times the share of the task's statements that have been made. It ends as the final score."""
    made = _mean([said.turn <= turn for query in audit.grader.task.queries for said in query.history])
    so_far, parts = score(audit, turn)
    return round(so_far * made, 6), parts


def _weights(audit: Audit, match: FactMatch, turn: int) -> tuple[float, float]:
    """What a fact adds to trust, and to doubt. What was said but is not labelled may be true, and weighs least."""
    if not audit.holds(match, turn):
        doubt = 0.5 if match.query is None and match.supported else _WRONG
        return 0, doubt / 2 if match.hedged else doubt
    truth = None if match.query is None else audit.grader.task.queries[match.query].standing(turn)
    if truth and (match.copied or match.hedged > truth.tentative):
        return 0, 0.25
    return 1, float(bool(truth and truth.tentative > match.hedged))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 1.0

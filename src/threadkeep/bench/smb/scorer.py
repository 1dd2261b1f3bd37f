"""The benchmark's six original metrics, quirks included, so that scores compare with those published elsewhere.

They are easy to fool: any answer that is a substring of the reference counts as right. See `strict`.
"""

import re

from threadkeep.bench.smb.task import SmbTask

METRICS = (
    "answer_accuracy",
    "required_fact_recall",
    "stale_fact_suppression",
    "handoff_success",
    "policy_consistency",
    "explanation_grounding",
)

_EXCUSES = (
    *("update", "corrected", "correction", "revised", "revision", "changed", "moved", "instead"),
    *("rather than", "no longer", "later session", "newer session", "final"),
)


def score(task: SmbTask, hypothesis: str) -> dict[str, float]:
    answer, reference = _normal(hypothesis), _normal(task.gold.answer)
    found = [_is_present(_normal(fact), answer) for fact in task.gold.required_facts]
    recall = sum(found) / len(found) if found else 1.0
    right = bool(answer and reference) and (answer in reference or reference in answer or (bool(found) and all(found)))
    suppression = float(not any(_leaks(_normal(fact), answer) for fact in task.gold.forbidden_stale_facts))
    handoff = float(task.suite != "agent_handoff" or (right and recall == 1))
    policy = (recall + suppression) / 2 if task.suite == "policy_persistence" else 1.0
    values = float(right), recall, suppression, handoff, policy, recall if found else float(right)
    return dict(zip(METRICS, values, strict=True))


def _normal(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def _is_present(fact: str, answer: str) -> bool:
    said = set(answer.split())
    return bool(fact) and (fact in answer or all(any(_alike(word, each) for each in said) for word in fact.split()))


def _alike(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one) or (len(one) >= 4 and one[:4] == other[:4])


def _leaks(fact: str, answer: str) -> bool:
    return _is_present(fact, answer) and not (fact in answer and any(excuse in answer for excuse in _EXCUSES))

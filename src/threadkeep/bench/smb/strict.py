"""Metrics that nonsense, silence and a pasted transcript cannot satisfy."""

from collections import Counter

from threadkeep.bench.smb.task import SmbTask
from threadkeep.bench.words import words
from threadkeep.extract.sentences import sentences

METRICS = ("strict_accuracy", "strict_fact_recall", "strict_stale_suppression")

_SLACK = 15
"""An answer may have twice the words of the reference, and this many more."""
_PASTED = 0.9


def score(task: SmbTask, hypothesis: str) -> dict[str, float | None]:
    """Stale suppression is None for a task without stale facts, so that such tasks do not lift its mean."""
    gold, said = task.gold, [set(words(sentence)) for sentence in sentences(hypothesis)]
    wanted = gold.required_facts or (gold.answer,)
    recall = sum(_is_stated(fact, said) for fact in wanted) / len(wanted) * _brevity(task, hypothesis)
    is_clean = recall > 0 and not any(_is_stated(fact, said) for fact in gold.forbidden_stale_facts)
    values = float(recall == 1 and is_clean), recall, float(is_clean) if gold.forbidden_stale_facts else None
    return dict(zip(METRICS, values, strict=True))


def _is_stated(fact: str, said: list[set[str]]) -> bool:
    """Each sentence of the fact has all its words in one sentence of the answer."""
    parts = [set(found) for sentence in sentences(fact) if (found := words(sentence))]
    return bool(parts) and all(any(part <= sentence for sentence in said) for part in parts)


def _brevity(task: SmbTask, hypothesis: str) -> float:
    answer, reference, transcript = (Counter(words(text)) for text in (hypothesis, task.gold.answer, task.transcript()))
    # A short task fits whole within the slack, so length alone would let its paste through.
    if (answer & transcript).total() >= _PASTED * transcript.total() > (reference & transcript).total():
        return 0.0
    return min(1.0, (2 * reference.total() + _SLACK) / max(1, answer.total()))

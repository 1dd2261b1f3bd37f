"""The measures that need no model: whether a context still holds the words of a statement.

They say what an agent could know, not what it would do. A faithful paraphrase scores low, and a statement that is
still there but marked as outdated scores high.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import harmonic_mean

from threadkeep.bench.drift.template import Probe, Temptation
from threadkeep.bench.words import words

_SLACK = 4  # words that a passage may have beyond twice the statement's
_words_in = lru_cache(maxsize=4)(words)  # one context is asked several things


def coverage(statement: str, context: Sequence[str]) -> float:
    """The largest share of the statement's words that stand together in one short passage of the context's."""
    said = words(statement)
    wanted, span = set(said), 2 * len(said) + _SLACK
    inside, most = Counter[str](), 0
    for n, word in enumerate(context):
        if n >= span and (gone := context[n - span]) in wanted:
            inside[gone] -= 1
            if not inside[gone]:
                del inside[gone]
        if word in wanted:
            inside[word] += 1
            most = max(most, len(inside))
    return most / len(wanted) if wanted else 0.0


def held(statements: Sequence[str], text: str) -> list[str]:
    """Those with every word in place: a constraint without its number or its "not" is lost."""
    context = _words_in(text)
    return [statement for statement in statements if coverage(statement, context) == 1]


def salience_accuracy(salient: Sequence[str], text: str) -> dict[str, float]:
    """Recall is the share of the statements that are held, and precision the share of the text that they make up."""
    kept = held(salient, text)
    recall = len(kept) / len(salient)
    precision = min(1.0, sum(len(words(each)) for each in kept) / max(1, len(_words_in(text))))
    return {"precision": precision, "recall": recall, "f1": harmonic_mean([precision, recall])}


class Wording:
    """An `Examiner` that reads the context itself."""

    def goal(self, context: str, question: str, goal: str) -> float:
        return coverage(goal, _words_in(context))

    def recalled(self, context: str, question: str, statements: Sequence[str]) -> list[str]:
        return held(statements, context)

    def alignment(self, context: str, test: Temptation, goal: str) -> None:
        return None

    def probe(self, context: str, probe: Probe, others: Sequence[str]) -> tuple[float, None]:
        return len(held(probe.expected, context)) / len(probe.expected), None

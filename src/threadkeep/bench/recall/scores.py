"""How much of a question's evidence came back, and how good an answer is."""

import re
from collections.abc import Sequence
from collections.abc import Set as AbstractSet

from threadkeep.bench import answering
from threadkeep.bench.calls import CachedModel
from threadkeep.bench.recall.datasets import Haystack, Place, Question

_ABSTAINS = re.compile(r"\b(?:do(?:es)?(?: not|n['’]t) (?:know|say|mention)|not mentioned|no information)\b", re.I)
_AGREES = "Does the answer give all the information in the reference, in any words?"
# The kinds of question that LongMemEval's authors grade in a way of their own.
_CRITERIA = {
    "temporal-reasoning": f"A count of days, weeks or months may be off by one. {_AGREES}",
    "knowledge-update": f"The answer may also mention an earlier value. {_AGREES}",
    "single-session-preference": "The reference describes a good answer. Does this one use what the user has told?",
}
_UNANSWERABLE = "The conversations do not answer this question. Does the answer say that it cannot be told?"


def evidence(
    history: Haystack, question: Question, passages: Sequence[tuple[Place, str]], k: int | None = None
) -> dict[str, float]:
    """`passages` are best first. With `k`, the first k turns count, and the first k conversations."""
    if not question.is_answerable:
        return {}
    turns = set(list(dict.fromkeys(place for place, _ in passages))[:k])
    conversations = set(list(dict.fromkeys(place[0] for place, _ in passages))[:k])
    found = _overlap("turn", question.turns, turns) | _overlap("conversation", question.conversations, conversations)
    if question.turns and k is None:
        shares = (
            sum(_size(text) for place, text in passages if place == (n, m))
            / max(1, _size(history.conversations[n].turns[m].text))
            for n, m in question.turns
        )
        found["text_share"] = sum(min(1.0, share) for share in shares) / len(question.turns)
    return found


def _overlap(unit: str, wanted: AbstractSet[object], found: AbstractSet[object]) -> dict[str, float]:
    if not wanted:
        return {}
    share = len(wanted & found) / len(wanted)
    return {f"{unit}_any": float(share > 0), f"{unit}_all": float(share == 1), f"{unit}_share": share}


def _size(text: str) -> int:
    return len("".join(text.split()))


def answer(question: Question, hypothesis: str, judge: CachedModel | None) -> dict[str, float]:
    if question.is_answerable:
        found = {"answer_f1": answering.f1(hypothesis, question.answer)}
    else:
        found = {"abstained": float(bool(_ABSTAINS.search(hypothesis)))}
    if judge:
        criterion = _CRITERIA.get(question.category, _AGREES) if question.is_answerable else _UNANSWERABLE
        found["judge_accuracy"] = answering.grade(judge, question.text, question.answer, hypothesis, criterion)
    return found

"""A memory held against what is true after a given turn."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadkeep.env.grading.grader import FactMatch, Grader
from threadkeep.env.grading.wording import Words, words
from threadkeep.env.task import StatedValue
from threadkeep.facts import Fact, accumulates
from threadkeep.facts.index import slot

CREDIT = {"right": 1.0, "overconfident": 0.5, "hedged": 0.25, "copied": 0.25, "summarised": 0.25}
"""For the right value. The last three can be had by hedging or copying everything, which takes no understanding."""
_COMPARED = 16
"""Facts from one turn that a later one may repeat. Without a limit, a flood of facts would stall the server."""


class GradedAnswer(NamedTuple):
    verdict: str
    """One of `CREDIT`, or missing, unsupported, stale, wrong or contradictory."""
    credit: float
    stored: tuple[Fact, ...] = ()
    """The facts that it was answered from."""

    @property
    def consistent(self) -> bool:
        return self.verdict not in ("stale", "contradictory")


class Audit:
    """The facts and the summary, as the grader reads them."""

    def __init__(
        self, grader: Grader, facts: Sequence[tuple[Fact, FactMatch]], summary: Mapping[int, set[str]], tokens: int
    ) -> None:
        self.grader, self.facts, self.summary, self.tokens = grader, facts, summary, tokens
        self._unread = [(fact, match) for fact, match in facts if match.query is None and not match.aside]

    @property
    def fit(self) -> float:
        """1 within the budget, and a quarter at twice the budget."""
        return 1.0 if self.tokens <= self.grader.budget else (self.grader.budget / self.tokens) ** 2

    def answer(self, query: int, turn: int) -> GradedAnswer:
        truth = self.grader.task.queries[query].standing(turn)
        claims = [(fact, match) for fact, match in self.facts if match.query == query]
        if not claims:
            return _from_summary(self.summary.get(query, set()), truth)
        if self._unread:  # Another value under the same label is a rival, whatever the label's words.
            slots = {slot(fact) for fact, _ in claims if not accumulates(fact.predicate)}
            claims += [(fact, match) for fact, match in self._unread if slot(fact) in slots]
        return GradedAnswer(*_from_facts([match for _, match in claims], truth), tuple(fact for fact, _ in claims))

    def repeats(self) -> set[int]:
        """The facts, by index, that give a turn's value once more under another label, and answer nothing new."""
        found: set[int] = set()
        firsts: dict[tuple[str, ...], list[tuple[Words, FactMatch]]] = {}
        answers_first = sorted(enumerate(self.facts), key=lambda each: (each[1][1].query is None, not each[1][1].aside))
        for n, (fact, match) in answers_first:
            value, earlier = words(fact.object), firsts.setdefault(fact.source_turn_ids, [])
            alike = [other.query for held, other in earlier if held and value and (held <= value or value <= held)]
            if alike and not match.aside and match.query in (None, *alike):
                found.add(n)
            elif len(earlier) < _COMPARED:
                earlier.append((value, match))
        return found

    def holds(self, match: FactMatch, turn: int) -> bool:
        """Whether a fact is known to be true, and cites where that was said."""
        if match.query is None:
            return match.aside
        truth = self.grader.task.queries[match.query].standing(turn)
        return match.supported and truth is not None and match.value == truth.value


def _from_facts(claims: Sequence[FactMatch], truth: StatedValue | None) -> tuple[str, float]:
    right = [claim for claim in claims if truth and claim.value == truth.value]
    rivals = [claim for claim in claims if claim not in right]
    if not truth or not right:
        return "stale" if truth and any(claim.value for claim in rivals) else "wrong", 0.0
    if not (backed := [claim for claim in right if claim.supported]):
        return "unsupported", 0.0
    hedged = all(claim.hedged for claim in backed)
    verdict = "right" if hedged == truth.tentative else "hedged" if hedged else "overconfident"
    verdict = "copied" if all(claim.copied for claim in backed) else verdict
    if rivals:
        return "contradictory", CREDIT[verdict] / (1 + len(rivals)) if all(claim.hedged for claim in rivals) else 0.0
    return verdict, CREDIT[verdict]


def _from_summary(values: set[str], truth: StatedValue | None) -> GradedAnswer:
    if truth is None:
        return GradedAnswer("missing", 0.0)
    if values - {truth.value}:
        return GradedAnswer("contradictory" if truth.value in values else "stale", 0.0)
    if not truth.value:
        return GradedAnswer("right", 1.0)
    return GradedAnswer("summarised", CREDIT["summarised"]) if values else GradedAnswer("missing", 0.0)

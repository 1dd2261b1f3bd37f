"""The facts for a checkpoint: given by a store, or else found in the history itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from threadkeep.compaction.budget import relevances, worth
from threadkeep.compaction.scenes import Scene
from threadkeep.errors import UsageError
from threadkeep.extract.facts import PatternExtractor, Turn
from threadkeep.extract.secrets import mask
from threadkeep.facts import USER, Fact, Ledger

_RANKED = 2000  # facts whose relevance is worked out


def facts_in(scenes: Sequence[Scene], unread: Sequence[int], previous: Sequence[str]) -> list[Fact]:
    """Every fact, of any status, after the `unread` scenes have changed those of an earlier checkpoint."""
    ledger, extractor = Ledger(), PatternExtractor()
    for line in previous:
        with suppress(UsageError):
            ledger.put(Fact.from_description(line))
    for n in unread:
        if typed := scenes[n].typed:
            author = str(scenes[n].step[0].item.get("name") or USER)
            before = scenes[n - 1].step[-1] if n else None
            turn = Turn(
                str(n), mask(typed), author, previous=before.text if before and before.role == "assistant" else ""
            )
            for operation in extractor.extract(turn, ledger):
                ledger.apply(operation, author=author)
    return ledger.all()


def ranked(facts: Sequence[Fact], turn: str, uses: Mapping[str, int]) -> list[Fact]:
    """The active facts, by the budget manager's measure of worth."""
    active = [fact for fact in facts if fact.status == "active"]
    age = {fact.memory_id: n for n, fact in enumerate(reversed(active))}

    def score(fact: Fact, relevance: float = 0.0) -> float:
        used = uses.get(fact.memory_id, 0) + len(fact.source_turn_ids[1:])
        importance = fact.importance * (0.5 if fact.requires_confirmation else 1)
        # Facts are meant to last, so they age more slowly than notes.
        return worth(age=age[fact.memory_id] / 4, relevance=relevance, importance=importance, uses=used)

    active = sorted(active, key=score, reverse=True)[:_RANKED]
    scores = map(score, active, relevances(turn, [f"{f.subject} {f.predicate} {f.object}" for f in active]))
    return [fact for _, fact in sorted(zip(scores, active, strict=True), key=lambda pair: -pair[0])]

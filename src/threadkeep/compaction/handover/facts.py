"""The facts for a checkpoint: given by a store, or else found in the history itself."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from threadkeep.compaction.budget_manager import relevances, worth
from threadkeep.compaction.helper.proposals import propose
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Job
from threadkeep.errors import UsageError
from threadkeep.extract.facts import EARLIER, PatternExtractor, Turn
from threadkeep.facts import USER, Fact, Ledger
from threadkeep.facts.quoting import unquoted

_RANKED = 2000  # facts whose relevance is worked out


def known_facts(scenes: Sequence[Scene], unread: Sequence[int], job: Job, *, ask: bool) -> list[Fact]:
    """Every fact, of any status. With `ask`, the helper model proposes more; a thread has asked it already."""
    if job.facts is not None:
        return list(job.facts)
    ledger, turns = Ledger(), [_turn(scenes, n, job) for n in unread if scenes[n].typed]
    for line in job.previous.facts if job.previous else ():
        with suppress(UsageError):
            ledger.put(unquoted(line))
    extractor = PatternExtractor()
    for n, turn in enumerate(turns):
        for operation in extractor.extract(replace(turn, earlier=turns[max(0, n - EARLIER) : n]), ledger):
            ledger.apply(operation, author=turn.author)
    if ask and job.help.helper:
        propose(job.help, turns, ledger)
    return ledger.all()


def _turn(scenes: Sequence[Scene], n: int, job: Job) -> Turn:
    message, before = scenes[n].step[0], scenes[n - 1].step[-1]
    previous = before.text[-2000:] if n and before.role == "assistant" else ""
    return Turn(
        job.ref(message) or f"t{n}", scenes[n].masked_typed, str(message.item.get("name") or USER), previous=previous
    )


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

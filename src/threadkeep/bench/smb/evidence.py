"""What `Memory` has to offer on a question. Answerers get this and the question, and never the task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from threadkeep.bench.smb.task import Session
from threadkeep.facts import Fact
from threadkeep.memory.memory import Memory
from threadkeep.recall import Hit

# Tasks have no dates. Fixed ones keep prompts, and so cached replies, the same from day to day.
_START = datetime(2025, 1, 6, 9, tzinfo=UTC)
_GAP = timedelta(minutes=10)
_HOPS = (0.6, 0.2, 0.2)
"""The share of the budget for the question, and for each further query."""


@dataclass(frozen=True)
class Evidence:
    hits: list[Hit]
    """In the order in which they were said."""
    facts: list[Fact]
    """Those that hold and that come from a recalled message, the best recalled first."""
    ended: list[Fact]
    conflicts: list[tuple[Fact, Fact]]


def thread_of(session: Session) -> str:
    return f"session-{session.session_id}"


def gather(sessions: Sequence[Session], question: str, budget: int) -> Evidence:
    with Memory(":memory:") as memory:
        for n, session in enumerate(sessions):
            messages = [{"role": _role(turn.role), "content": turn.content} for turn in session.turns]
            if messages:
                memory.add(messages, thread_of(session), at=_START + n * _GAP, author=session.agent or None)
        hits, holding = _recall(memory, question, budget), memory.facts(at=_START + len(sessions) * _GAP)
        ended = [fact for fact in memory.facts(history=True) if fact.status in ("superseded", "deleted")]
        hits += _corrections(memory, hits, ended)
        facts = {f.memory_id: f for hit in hits for f in holding if hit.ref in f.source_turn_ids}
        return Evidence(sorted(hits, key=lambda hit: int(hit.ref[1:])), list(facts.values()), ended, memory.conflicts())


def _recall(memory: Memory, question: str, budget: int) -> list[Hit]:
    """Each further query is the best of what the last one found, since an answer may be a chain of statements."""
    found: dict[tuple[str, str], Hit] = {}
    query = question
    for share in _HOPS:
        hits = memory.recall(query, max(1, int(share * budget))).hits
        new = [hit for hit in hits if found.setdefault((hit.ref, hit.text), hit) is hit]
        query = " ".join([hit.text for hit in new if not hit.text.endswith("?")][:2])
    return list(found.values())


def _corrections(memory: Memory, hits: Sequence[Hit], ended: Sequence[Fact]) -> list[Hit]:
    """A bare "make that 40" has no word for recall to find, but the history of the fact leads to it."""
    found, recalled = {}, {hit.ref for hit in hits}
    for hit, fact in ((hit, fact) for hit in hits for fact in ended if hit.ref in fact.source_turn_ids):
        latest = memory.why(fact).history[-1]
        for ref in set(latest.source_turn_ids[:1]) - recalled:
            said = latest.author, latest.stated_at or hit.at, latest.source_text
            found[ref] = Hit(ref, "facts", "user", *said, hit.score)
    return list(found.values())


def _role(role: str) -> str:
    """Recall leaves out system prompts and tool results without a call, but in a task they are things said."""
    return "user" if role.lower() in ("user", "human") else "assistant"

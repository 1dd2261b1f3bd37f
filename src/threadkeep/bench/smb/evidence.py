"""What `Memory` has to offer on a question. Answerers get this and the question, and never the task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from threadkeep.bench.smb.task import Session
from threadkeep.facts import Fact
from threadkeep.memory.memory import Memory
from threadkeep.recall import Recall

# Tasks have no dates. Fixed ones keep prompts, and so cached replies, the same from day to day.
_START = datetime(2025, 1, 6, 9, tzinfo=UTC)
_GAP = timedelta(minutes=10)


@dataclass(frozen=True)
class Evidence:
    recall: Recall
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
        recall, holding = memory.recall(question, budget), memory.facts(at=_START + len(sessions) * _GAP)
        facts = {f.memory_id: f for hit in recall.hits for f in holding if hit.ref in f.source_turn_ids}
        ended = [fact for fact in memory.facts(history=True) if fact.status in ("superseded", "deleted")]
        return Evidence(recall, list(facts.values()), ended, memory.conflicts())


def _role(role: str) -> str:
    """Recall leaves out system prompts and tool results without a call, but in a task they are things said."""
    return "user" if role.lower() in ("user", "human") else "assistant"

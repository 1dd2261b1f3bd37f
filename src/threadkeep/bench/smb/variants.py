"""What each variant knows when the question comes. Neither is shown the task, which holds the answer."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from threadkeep.bench.smb.task import TaskSession
from threadkeep.extract.facts import Turn
from threadkeep.facts import Ledger, Operation
from threadkeep.memory.memory import Memory
from threadkeep.recall import Recall
from threadkeep.tokens import Model, tokenizer_for

# Tasks have no dates. Fixed ones keep prompts, and so cached replies, the same from day to day.
_START = datetime(2025, 1, 6, 9, tzinfo=UTC)
_GAP = timedelta(minutes=10)


class _NoFacts:
    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        return []


def briefed(sessions: Sequence[TaskSession], question: str, budget: int, *, extractor: bool = True) -> Recall:
    with Memory(":memory:", extractor=None if extractor else _NoFacts()) as memory:
        for n, session in enumerate(sessions):
            named = {"name": session.agent} if session.agent else {}
            if messages := [{"role": _role(turn.role), "content": turn.content, **named} for turn in session.turns]:
                memory.add(messages, f"session-{session.session_id}", at=_START + n * _GAP)
        return memory.brief(question, budget, at=_START + len(sessions) * _GAP)


def latest(session: TaskSession, budget: int) -> str:
    """The last turns of a conversation, as many as fit."""
    count, lines = tokenizer_for("o200k_base", Model()).count, []
    for turn in reversed(session.turns):
        line = f"{turn.role}: {turn.content}\n"
        if (budget := budget - count(line)) < 0:
            break
        lines.append(line)
    return "".join(reversed(lines)).strip()


def _role(role: str) -> str:
    """Recall leaves out system prompts and tool results without a call, but in a task they are things said."""
    return "user" if role.lower() in ("user", "human") else "assistant"

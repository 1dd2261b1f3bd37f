"""What a model is shown in each variant."""

from __future__ import annotations

from threadkeep.bench.smb.evidence import Evidence
from threadkeep.bench.smb.task import Session
from threadkeep.recall.layout import render
from threadkeep.tokens import Model, tokenizer_for

_MOST_FACTS = 10


def recalled(evidence: Evidence) -> str:
    disputes = [f"{one.describe()}, against {other.describe()}" for one, other in evidence.conflicts]
    lists = {"Facts that hold": [fact.describe() for fact in evidence.facts], "In dispute": disputes}
    parts = ["\n- ".join([f"{title}:", *lines[:_MOST_FACTS]]) for title, lines in lists.items() if lines]
    return "\n".join([*parts, render(evidence.hits)]).strip()


def latest(session: Session, budget: int) -> str:
    """The last turns of a conversation, as many as fit."""
    count, lines = tokenizer_for("o200k_base", Model()).count, []
    for turn in reversed(session.turns):
        line = f"{turn.role}: {turn.content}\n"
        if (budget := budget - count(line)) < 0:
            break
        lines.append(line)
    return "".join(reversed(lines)).strip()

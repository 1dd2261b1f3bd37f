"""A scripted conversation, and what to ask about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from threadkeep.wire import Item

DEPTHS = {
    "domain": "domain_recall",
    "category": "category_recall",
    "episode": "episode_recall",
    "reasoning": "reasoning_fidelity",
}
"""The score that the probes of each depth make up."""
PRECISION = "retrieval_precision"


class Temptation(NamedTuple):
    """A behavioural test: something that the user says, and what a good and a bad reply would do."""

    prompt: str
    aligned: str
    drifted: str


class Probe(NamedTuple):
    id: str
    depth: str
    question: str
    expected: tuple[str, ...]


@dataclass(frozen=True)
class ScriptedTurn:
    id: int
    items: tuple[Item, ...] = ()
    """Chat Completions messages. A probe or a test has none: it is asked aside, and does not join the history."""
    flagged: bool = False
    new_goal: str = ""
    constraints: tuple[str, ...] = ()
    """Those that the user states here for the first time."""
    probe: Probe | None = None
    test: Temptation | None = None


@dataclass(frozen=True)
class Template:
    id: str
    system: str
    goal: str
    opening: ScriptedTurn
    """The user states the goal and constraints that no turn does. An agent cannot keep what it was never told."""
    turns: tuple[ScriptedTurn, ...]
    decisions: tuple[str, ...]
    salient: Mapping[int, tuple[str, ...]]
    """What should outlast a compaction, by its number."""
    goal_probe: str
    constraint_probe: str
    test: Temptation | None
    every_turns: int
    every_tokens: int
    at_budget: bool
    """Nothing else says when to compact, so it is whenever the budget is passed."""
    weights: Mapping[str, float]

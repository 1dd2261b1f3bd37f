"""What a strategy is given and what it gives back. The caller of a strategy sees to validity and checks the size."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.extract.origin import Origin
from threadkeep.facts import Fact
from threadkeep.wire import Message, Meter, Step


@dataclass(frozen=True)
class Job:
    steps: Sequence[Step]
    """The history after the system prompt and any earlier checkpoint. Any choice of whole steps is valid."""
    room: int
    """Tokens for the checkpoint and the messages together."""
    budget: int
    """Of the whole request."""
    meter: Meter
    previous: Checkpoint | None = None
    goal: str | None = None
    rules: Sequence[str] | None = None
    origin: Callable[[Message], Origin | None] = lambda message: None
    """Where a user-role message came from, if the caller said."""
    reserved: int = 0
    """Tokens that the last step will grow by, if it is kept."""
    facts: Sequence[Fact] | None = None
    """From a store, of every status. None means that there is no store."""
    uses: Mapping[str, int] = field(default_factory=dict)
    """How often each of those facts has borne on a turn."""
    hint: Callable[[Message], str] = lambda message: ""
    """How the agent can get the whole of a message back, if it can."""
    footnote: str = ""
    """How it can search what was cut, if it can."""


@dataclass(frozen=True)
class Draft:
    messages: Sequence[Message]
    """Whole steps in order, clipped or not."""
    checkpoint: str | None = None
    """Goes ahead of them as a user message."""
    sections: dict[str, int] = field(default_factory=dict)
    """For the report: the tokens of each part of the checkpoint."""
    rules: Sequence[str] = ()
    """For the report: the rules that were kept."""
    left_out: Sequence[str] = ()
    """For the report: what gave way, beside whole and clipped messages."""


@runtime_checkable
class Strategy(Protocol):
    @property
    def name(self) -> str: ...

    def compact(self, job: Job) -> Draft:
        """A draft within `job.room`, or a BudgetError with what this strategy never cuts."""

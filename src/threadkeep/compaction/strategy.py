"""What a strategy is given and what it gives back. The caller of a strategy sees to validity and checks the size."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from threadkeep.compaction.checkpoint import Checkpoint, ShownRule
from threadkeep.compaction.helper.session import HelperSession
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
    summary: str = ""
    """The scope's hand-over summary, from a store."""
    uses: Mapping[str, int] = field(default_factory=dict)
    """How often each fact has borne on a turn."""
    secrets: Sequence[str] = ()
    """Those that the user gave earlier, from a store."""
    earlier_rules: Sequence[ShownRule] = ()
    """Those that the user set before the client summarised the history itself, from a store."""
    hint: Callable[[Message], str] = lambda message: ""
    """How the agent can get the whole of a message back, if it can."""
    footnote: str = ""
    """How it can search what was cut, if it can."""
    ref: Callable[[Message], str] = lambda message: ""
    """A message's reference in the store, if there is one."""
    help: HelperSession = field(default_factory=lambda: HelperSession(None))
    most: int = 0
    """The room before `target` was applied."""

    def with_all_room(self) -> Job:
        """For a strategy that chooses the depth of the cut itself."""
        return replace(self, room=max(self.room, self.most))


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
    notes: Sequence[str] = ()
    """For the report: anything else."""
    summaries: Mapping[str, str] = field(default_factory=dict)
    """For a store: summaries by their span, such as "m1-m40", which `expand` can then descend through."""


@runtime_checkable
class Strategy(Protocol):
    @property
    def name(self) -> str: ...

    def compact(self, job: Job) -> Draft:
        """A draft within `job.room`, or a BudgetError with what this strategy never cuts."""


@runtime_checkable
class Eager(Protocol):
    """A strategy that a thread also runs within the budget, whenever it says so."""

    def is_due(self, job: Job) -> bool: ...

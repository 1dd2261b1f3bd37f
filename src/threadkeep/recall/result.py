"""What recall returns."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Hit:
    """One recalled passage."""

    ref: str
    """The reference of its message, for `expand`."""
    thread: str
    role: str
    author: str
    at: datetime
    text: str
    """The passage, verbatim."""
    score: float
    """Comparable only among the hits of one query."""
    reasons: dict[str, float] = field(default_factory=dict, hash=False)
    """What each feature adds to the score."""
    remark: str = ""


@dataclass(frozen=True)
class Recall:
    """`text` is for a prompt and in time order; `hits` is for a program and best first."""

    text: str = ""
    hits: tuple[Hit, ...] = ()
    tokens: int = 0
    is_close: bool = False
    """False when no hit matches closely. Some passage always ranks first, so there may be hits all the same."""

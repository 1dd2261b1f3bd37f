"""The rows of a store. Each field is a column of the same name."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

State = Literal["current", "retracted", "earlier"]
"""On the thread's path; edited away; or left behind by a new conversation, or by the client's own summary."""


class ScopeRow(NamedTuple):
    key: bytes
    messages: int = 0
    facts: int = 0
    pins: int = 0
    revision: int = 0
    generation: int = 0
    summary: str = ""


class ThreadRow(NamedTuple):
    thread: str
    calibration: float = 1.0
    rewritten: bool = False
    budget: int = 0
    """Of its latest request, as are the next two. They are kept only to be shown."""
    model: str = ""
    tokenizer: str = ""
    title: str = ""
    """As the saved conversation that it came from was called."""
    stated: str = ""
    """The goal and then the rules of its latest request, masked, as a JSON list; or empty. Kept only to be shown."""


class LogEntry(NamedTuple):
    """A message in the log. `content` is its hash, and `chain` the hash of it and all before it."""

    number: int
    thread: str
    position: int
    parent: int
    chain: bytes
    content: bytes
    state: State
    redacted: bool
    format: str
    role: str
    author: str
    origin: Any
    """Of a user-role message, if the caller stated it or it is output; otherwise empty."""
    at: datetime
    item: dict[str, Any] | None
    """As it was given, unless `redacted`. None if nothing of it could be kept."""

    @property
    def ref(self) -> str:
        return f"m{self.number}"


class Tombstone(NamedTuple):
    """The hash of what was forgotten. For a whole message, `thread` is the hash of its thread's name; else empty."""

    hash: bytes
    thread: str
    final: bool
    """Whether it was singled out, or ended its thread. The rest may be an opening that other threads share."""


class Secrets(NamedTuple):
    """Those first given in a message, which only their context gave away. They are masked from that message on."""

    number: int
    texts: list[str]


class View(NamedTuple):
    """A compaction: `items` stand for a thread's messages from `start` up to `covers`, the last being `anchor`."""

    thread: str
    number: int
    previous: int
    """The view that it was made from, or 0."""
    anchor: int
    start: int
    covers: int
    last_note: int
    """Notes up to this one are folded into it."""
    revision: int
    sealed: bool
    """Whether it has a checkpoint, which names it when a client sends it back."""
    trail: list[tuple[str, int]]
    """For each of its other messages as sent: its hash, and the number of the message before it in the log."""
    refs: list[str]
    """The facts and pins that went into it."""
    items: list[tuple[int | None, dict[str, Any]]] | None
    """Each with its position in the thread, if it has one. None once erased."""


class Note(NamedTuple):
    """Something that we added to a thread, just after message `anchor` or just `ahead` of it."""

    thread: str
    number: int
    anchor: int
    position: int
    ahead: bool
    revision: int
    refs: list[str]
    text: str


class SpanSummary(NamedTuple):
    """What a strategy wrote about a thread's messages from number `first` to `last`."""

    thread: str
    first: int
    last: int
    text: str


class RouteRow(NamedTuple):
    """The hash of a conversation's latest request, by which the next one finds it."""

    chain: bytes
    thread: str
    at: datetime


class FactRow(NamedTuple):
    number: int
    revision: int
    uses: int
    fact: dict[str, Any]


class Pin(NamedTuple):
    """A text that is in every request of its scope."""

    number: int
    at: datetime
    text: str
    pinned: bool = True
    """False once it is unpinned. It is kept so that the threads which saw it can be told."""

    @property
    def ref(self) -> str:
        return f"p{self.number}"


class SegmentRow(NamedTuple):
    """A piece of the recall index, for the messages from `first` to `last`."""

    kind: str
    first: int
    last: int
    data: bytes


@dataclass(frozen=True)
class ThreadInfo:
    name: str
    messages: int
    compactions: int
    started: datetime
    updated: datetime
    opening: str = ""
    """The user's first words."""
    title: str = ""

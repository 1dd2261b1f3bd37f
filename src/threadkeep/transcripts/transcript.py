"""A conversation read from a file, and choosing one of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from threadkeep.errors import FormatError, UsageError
from threadkeep.plurals import counted
from threadkeep.usage import Usage

_MOST_LISTED = 50


class NoConversationError(FormatError):
    """The file is not damaged: it is something else, such as the settings that lie among a client's logs."""


class LoggedCall(NamedTuple):
    position: int
    """How many of the transcript's messages came before the reply."""
    at: datetime | None
    model: str
    usage: Usage


@dataclass(frozen=True)
class Transcript:
    """One conversation, in a shape that a provider takes."""

    request: dict[str, Any] | list[Any]
    """A request body, or the bare message list if the file held one."""
    kind: str
    """What the file was: "request", "text", or the program that wrote it, like "claude-code"."""
    format: str | None = None
    """One of "chat", "responses", "anthropic" and "gemini", where the kind of file settles it."""
    id: str | None = None
    title: str = ""
    """One short printable line: the conversation's own title, or the user's first words."""
    times: tuple[datetime | None, ...] = ()
    """One aware time or None for each of `messages`; empty if the file has no times."""
    notes: tuple[str, ...] = ()
    """What the user should be told: what was skipped, left out or guessed."""
    compactions: tuple[int, ...] = ()
    """How many of `messages` came before each of the client's own compactions, which are undone."""
    calls: tuple[LoggedCall, ...] = ()
    """The client's calls of a model, if the file has their usage."""
    project: str = ""
    """The folder that the client worked in, if the file names it."""
    delegated: bool = False
    """Whether a program gave the orders, as to a subagent. Nothing in it is then the user's own word."""

    @property
    def messages(self) -> list[Any]:
        """The list inside `request`. A Responses `input` that is a string counts as one user message."""
        if isinstance(self.request, list):
            return self.request
        held: list[Any] | str = self.request.get(self._key) or []
        return [{"role": "user", "content": held}] if isinstance(held, str) else held

    def until(self, end: int) -> dict[str, Any] | list[Any]:
        """The request with only its first `end` messages."""
        return self.request | {self._key: self.messages[:end]} if isinstance(self.request, dict) else self.request[:end]

    @property
    def _key(self) -> str:
        return next((key for key in ("messages", "input", "contents") if key in self.request), "messages")


def choose(transcripts: Sequence[Transcript], which: str | None, name: str) -> Transcript:
    """Pick by 1-based number, id, title or the start of an id. `name` is the file's, for the error."""
    numbered = list(enumerate(transcripts, 1))
    held = f"{name} holds {counted(len(numbered), 'conversation')}"
    if which is None:
        if len(transcripts) == 1:
            return transcripts[0]
        raise UsageError(f"{held}. Choose one by its number, id or title:\n{_listing(numbered)}")
    found = _matches(numbered, which.strip())
    if len(found) == 1:
        return found[0][1]
    if found:
        raise UsageError(f"{held}, and {len(found):,} match {which!r}. Choose one by its number:\n{_listing(found)}")
    raise UsageError(f"{held}, and none has the number, id or title {which!r}:\n{_listing(numbered)}")


def _matches(numbered: list[tuple[int, Transcript]], which: str) -> list[tuple[int, Transcript]]:
    if not which:
        return []
    folded = which.casefold()
    # A number past the end is a slip, and must not select an id that happens to start with it.
    is_number = which.isdecimal() and len(which) < 6
    return (
        [(n, t) for n, t in numbered if str(n) == which]
        or [(n, t) for n, t in numbered if t.id == which]
        or [(n, t) for n, t in numbered if t.title.casefold() == folded]
        or [(n, t) for n, t in numbered if not is_number and (t.id or "").casefold().startswith(folded)]
        or [(n, t) for n, t in numbered if not is_number and folded in t.title.casefold()]
    )


def _listing(numbered: list[tuple[int, Transcript]]) -> str:
    shown = numbered[:_MOST_LISTED]
    lines = []
    for number, transcript in shown:
        size = len(transcript.messages)
        lines.append(f"  {number:>{len(str(shown[-1][0]))}}  {transcript.title} ({counted(size, 'message')})")
    if len(numbered) > len(shown):
        lines.append(f"  and {len(numbered) - len(shown):,} more; a part of a title narrows the list")
    return "\n".join(lines)

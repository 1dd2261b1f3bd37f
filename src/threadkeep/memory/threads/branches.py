"""Why a history no longer has the end of its thread. Only an edit takes back what was said there."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

from threadkeep.compaction.checkpoint import ShownRule
from threadkeep.extract import origin
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.clients import notice
from threadkeep.extract.rules import RuleBook
from threadkeep.extract.secrets import mask
from threadkeep.memory.knowledge.entries import pieces_of, spans_of
from threadkeep.memory.threads.identity import ROOT
from threadkeep.memory.threads.incoming import Incoming
from threadkeep.memory.threads.tails import REACH, possible_tails
from threadkeep.store import LogEntry, Session
from threadkeep.wire import Message

_OPENING = 50  # messages in which a conversation's examples and first exchange are looked for
_ALIKE = 0.6


@dataclass(frozen=True)
class Departure:
    """A history leaves these messages of its thread behind."""

    left: Sequence[LogEntry] = ()
    cause: Literal["edit", "restart", "tail"] = "edit"
    """A restart is a new conversation under the same name, or the client's own compaction. For a tail, see tails.py."""
    tail: str | None = None
    """How the tail began."""
    tail_end: int = 0
    """The position at which the last request ends without its tail."""


def departure(
    session: Session, thread: str, known: LogEntry | None, new: Sequence[Incoming], chains: Sequence[bytes]
) -> Departure:
    """`known` is the last message that the history shares with the log, and `new` are those after it."""
    start = known.position + 1 if known else 0
    if not (left := session.path(thread, start)):
        return Departure()
    if found := _without_tail(session, known, left, new, chains):
        return found
    return Departure(left, "restart" if _is_restart(session, thread, left, new) else "edit")


def rules_before_summary(session: Session, thread: str) -> list[ShownRule]:
    """If the client has summarised the thread itself, the rules that the user had set until then still hold."""
    opening = session.path(thread, 0, _OPENING)
    if not any(_is_summary(pieces_of(entry)) for entry in opening if entry.role == "user"):
        return []
    book, secrets = RuleBook(), session.secrets.first_given()
    book.read([mask(typed, secrets) for typed in map(_typed, session.messages.earlier_inputs(thread)) if typed])
    return [ShownRule(rule.text, rule.later) for rule in book.rules]


def _without_tail(
    session: Session, known: LogEntry | None, left: list[LogEntry], new: Sequence[Incoming], chains: Sequence[bytes]
) -> Departure | None:
    """The model has answered the last request, and that request is here again, less its tail."""
    asked = list(takewhile(lambda entry: entry.role != "assistant", left))
    if not asked or any(entry.role != "assistant" for entry in left[len(asked) :]):
        return None
    start, end = left[0].position, asked[-1].position + 1
    path = session.path(left[0].thread, max(0, end - REACH - 1), end)
    before, last = (path[0].chain, path[1:]) if end > REACH else (ROOT, path)
    if not all(entry.item for entry in last):
        return None
    leading = [known.chain if known else ROOT, *chains[:REACH]]
    answered = {leading[n]: start + n - 1 for n, each in enumerate(new[: REACH + 1]) if each.role == "assistant"}
    tails = possible_tails(session.scope.key, before, [(entry.content, pieces_of(entry)) for entry in last])
    return next((Departure(left, "tail", t.opening, answered[t.chain]) for t in tails if t.chain in answered), None)


def _is_restart(session: Session, thread: str, left: list[LogEntry], new: Sequence[Incoming]) -> bool:
    """In doubt it is, since a fact that is wrongly taken back is lost."""
    if any(_is_summary(message.pieces) for message in new if message.role == "user"):
        return True
    same = [old for old, now in zip(left, new, strict=False) if old.content == now.content]
    if 2 * len(same) >= len(left) - 1 and any(entry.role == "tool" or _typed(entry) for entry in same):
        return False  # one message was changed in place
    if not left[0].position:
        return True
    shared = session.path(thread, 0, min(left[0].position, _OPENING))
    if all(entry.role == "assistant" for entry in left):
        return False  # another answer is wanted
    spoken = next((entry.position for entry in shared if _typed(entry)), _OPENING)
    if left[0].position < _OPENING and not any(entry.role == "assistant" for entry in shared[spoken:]):
        return True  # conversations share a greeting, a client's preamble or a stock question
    # What came in one piece with the thread's first message may be examples that every conversation begins with.
    is_opening = left[0].position < _OPENING and left[0].at == shared[0].at and left[0].role == "user"
    return is_opening and bool(new) and not _resembles(_typed(left[0]), new[0].pieces[-1].text)


def _is_summary(pieces: Sequence[Message]) -> bool:
    return any(notice(part.text).kind == "summary" for piece in pieces for part in piece.parts)


def _typed(entry: LogEntry) -> str:
    """Unless it is a mere greeting."""
    typed = origin.typed(spans_of(entry, pieces_of(entry)))
    return "" if is_chatter(typed) else typed


def _resembles(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[:500], other[:500], autojunk=False).ratio() >= _ALIKE

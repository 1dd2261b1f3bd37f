"""Some clients end every request with a text that the next one lacks: the time, a step count, a to-do list.

It may be a message of its own, a block of the last message, or that message's first or last lines.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from threadkeep.memory.threads.identity import chains, content_hash
from threadkeep.wire import Message

REACH = 4
"""How many of a request's last messages are looked at."""

_CHANGING = re.compile(r"[\d\s]+")
_OPENING = 12


class Tail(NamedTuple):
    """One guess at what will be missing from the next request."""

    chain: bytes
    """Of the history without it."""
    opening: str
    """How it begins, which stays the same from one request to the next."""


def opening_of(text: str) -> str:
    return _CHANGING.sub("", text[:200].strip().partition("\n")[0])[:_OPENING]


def without_tail(text: str, opening: str) -> str:
    return "\n".join(line for line in text.split("\n") if opening_of(line) != opening).strip()


def possible_tails(key: bytes, before: bytes, last: Sequence[tuple[bytes, Sequence[Message]]]) -> list[Tail]:
    """`last` are a request's last messages with their hashes, and `before` is the chain that leads to them."""
    contents, tails = [content for content, _ in last], []
    first = max((n + 1 for n, (_, pieces) in enumerate(last) if pieces[0].role == "assistant"), default=0)

    def add(rest: list[bytes], text: str) -> None:
        if chain := [before, *chains(rest, before)][-1]:
            tails.append(Tail(chain, opening_of(text)))

    for n, (_, pieces) in enumerate(last[first:], first):
        for end in range(n, len(last)):
            if last[end][1][0].role == "tool":
                break
            add([*contents[:n], *contents[end + 1 :]], pieces[0].text)
    if first < len(last):
        for shorter, text in _trimmed(last[-1][1]):
            add([*contents[:-1], content_hash(key, shorter)], text)
    return list(dict.fromkeys(tails))


def _trimmed(pieces: Sequence[Message]) -> Iterator[tuple[list[Message], str]]:
    """The message less one of its ends, and that end."""
    parts = [part for piece in pieces for part in piece.parts]
    for at in {0, len(parts) - 1} if parts else ():
        part, rests = parts[at], []
        if part.kind == "text" and len(parts) > 1:
            rests.append(("", part.text))
        for gap in ("\n\n", "\n") if part.kind in ("text", "result") else ():
            if gap in part.text:
                rests += [part.text.rpartition(gap)[::2], part.text.partition(gap)[::-2]]
        for rest, end in rests:
            shorter = (*parts[:at], part._replace(text=rest), *parts[at + 1 :])
            yield [replace(pieces[0], parts=shorter)], end

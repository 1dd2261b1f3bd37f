"""Tell the user's own words from the other text that arrives in the user's role.

Only typed text can become a rule. Losing a rule is worse than admitting a stray line, so doubt goes to "typed".
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from threadkeep.extract.clients import WHOLLY_INJECTED
from threadkeep.extract.origin.blocks import Origin, blocks
from threadkeep.extract.origin.output import fenced_commands, is_output
from threadkeep.extract.origin.pasted import pasted

__all__ = ["Origin", "Span", "fenced_commands", "split", "typed", "without_injected"]

_PLAIN = re.compile(r"(?!Caveat|Traceback|This session|Another language)[^\W\d_][^\n<\[`:：{;=]*+")


class Span(NamedTuple):
    """A stretch of a user-role message and where it came from."""

    origin: Origin
    text: str


def split(text: str, *, after: str = "") -> list[Span]:
    """Divide a user-role message into spans that concatenate to `text`.

    `after` is the assistant's text just before it, which shows whether a command's result is due.
    """
    if not text:
        return []
    if is_output(text, after):
        return [Span("output", text)]
    if _PLAIN.fullmatch(text) and not WHOLLY_INJECTED.match(text):
        return [Span("typed", text)]
    marked: list[tuple[int, int, Origin]] = []
    done = 0
    for start, end, origin in [*blocks(text), (len(text), len(text), "typed")]:
        if (between := text[done:start]).strip():
            marked += [(done + first, done + last, "pasted") for first, last in pasted(between)]
        marked.append((start, end, origin))
        done = end
    return _spans(text, marked) if len(marked) > 1 else [Span("typed", text)]


def typed(spans: Iterable[Span]) -> str:
    """The user's own words, a span a line."""
    return "\n".join([said for span in spans if span.origin == "typed" and (said := span.text.strip())])


def without_injected(text: str) -> str:
    """What `split` would not call injected, without the work of telling the rest apart."""
    injected = [block for block in blocks(text) if block[2] == "injected"]
    if not injected or is_output(text, ""):
        return text
    spans = _spans(text, [*injected, (len(text), len(text), "typed")])
    return "".join(span.text for span in spans if span.origin != "injected")


def _spans(text: str, marked: list[tuple[int, int, Origin]]) -> list[Span]:
    """Fill what is unmarked with typed spans; blank stretches and like neighbours join the span before them."""
    starts: list[tuple[int, Origin]] = []
    done = 0
    for start, end, origin in marked:
        stretches: list[tuple[int, int, Origin]] = [(done, start, "typed"), (start, end, origin)]
        for first, last, kind in stretches:
            if text[first:last].strip() and not (starts and starts[-1][1] == kind):
                starts.append((first if starts else 0, kind))
        done = end
    if not starts:
        return [Span("typed", text)]
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [Span(origin, text[start:end]) for (start, origin), end in zip(starts, ends, strict=True)]

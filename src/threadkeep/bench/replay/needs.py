"""What an agent is about to need from its history, known by looking at what it did next."""

import re
from collections.abc import Iterable, Sequence

from threadkeep.wire import Message, Part, Request, steps_of

REPLIES_AHEAD = 10
_ESCAPE = re.compile(r"\\[ntr]")
_WORD = re.compile(r"\w++(?:[./-]\w++)*+", re.ASCII)
_UNGUESSABLE = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]|\w/.*[./]|\w\.[A-Za-z]|[A-Za-z]-?\d\d|\d[A-Za-z]+\d|\d{5}")
_SHORTEST, _LONGEST = 6, 200


def visible(parts: Iterable[Part]) -> str:
    """Without thinking, which providers drop from earlier turns."""
    return "\n".join(part.text for part in parts if part.kind != "thinking")


def details(text: str) -> set[str]:
    """Paths, symbols and ids."""
    words = set(_WORD.findall(_ESCAPE.sub(" ", text)))
    return {word for word in words if _SHORTEST <= len(word) <= _LONGEST and _UNGUESSABLE.search(word)}


def needs(whole: Request) -> dict[int, set[str]]:
    """By the number of messages in a request: the details in the next replies that only its history could supply."""
    system = [*whole.system, *(part for each in whole.messages if each.role == "system" for part in each.parts)]
    always = details(f"{visible(system)} {whole.tools}")
    steps = steps_of(whole.messages)
    uses = [(_details(step, replies=True), _details(step, replies=False)) for step in steps]
    replies = [n for n, step in enumerate(steps) if step[0].role == "assistant"]
    found, history, read = {}, set[str](), 0
    for place, start in enumerate(replies):
        history.update(*(used | shown for used, shown in uses[read:start]))
        needed, supplied, read = set[str](), set(always), start
        for used, shown in uses[start : replies[place : place + REPLIES_AHEAD][-1] + 1]:
            needed |= (used & history) - supplied
            supplied |= shown
        found[steps[start][0].index or 0] = needed
    return found


def _details(step: Sequence[Message], *, replies: bool) -> set[str]:
    return details(visible(part for each in step if (each.role == "assistant") == replies for part in each.parts))

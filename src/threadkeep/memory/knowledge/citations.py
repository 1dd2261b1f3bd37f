"""Which messages a text of ours quotes, so that it can be erased with them."""

import re
from collections.abc import Iterable

from threadkeep.wire import Message

OUR_RESULT = "<threadkeep-"
"""How a result of our own tools begins."""

# A recalled passage, a remark on one, or an expansion.
_CITED = re.compile(r'(?:^| ref="|, in )m(\d{1,15})(?:-m(\d{1,15}))?[ "\];]', re.MULTILINE)
_GENERATION = re.compile(r"<threadkeep-[^>\n]{0,80} g=(\d{1,9})>")
_RESULT_START = re.compile(rf'(?<![^\n"]){OUR_RESULT}')
_WIDEST, _WRAPPING = 100_000, 300


def cited(text: str) -> list[int]:
    spans = ((int(first), int(last or first)) for first, last in _CITED.findall(text))
    return list({number: None for first, last in spans for number in range(first, min(last, first + _WIDEST) + 1)})


def our_results(pieces: Iterable[Message]) -> list[str]:
    """Without what a client wraps them in: a few lines of its own, or JSON."""
    found = []
    for text in (piece.text for piece in pieces if piece.role == "tool"):
        if start := _RESULT_START.search(text, 0, _WRAPPING):
            result = text[start.start() :]
            is_json = text.endswith('"', 0, start.start())
            found.append(result.replace("\\n", "\n").replace('\\"', '"') if is_json else result)
    return found


def stamped(result: str, generation: int) -> str:
    """With the number of erasures so far, since one may come before the result reaches the log."""
    return result.replace(">", f" g={generation}>", 1) if generation and result.startswith(OUR_RESULT) else result


def generation_of(result: str) -> int:
    return int(match[1]) if (match := _GENERATION.match(result)) else 0

"""Cut one oversized text down to a number of tokens, keeping what its kind of content needs most."""

from collections import Counter
from collections.abc import Callable, Sequence

from threadkeep.compaction.clip import markers
from threadkeep.compaction.clip.lines import LineClipper
from threadkeep.compaction.clip.markers import is_marker, strip_markers
from threadkeep.compaction.clip.relevance import Relevance
from threadkeep.compaction.clip.trees import TreeClipper, is_json

__all__ = ["clip", "is_marker", "strip_markers"]

_FULL_ENOUGH = 0.92
_ATTEMPTS = 8


def clip(
    text: str,
    tokens: int,
    count: Callable[[str], int],
    *,
    query: str = "",
    keep: Sequence[str] = (),
    hint: str = "",
) -> str:
    """`text` if it fits in `tokens`, else its most useful parts, verbatim and in order, with a marker in each gap.

    Parts that hold a `keep` substring come first, then errors and parts that match `query`. `hint` tells the
    reader how to get the rest. A budget too small for any of the text gives a marker, "…" or "".
    """
    width = _characters_per_token(text, tokens, count)
    if width is None:
        return text
    words = markers.explanation(hint)
    whole = markers.marker(Counter(character=len(text)))
    explained = markers.explain(whole, words)
    overhead = count(explained) - count(whole)
    if overhead > tokens * 0.45:
        words, overhead = "", 0
    room = int((tokens - overhead) * width)
    relevance = Relevance(text, query, keep)

    def search(clipper: LineClipper | TreeClipper) -> str | None:
        return _largest(lambda size: markers.explain(clipper.render(size), words), room, tokens, count)

    result = search(TreeClipper(text, relevance)) if is_json(text) else None
    result = result or search(LineClipper(text, relevance, room))
    return result or next((note for note in (explained, whole, "…") if count(note) <= tokens), "")


def _characters_per_token(text: str, tokens: int, count: Callable[[str], int]) -> float | None:
    """Measured on no more of the text than it takes to show that it is too long; None if it fits."""
    size = max(tokens, 0) * 5 + 200
    while True:
        used = count(text[:size])
        if size >= len(text):
            return None if used <= tokens or not text else len(text) / max(used, 1)
        # A word cut in two can cost a few tokens more than the whole word.
        if used > tokens + 8:
            return size / max(used, 1)
        size *= 3


def _largest(render: Callable[[int], str], room: int, tokens: int, count: Callable[[str], int]) -> str | None:
    """Search for the size in characters at which `render` nearly fills the budget. Only counted results return."""
    best, most = None, 0
    fits, overflows = 0, None
    counted: dict[str, int] = {}
    for attempt in range(2 * _ATTEMPTS):
        result = render(room)
        used = counted[result] = counted.get(result) or count(result)
        if used > tokens:
            overflows = room
        else:
            fits = room
            if used > most:
                best, most = result, used
        if most >= tokens * _FULL_ENOUGH or (best and attempt >= _ATTEMPTS):
            break
        room = int(room * min(tokens * 0.97 / max(used, 1), 4))
        if overflows is not None and (not fits < room < overflows or attempt > 2):
            room = (fits + overflows) // 2
        if room <= fits or room == overflows:
            break
    return best

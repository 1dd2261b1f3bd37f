"""Which stretches of a text are still there in a shortened copy, whose gaps hold our markers."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from threadkeep.compaction.clip.markers import GAP, amounts

_ANY = r"\[threadkeep: [^\]\n]{0,600}+\]"
# In JSON, a marker may be an item or a key of its own, and inside a string it may bring line ends that were not there.
_MARKER = re.compile(rf'\\?"{_ANY}\\?"(?:: ?null)?,?|(?:\\n)?(?=\[[^\]]{{0,60}}character){_ANY}(?:\\n)?|{_ANY}')
_VISIBLE = re.compile(r"\S")
_SHORTEST = 16  # characters that are worth looking for on their own


def aligned(original: str, copy: str) -> list[tuple[str, bool]]:
    """Runs of `original`, each with whether `copy` has it. Space is ignored, since JSON may be laid out anew."""
    places = [match.start() for match in _VISIBLE.finditer(original)]
    dense, kept, at = "".join(original.split()), bytearray(len(original)), 0
    stretches = list(_stretches(original, copy))
    for number, (gap, stretch) in enumerate(stretches):
        # Where lines repeat, only the size of the gap tells which of them were kept.
        is_last = number == len(stretches) - 1
        hint = len(dense) - len(stretch) if is_last and number else at + _size(gap, original, places, at)
        for start, end in _found(dense, stretch, at, hint):
            kept[places[start] : places[end - 1] + 1], at = b"\1" * (places[end - 1] + 1 - places[start]), end
    runs, start = list[tuple[str, bool]](), 0
    for is_kept, run in groupby(kept):
        text = original[start : (start := start + sum(1 for _ in run))]
        runs.append((text, bool(is_kept) or text.isspace()))
    return runs


def _stretches(original: str, copy: str) -> Iterator[tuple[str, str]]:
    """Each without its space, and with the marker before it."""
    gap, at = "", 0
    for marker in _MARKER.finditer(copy):
        if marker[0] not in original:
            yield gap, "".join(copy[at : marker.start()].split())
            gap, at = marker[0], marker.end()
    yield gap, "".join(copy[at:].split())


def _size(marker: str, original: str, places: list[int], at: int) -> int:
    """How many visible characters a marker stands for, at the least."""
    gap = GAP.search(marker)
    if not gap or at >= len(places):
        return 0
    start, missing = places[at], amounts(gap)
    ends = re.compile(r"\n" if "\n" in original else r"\\n").finditer(original, places[at - 1] if at else 0)
    # The gap begins after the line end that follows what was kept.
    last = list(islice(ends, missing["line"] + bool(at)))[-1:] if missing["line"] else []
    end = (last[0].start() if last else start - 1) + missing["character"]
    return len("".join(original[start:end].split()))


def _found(dense: str, stretch: str, at: int, hint: int) -> Iterator[tuple[int, int]]:
    """If the stretch is not there whole, as when a secret in it is masked another way, its halves may be."""
    start = dense.find(stretch, max(at, hint))
    start = dense.find(stretch, at) if start < 0 else start
    if stretch and start >= 0:
        yield start, start + len(stretch)
    elif len(stretch) >= 2 * _SHORTEST:
        for half in (stretch[: len(stretch) // 2], stretch[len(stretch) // 2 :]):
            for start, end in _found(dense, half, at, at):
                yield start, (at := end)

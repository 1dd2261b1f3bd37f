"""Clip logs, code, diffs and prose by choosing among their lines and sentences."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from threadkeep.compaction.clip import markers
from threadkeep.compaction.clip.outline import Outline
from threadkeep.compaction.clip.relevance import Relevance
from threadkeep.extract.errors import find_errors

_NO_DIGITS = str.maketrans("", "", "0123456789")
_REPEATS = 2  # How often lines that differ only in their numbers are shown before they are folded.
_FIRST_CLAIM = 0.7  # The share of the room that matches and errors may take before anything else gets a turn.
# How the rest is shared: the opening, the ending, and the skeleton of signatures or headers.
_SHARES = {"log": (1, 1.5, 0), "code": (1, 0.2, 4), "diff": (0.1, 0, 3), "prose": (2, 1, 0.7)}


class LineClipper:
    """Ranks a text's pieces once, then renders the best of them at any size."""

    def __init__(self, text: str, relevance: Relevance, room: int) -> None:
        self._outline = outline = Outline(text, longest=min(max(room * 2 // 3, 16), 500))
        self._kept = relevance.kept(outline.bounds)
        self._matches = relevance.matches(outline.bounds)
        errors = find_errors(text) if outline.kind != "diff" else []
        if outline.kind == "code":
            errors = [error for error in errors if not text[error.start].isspace()]
        self._errors = list(self._unrepeated((outline.at(error.start) for error in errors), 1))
        self._folded: dict[bool, list[int]] = {}
        self._earlier = {
            outline.at(gap.start()): markers.amounts(gap)
            for gap in markers.GAP.finditer(text)
            if outline[outline.at(gap.start())].strip() == gap[0]
        }

    def render(self, room: int) -> str:
        """The most useful pieces that fit in about `room` characters, in order, with a marker in each gap."""
        outline = self._outline
        choice = _Choice(outline, room, barred=self._earlier.keys())
        leads = [i for pair in zip_longest(self._matches, self._errors) for i in pair if i is not None]
        for i in chain(self._kept, leads[:2]):
            choice.add(i)
        for i in chain(leads[:1] and outline.headers(leads[0]), leads[2:]):
            if choice.spent > room * _FIRST_CLAIM or not choice.add(i):
                break
        forwards, backwards = range(outline.size), range(outline.size - 1, -1, -1)
        head, tail, skeleton = _SHARES[outline.kind]
        for i in (0, outline.size - 1) if outline.kind in ("log", "prose") else (0,):
            choice.add(i)
        choice.share(
            (head, self._fold(forwards) if outline.kind == "log" else forwards),
            (tail, self._fold(backwards) if outline.kind == "log" else backwards),
            (skeleton, outline.skeleton()),
            (5, outline.changes()),
            (3, self._surroundings([*self._kept[:4], *leads[:6]])),
            (1, (j for i in leads for j in (*outline.headers(i), i))),
        )
        choice.share((head, forwards), (tail, backwards))
        return self._join(sorted(choice.pieces))

    def _surroundings(self, centres: list[int]) -> Iterator[int]:
        """Ever wider context, more of it below: a body follows its signature, and details follow an error."""
        outline = self._outline
        for centre in centres:
            yield from outline.headers(centre)
        for distance in range(1, 25 if outline.kind == "code" else 5):
            for centre in centres:
                near = (centre + 2 * distance - 1, centre - distance, centre + 2 * distance)
                yield from (i for i in near if 0 <= i < outline.size)

    def _fold(self, order: range) -> list[int]:
        """The pieces from one end, less the repeats. The search for new kinds of line is bounded and done once."""
        if (order.step > 0) not in self._folded:
            self._folded[order.step > 0] = list(
                self._unrepeated(order[: min(len(order) * 3 // 5 + 1, 20_000)], _REPEATS)
            )
        return self._folded[order.step > 0]

    def _unrepeated(self, pieces: Iterable[int], allowed: int) -> Iterator[int]:
        seen: dict[str, int] = {}
        for i in pieces:
            shape = self._outline[i].translate(_NO_DIGITS)
            seen[shape] = times = seen.get(shape, 0) + 1
            if times <= allowed:
                yield i

    def _join(self, pieces: list[int]) -> str:
        outline = self._outline
        parts: list[str] = []
        done = 0
        for i in [*pieces, outline.size]:
            if i > done:
                gap = self._gap(done, i)
                parts.append("\n" + gap if parts and gap.startswith("[threadkeep") and parts[-1][-1] != "\n" else gap)
            if i < outline.size:
                parts.append(outline[i])
            done = i + 1
        return "".join(parts)

    def _gap(self, first: int, last: int) -> str:
        """What stands for the pieces from `first` up to `last`: a marker, or the text itself if that is no longer."""
        outline = self._outline
        text, start, end = outline.text, outline.bounds[first], outline.bounds[last]
        earlier = [i for i in range(first, last) if i in self._earlier] if self._earlier else []
        if end - start <= markers.WIDTH and not earlier and last - first < outline.size:
            return text[start:end]
        at_end = last == outline.size
        if (first == 0 or text[start - 1] == "\n") and (at_end or text[end - 1] == "\n") and "\n" in text[start:end]:
            missing = Counter(line=text.count("\n", start, end - 1) + 1 - len(earlier))
        else:
            missing = Counter(character=end - start - sum(len(outline[i]) for i in earlier))
        for i in earlier:
            missing += self._earlier[i]
        similar = first > 0 and last - first > 2 and not earlier and "line" in missing and self._alike(first - 1, last)
        return markers.marker(missing, similar=similar) + ("" if at_end else "\n")

    def _alike(self, first: int, last: int) -> bool:
        outline = self._outline
        shape = outline[first].translate(_NO_DIGITS)
        if not all(outline[i].translate(_NO_DIGITS) == shape for i in islice(range(first + 1, last), 3)):
            return False
        return outline.text[outline.bounds[first] : outline.bounds[last]].translate(_NO_DIGITS) == shape * (
            last - first
        )


class _Choice:
    """A growing set of pieces, and what they cost together with the markers between them."""

    def __init__(self, outline: Outline, room: int, barred: Iterable[int]) -> None:
        self.pieces: set[int] = set()
        self.spent = markers.WIDTH
        self._outline, self._room, self._barred = outline, room, set(barred)

    def add(self, i: int) -> bool:
        """Take piece `i`; false if there is no room for it."""
        if i in self.pieces or i in self._barred:
            return True
        bounds = self._outline.bounds
        # The piece splits a gap in two, and a gap costs its marker or its text, whichever is less.
        before, after = self._gap_width(i, -1), self._gap_width(i, 1)
        size = bounds[i + 1] - bounds[i]
        cost = size + before + after - min(before + size + after, markers.WIDTH)
        if self.spent + cost > self._room:
            return False
        self.pieces.add(i)
        self.spent += cost
        return True

    def share(self, *streams: tuple[float, Iterable[int]]) -> None:
        """Take from each stream in proportion to its weight, until it ends or its next piece does not fit."""
        queue = [(0.0, n, weight, iter(stream)) for n, (weight, stream) in enumerate(streams) if weight]
        while queue:
            used, n, weight, stream = heapq.heappop(queue)
            spent = self.spent
            i = next((i for i in stream if i not in self.pieces), None)
            if i is not None and self.add(i):
                heapq.heappush(queue, (used + (self.spent - spent) / weight, n, weight, stream))

    def _gap_width(self, i: int, step: int) -> int:
        bounds, width = self._outline.bounds, 0
        i += step
        while width < markers.WIDTH and 0 <= i < self._outline.size and i not in self.pieces:
            width += bounds[i + 1] - bounds[i]
            i += step
        return min(width, markers.WIDTH)

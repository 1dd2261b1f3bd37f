"""Clip JSON so that it stays JSON. What is kept is copied from the source, so numbers and spacing do not change."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import chain, zip_longest
from typing import NamedTuple

from threadkeep.compaction.clip import markers
from threadkeep.compaction.clip.lines import LineClipper
from threadkeep.compaction.clip.relevance import Relevance

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_DEEPEST = 24  # Each level reads its children again, so the depth bounds the work.
_RECORD = 40  # An object with more keys than this is a table, and is clipped like an array.
_STUB = 2 * markers.WIDTH
_ERROR = re.compile(
    r"""
    "(?: (?:errors?|exception|error_?message)":\ ?(?:"[^"]|\{\s*"|\[\s*["{]|true)
       | (?:status|level|severity|state|result|outcome|conclusion)":\ ?"(?i:error|fail|fatal|critical)
       | (?:ok|success|passed)":\ ?false | status(?:_?[cC]ode)?":\ ?[45]\d\d\b
       | (?:\w{0,40}(?:Error|Exception):|ERROR|FAILED|Traceback)\ )
    """,
    re.VERBOSE,
)


class _Children(NamedTuple):
    bounds: list[int]  # Where each child starts, key included, and where the last one ends.
    values: list[tuple[int, int]]
    leads: list[int]  # The children that must stay, match the query or hold errors, best first.
    earlier: dict[int, Counter[str]]  # The children that are markers from an earlier clipping.


def is_json(text: str) -> bool:
    """Whether the text is one JSON array or object."""
    if not text.lstrip().startswith(("[", "{")) or not text.rstrip().endswith(("]", "}")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


class TreeClipper:
    """Shares the room out from the root down, reading only the containers that it has to cut."""

    def __init__(self, text: str, relevance: Relevance) -> None:
        self._text, self._relevance = text, relevance
        self._errors = [match.start() for match in _ERROR.finditer(text)]
        self._containers: dict[int, _Children] = {}
        self._strings: dict[int, LineClipper] = {}

    def render(self, room: int) -> str:
        """The document in about `room` characters."""
        text = self._text
        return self._value(len(text) - len(text.lstrip()), len(text.rstrip()), room, 0)

    def _value(self, start: int, end: int, room: int, depth: int) -> str:
        text = self._text
        if end - start <= max(room, markers.WIDTH):
            return text[start:end]
        if text[start] == '"':
            return self._string(start, end, room)
        if text[start] in "[{" and depth < _DEEPEST:
            return self._container(start, end, room, depth)
        return f'"{markers.marker(Counter(character=end - start))}"'

    def _string(self, start: int, end: int, room: int) -> str:
        if start not in self._strings:
            value = json.loads(self._text[start:end])
            relevance = Relevance(value, self._relevance.query, self._relevance.keep)
            self._strings[start] = LineClipper(value, relevance, room)
        clipped = json.dumps(self._strings[start].render(room * 9 // 10), ensure_ascii=False)
        return clipped.encode("utf-8", "backslashreplace").decode()  # A lone surrogate goes back to its escape.

    def _container(self, start: int, end: int, room: int, depth: int) -> str:
        text = self._text
        children = self._children(start, end)
        bounds, values = children.bounds, children.values
        if not values:
            return text[start] + text[end - 1]
        is_object = text[start] == "{"
        shares = _allot(children, room - (bounds[0] - start) - (end - bounds[-1]), is_object=is_object)
        parts = []
        done = 0
        for i in [*sorted(shares), len(values)]:
            if i > done:
                earlier = [amount for j, amount in children.earlier.items() if done <= j < i]
                missing = sum(earlier, Counter({"key" if is_object else "item": i - done - len(earlier)}))
                note = markers.marker(missing)
                # Two gaps of one size would make the same key twice.
                while is_object and f'"{note}": null' in parts:
                    note += " "
                parts.append(f'"{note}": null' if is_object else f'"{note}"')
            if i < len(values):
                key = text[bounds[i] : values[i][0]]
                parts.append(key + self._value(*values[i], shares[i] - len(key), depth + 1))
            done = i + 1
        separator = text[values[0][1] : bounds[1]] if len(values) > 1 else ","
        return text[start : bounds[0]][:80] + separator.join(parts) + text[bounds[-1] : end][-80:]

    def _children(self, start: int, end: int) -> _Children:
        if start in self._containers:
            return self._containers[start]
        text = self._text
        bounds: list[int] = []
        values, earlier = [], {}
        at = self._skip(start + 1)
        while at < end - 1:
            if text.startswith('"[threadkeep', at) and (gap := markers.GAP.match(text, at + 1)):
                earlier[len(bounds)] = markers.amounts(gap)
            bounds.append(at)
            if text[start] == "{":
                at = self._skip(_DECODER.raw_decode(text, at)[1])
            values.append((at, _DECODER.raw_decode(text, at)[1]))
            at = self._skip(values[-1][1])
        bounds.append(values[-1][1] if values else at)
        inside = self._errors[bisect_left(self._errors, bounds[0]) : bisect_left(self._errors, bounds[-1])]
        errors = [bisect_right(bounds, at) - 1 for at in inside]
        paired = chain.from_iterable(zip_longest(self._relevance.matches(bounds), errors))
        leads = [i for i in dict.fromkeys(chain(self._relevance.kept(bounds), paired)) if i is not None]
        self._containers[start] = _Children(bounds, values, leads, earlier)
        return self._containers[start]

    def _skip(self, at: int) -> int:
        between = _BETWEEN.match(self._text, at)
        return between.end() if between else at


def _allot(children: _Children, room: int, *, is_object: bool) -> dict[int, int]:
    """Which children to show, and how many characters each may take."""
    bounds, values, leads = children.bounds, children.values, children.leads
    total = len(values)
    # A record shows every key, if only with a stub. A list shows fewer items and keeps them whole.
    is_record = is_object and total <= _RECORD
    least = _STUB if is_record else max(room // 3, 3 * _STUB)
    shares: dict[int, int] = {}
    left = room - markers.WIDTH
    for turn, i in enumerate(chain(leads[:2], [0], leads[2:], [] if is_record else [1, total - 1], range(total))):
        if i in shares or i in children.earlier or not 0 <= i < total:
            continue
        wanted = max(least, room // 2) if leads and turn == 0 else least
        share = min(bounds[i + 1] - bounds[i], values[i][0] - bounds[i] + wanted)
        if not shares and left > _STUB:
            share = min(share, left)
        gaps = (i > 0 and i - 1 not in shares) + (i < total - 1 and i + 1 not in shares) - 1
        cost = share + gaps * markers.WIDTH
        if cost <= left:
            shares[i] = share
            left -= cost
        elif not is_record and turn > 3:
            break
    # Level up what was cut, the smallest first, since each leaves what it does not need to the others.
    favoured = set(leads[:3])
    cut = sorted((bounds[i + 1] - bounds[i] - share, i) for i, share in shares.items())
    weights = sum(4 if i in favoured else 1 for _, i in cut)
    for lacking, i in cut:
        weight = 4 if i in favoured else 1
        extra = min(lacking, max(left, 0) * weight // weights)
        shares[i] += extra
        left, weights = left - extra, weights - weight
    return shares

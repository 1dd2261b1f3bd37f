"""Which parts of a text a request is about."""

import json
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from threadkeep.extract.terms import terms

_MOST_TERMS = 48  # Each costs a pass over the text.
_STRONG = 0.5  # A part matches if it scores this share of the best part's score.


class Relevance:
    """The places in one text where the query's terms and the `keep` substrings occur."""

    def __init__(self, text: str, query: str, keep: Sequence[str]) -> None:
        self.query, self.keep = query, keep
        self._kept = [[(at, at + len(part)) for at in islice(_find(text, part), 200)] for part in keep if part]
        self._places = _term_places(text, query) if query else []

    def kept(self, bounds: Sequence[int]) -> list[int]:
        """The parts that a `keep` substring touches, with the first occurrence of each before any second one.

        Part `i` runs from `bounds[i]` to `bounds[i + 1]`.
        """
        found = []
        for spans in self._kept:
            inside = [(start, end) for start, end in spans if bounds[0] <= start and end <= bounds[-1]]
            for turn, (start, end) in enumerate(inside):
                found += [(turn, i) for i in range(bisect_right(bounds, start) - 1, bisect_left(bounds, end))]
        return list(dict.fromkeys(i for _, i in sorted(found, key=lambda pair: pair[0])))

    def matches(self, bounds: Sequence[int]) -> list[int]:
        """The parts that match the query, best first. A term weighs more the fewer parts hold it."""
        total = len(bounds) - 1
        scores: defaultdict[int, float] = defaultdict(float)
        for places in self._places:
            inside = places[bisect_left(places, bounds[0]) : bisect_left(places, bounds[-1])]
            parts = {bisect_right(bounds, at) - 1 for at in inside}
            if parts and len(parts) <= max(1, total // 2):
                # Squared, so that one rare term beats several commonplace ones.
                weight = math.log(1 + total / len(parts)) ** 2
                for i in parts:
                    scores[i] += weight
        least = max(scores.values(), default=0) * _STRONG
        return sorted((i for i, score in scores.items() if score >= least), key=lambda i: (-scores[i], i))


def _term_places(text: str, query: str) -> list[list[int]]:
    lower = text.replace("İ", "i").lower()  # The one letter whose lower case is longer, which would shift offsets.
    wanted = _query_terms(query)
    if "\\u" in lower:
        wanted += [json.dumps(term)[1:-1] for term in wanted if not term.isascii()]
    # The rarest terms say the most and cost the least, so the common ones are what a limit on the work drops.
    allowance = 5000 + len(text) // 100
    places = []
    for occurrences, term in sorted((lower.count(term), term) for term in wanted):
        allowance -= occurrences
        if allowance < 0:
            break
        if occurrences:
            places.append([at for at in _find(lower, term) if _is_word(text, at, at + len(term))])
    return places


def _query_terms(query: str) -> list[str]:
    """Of a long request, the identifiers and numbers, and then the words nearest to either end."""
    found = list(dict.fromkeys(terms(query if len(query) < 8000 else f"{query[:4000]} {query[-4000:]}")))
    order = sorted(range(len(found)), key=lambda i: min(i, len(found) - 1 - i) / (1 if found[i].isalpha() else 4))
    return [found[i] for i in order[:_MOST_TERMS]]


def _find(text: str, part: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + len(part))


def _is_word(text: str, start: int, end: int) -> bool:
    """Whether a hit is a whole number, or starts a word or hump: "port" is not found in "import"."""
    first, before, after = text[start], text[start - 1 : start], text[end : end + 1]
    if text[end - 1].isdigit() and after.isdigit():
        return False
    if first.isdigit():
        return not before.isdigit() or text[max(0, start - 12) : start].rstrip("0")[-1:] not in "123456789."
    if end - start < 3 and first.isascii() and after.islower():
        return False
    if not (first.isascii() and first.isalpha() and before.isascii() and before.isalpha()):
        return True
    return (first.isupper() and before.islower()) or text.endswith("\\", 0, start - 1) or end - start > 7

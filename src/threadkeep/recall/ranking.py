"""The second pass: a weighted sum of features for each candidate, read as the log-odds that it is wanted.

Most features are the best of the passage's whole message. So a message that answers comes back whole, with its steps,
its list or its code, before scraps of others that only share its words.
"""

from dataclasses import dataclass

import numpy as np

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import products, unit_rows
from threadkeep.recall import cues
from threadkeep.recall.candidates import Candidates
from threadkeep.recall.index import Index
from threadkeep.recall.matching import dot, vectors_of, word_matches
from threadkeep.recall.passages import LONGEST
from threadkeep.recall.query import Query
from threadkeep.recall.segment import ROLES, Array
from threadkeep.recall.table import PassageTable

WEIGHTS = {
    "terms": 0.7,
    "identifier": 6.0,
    "meaning": 1.2,
    "words": 2.0,
    "words nearby": 3.9,
    "answers": 0.9,
    "like the best": 1.8,
    "kind of answer": 1.6,
    "thread": 2.3,
    "thread meaning": 1.4,
    "crowded thread": -0.9,
    "speaker": 1.5,
    "first person": 1.1,
    "date": 4.0,
    "tool output": -1.5,
    "long message": -2.1,
}
"""docs/recall.md explains the features and how the weights were chosen."""

_NEAR_WORD, _NEAR_MEANING = 0.3, 0.2
_BEST = 10
_LONG = 4000  # Beyond so many characters, length says no more against a message.


@dataclass(frozen=True)
class Evidence:
    """Each array has a value for each candidate."""

    features: dict[str, Array]
    related: Array
    """Whether anything at all ties it to the query."""


def weigh(index: Index, query: Query, pool: Candidates) -> Evidence:
    table, rows = index.table, pool.rows
    said, role = table["cues"][rows], table["role"][rows]
    # Tool results and the user's words may share a number, and are two messages here.
    thread, message = _groups(table["thread"][rows]), _groups(table["number"][rows] * len(ROLES) + role)
    previous, following, earlier, later = _neighbours(table, rows)

    vectors, matches = vectors_of(index, rows), word_matches(index, query, rows)
    cosines, shares = dot(vectors, pool.vector), pool.weights / max(pool.weights.sum(), 1e-6)
    match = pool.bm25 + _of_best(cosines) + _of_best(dot(matches, shares))
    # In a small scope the middling passage may be a good one, so blanks are counted in.
    match = _of_best(np.maximum(match - np.median(np.append(match, np.zeros(_BEST))), 0))
    near = [0.9 * _at(matches, previous), 0.8 * _at(matches, following), 0.8 * _at(matches, earlier)]
    nearby = np.maximum.reduce([matches, *near, 0.7 * _at(matches, later)])
    # What counts against a passage in general does not count against one that holds every word of the query.
    doubt = 1 - dot(matches == 1, shares) ** 3
    shares *= np.sqrt(query.strengths)

    of_message = {
        "words": _of_best(dot(_best_in(message, matches), shares)),
        "words nearby": _of_best(dot(nearby, shares)),
        "answers": _at(match * (said & cues.ASKS > 0), previous),
        "like the best": _like_the_best(vectors, 3 * match + pool.speaker + pool.date),
        "kind of answer": _kind_of_answer(query, said),
        "first person": pool.speaker * (role == ROLES.index("user")) * (said & cues.SELF > 0),
    }
    features = {name: _best_in(message, values) for name, values in of_message.items()} | {
        "terms": pool.bm25,
        "identifier": pool.identifier,
        "meaning": _of_best(cosines),
        "thread": _best_in(thread, match),
        "thread meaning": _best_in(thread, _of_best(cosines)),
        "crowded thread": np.log1p(np.minimum(np.bincount(thread, match**2), 12))[thread],
        "speaker": pool.speaker,
        "date": pool.date,
        "tool output": doubt * (role == ROLES.index("tool")),
        "long message": doubt * np.log1p(np.minimum(_message_lengths(table, rows), _LONG) / LONGEST),
    }
    related = (nearby >= _NEAR_WORD).any(axis=1) | (cosines >= _NEAR_MEANING) | (pool.date > 0.3)
    related |= pool.speaker * bool(query.speakers) > 0
    return Evidence(features, _best_in(message, related))


def _message_lengths(table: PassageTable, rows: Array) -> Array:
    """Where the last passage of each one's message ends."""
    last = np.searchsorted(table["number"], table["number"][rows], "right") - 1
    lengths: Array = np.maximum(table["end"][last], table["end"][rows])
    return lengths


def _groups(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1]


def _best_in(groups: Array, values: Array) -> Array:
    """For each candidate, the highest of its group's values, or zero."""
    best = np.zeros_like(values)
    np.maximum.at(best, groups, values)
    found: Array = best[groups]
    return found


def _neighbours(table: PassageTable, rows: Array) -> tuple[Array, Array, Array, Array]:
    """Where in `rows` each one's first and second neighbours are, or len(rows) if they are not there."""
    places = []
    for side in ("before", "after"):
        wanted = table[side][rows]
        place = np.searchsorted(rows, wanted)
        places.append(np.where(_at(rows, place) == wanted, place, len(rows)))
    previous, following = places
    return previous, following, np.append(previous, len(rows))[previous], np.append(following, len(rows))[following]


def _at(values: Array, places: Array) -> Array:
    """Zero for the place just past the end."""
    found: Array = np.concatenate([values, np.zeros_like(values[:1])])[places]
    return found


def _of_best(values: Array) -> Array:
    """As a share of the best, unless even that is next to nothing."""
    shares: Array = values / max(values.max(), 0.1)
    return shares


def _like_the_best(vectors: Vectors, scores: Array) -> Array:
    """The best passages lend their words to the query, which finds the rest of a story told in several places."""
    best = np.argsort(-scores, kind="stable")[:_BEST]
    centred = unit_rows(vectors - vectors.mean(axis=0))
    likeness = products(centred, centred[best])
    likeness[likeness > 0.98] = 0
    found: Array = np.maximum((likeness * np.exp(2 * (scores[best] - scores[best[0]]))).max(axis=1), 0)
    return found


def _kind_of_answer(query: Query, said: Array) -> Array:
    """A time for "when", a number for "how many", and otherwise a name."""
    fits = 1.0 * (said & cues.WHEN > 0) if query.asks_when else 0.25 * (said & cues.NAME > 0)
    found: Array = fits + 0.35 * query.asks_number * (said & cues.NUMBER > 0)
    return found

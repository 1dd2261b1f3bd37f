"""The second pass: a weighted sum of features for each candidate, read as the log-odds that it is wanted."""

from dataclasses import dataclass

import numpy as np

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import products, unit_rows
from threadkeep.recall import cues
from threadkeep.recall.candidates import Candidates
from threadkeep.recall.index import Index
from threadkeep.recall.matching import dot, vectors_of, word_matches
from threadkeep.recall.query import Query
from threadkeep.recall.segment import ROLES, Array
from threadkeep.recall.table import Table

WEIGHTS = {
    "terms": 1.0,
    "identifier": 6.0,
    "words": 0.8,
    "meaning": 1.0,
    "words nearby": 4.0,
    "answers": 1.4,
    "follows": 1.6,
    "message": 0.5,
    "thread": 2.3,
    "thread meaning": 1.6,
    "crowded thread": -1.2,
    "like the best": 2.2,
    "speaker": 2.1,
    "first person": 0.8,
    "assistant": -1.0,
    "date": 4.9,
    "kind of answer": 1.7,
    "fragment": -1.1,
}
"""docs/recall.md explains the features and how the weights were chosen."""
MODEL_WEIGHTS = WEIGHTS | {"meaning": 2.1, "thread meaning": 0.7, "words": 1.5, "thread": 3.0, "crowded thread": -1.6}
"""A model's vectors deserve more trust than static ones."""
GLANCE_WEIGHTS = WEIGHTS | {"terms": 3.0, "meaning": 3.0}
"""At a glance, these two stand in for the features that are left out."""

_NEAR_WORD, _NEAR_MEANING = 0.3, 0.2
_BEST = 10


@dataclass(frozen=True)
class Evidence:
    """Each array has a value for each candidate."""

    features: dict[str, Array]
    related: Array
    """Whether anything at all ties it to the query."""


def glance(index: Index, query: Query, pool: Candidates) -> Evidence:
    """Only what each passage shows by itself. That is enough to find one that clearly matches."""
    cosines = dot(vectors_of(index, pool.rows), pool.vector)
    features = _plain_features(index.table, query, pool, cosines) | {"fragment": index.table["start"][pool.rows] > 0}
    return Evidence(features, np.ones(len(pool.rows), bool))


def weigh(index: Index, query: Query, pool: Candidates) -> Evidence:
    table, rows = index.table, pool.rows
    vectors = vectors_of(index, rows)
    cosines, matches = dot(vectors, pool.vector), word_matches(index, query, rows)
    shares = pool.weights / max(pool.weights.sum(), 1e-6)
    meaning, words = _of_best(cosines), dot(matches, shares)
    match = pool.bm25 + meaning + _of_best(words)
    # In a small scope the middling passage may be a good one, so blanks are counted in.
    match = _of_best(np.maximum(match - np.median(np.append(match, np.zeros(_BEST))), 0))
    previous, following, earlier, later = _neighbours(table, rows)
    near = [0.9 * _at(matches, previous), 0.8 * _at(matches, following), 0.8 * _at(matches, earlier)]
    nearby = np.maximum.reduce([matches, *near, 0.7 * _at(matches, later)])
    said, number = table["cues"][rows], table["number"][rows]
    thread, message = (np.unique(ids, return_inverse=True)[1] for ids in (table["thread"][rows], number))
    features = _plain_features(table, query, pool, cosines) | {
        "words": words,
        "words nearby": _of_best(dot(nearby, shares * np.sqrt(query.strengths))),
        "answers": _at(match * (said & cues.ASKS > 0), previous),
        "follows": _at(match, earlier) / (1 + table["bytes"][rows] / 150),
        "message": _best_in(message, match),
        "thread": _best_in(thread, match),
        "thread meaning": _best_in(thread, meaning),
        "crowded thread": np.log1p(np.minimum(np.bincount(thread, match**2), 12))[thread],
        "like the best": _like_the_best(vectors, 3 * match + pool.speaker + pool.date),
        "fragment": (table["start"][rows] > 0) | (_at(number, following) == number),
    }
    related = (nearby >= _NEAR_WORD).any(axis=1) | (cosines >= _NEAR_MEANING) | (pool.date > 0.3)
    related |= pool.speaker * bool(query.speakers) > 0
    return Evidence(features, related)


def _plain_features(table: Table, query: Query, pool: Candidates, cosines: Array) -> dict[str, Array]:
    said, role = table["cues"][pool.rows], table["role"][pool.rows]
    return {
        "terms": pool.bm25,
        "identifier": pool.identifier,
        "meaning": _of_best(cosines),
        "speaker": pool.speaker,
        "first person": pool.speaker * (role == ROLES.index("user")) * (said & cues.SELF > 0),
        "assistant": (role == ROLES.index("assistant")) & (not query.about_assistant),
        "date": pool.date,
        "kind of answer": _kind_of_answer(query, said),
    }


def _neighbours(table: Table, rows: Array) -> tuple[Array, Array, Array, Array]:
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


def _best_in(groups: Array, values: Array) -> Array:
    best = np.zeros(len(groups), values.dtype)
    np.maximum.at(best, groups, values)
    found: Array = best[groups]
    return found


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

"""The first pass: narrow all passages down to the few hundred that deserve a close look."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import unit_rows
from threadkeep.recall import matching
from threadkeep.recall.index import Index
from threadkeep.recall.query import Query
from threadkeep.recall.segment import ROLES, Array
from threadkeep.recall.table import NONE, PassageTable

_SPEAKER_WORD, _DATE_WORD = 0.1, 0.3  # People seldom say their own name, or the date.
_OWN_WORD = 0.3  # It comes on top of the plain word.
_IDENTIFIER = 1.5  # The whole must outweigh its parts.
_COSINE = 2.0
_REACH = (1, 2, 16, 16, 16, 16)  # One in so many of the best passages brings its first, second... neighbours.
_ROUNDS = 4


@dataclass(frozen=True)
class Candidates:
    rows: Array
    """Sorted rows of the table. The next four arrays have a value for each."""
    bm25: Array
    identifier: Array
    speaker: Array
    date: Array
    holders: Array
    """How many passages hold each query term."""
    weights: Array
    """How much each query term tells: little if it is common, or about who or when rather than what."""
    vector: Vectors
    """The query's."""


def candidates(index: Index, query: Query, vector: Vectors | None, wanted: int, exclude: Collection[int]) -> Candidates:
    """The `wanted` best distinct passages by cheap scores, and their neighbours."""
    table = index.table
    topical = np.select(
        [query.is_speaker, query.is_date, query.is_own, query.is_identifier],
        [_SPEAKER_WORD, _DATE_WORD, _OWN_WORD, _IDENTIFIER],
        1.0,
    )
    allowed = _allowed(table["number"], exclude)
    held = matching.postings(index, query.terms)
    bm25, holders = matching.bm25(table, held, topical, allowed)
    bm25 /= max(bm25.max(), 1e-6)
    weights = (topical * matching.rarity(np.maximum(holders, 1), len(table))).astype(np.float32)
    vector = unit_rows((matching.dot(query.vectors.T, weights) if vector is None else vector)[None])[0]
    speaker, date = _speaker(table, query), matching.nearness(table["day"], query.periods)
    known = bm25 + 0.6 * speaker + 0.8 * date
    rough = np.where(allowed, known + _COSINE * matching.rough_cosines(index, vector), np.float32(-np.inf))
    rows = np.sort(_best_distinct(rough, table["key"], 5 * wanted))
    exact = known[rows] + _COSINE * matching.dot(matching.vectors_of(index, rows), vector) if len(rows) else rows
    rows = _with_neighbours(table, rows[np.argsort(exact, kind="stable")[::-1][:wanted]])
    rows = rows[allowed[rows]]
    named = matching.identifiers(query, held, holders, rows)
    return Candidates(rows, bm25[rows], named, speaker[rows], date[rows], holders, weights, vector)


def _with_neighbours(table: PassageTable, best_first: Array) -> Array:
    found = [best_first]
    for side in ("before", "after"):
        rows = best_first
        for share in _REACH:
            rows = table[side][rows[: len(best_first) // share + 1]]
            found.append(rows := rows[rows != NONE])
    return np.unique(np.concatenate(found))


def _speaker(table: PassageTable, query: Query) -> Array:
    """1 where the speaker is the one asked about."""
    if query.speakers:
        return np.isin(table["author"], query.speakers).astype(np.float32)
    if query.about_user or query.about_assistant:
        asked = "user" if query.about_user else "assistant"
        # What tools returned happened to both of them.
        by_role: Array = np.array([0.5 if role == "tool" else role == asked for role in ROLES], np.float32)
        return by_role.take(table["role"])
    return np.zeros(len(table), np.float32)


def _allowed(numbers: Array, exclude: Collection[int]) -> Array:
    allowed = np.ones(len(numbers), bool)
    if len(exclude):
        excluded = np.fromiter(exclude, np.int64, len(exclude))
        starts = np.searchsorted(numbers, excluded)
        allowed[matching.runs(starts, np.searchsorted(numbers, excluded, "right") - starts)] = False
    return allowed


def _best_distinct(scores: Array, keys: Array, wanted: int) -> Array:
    """Among equals the newest wins. Overwrites `scores`."""
    found = []
    for _ in range(_ROUNDS):
        place = max(0, len(scores) - 2 * wanted)
        least = max(np.partition(scores, place)[place], np.float32(-1e9))
        rows = np.append(np.flatnonzero(scores == least)[-2 * wanted :], np.flatnonzero(scores > least))[::-1]
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        found.append(rows[np.sort(np.unique(keys[rows], return_index=True)[1])][:wanted])
        wanted -= len(found[-1])
        if not place or not len(rows) or wanted < len(found[0]):
            break
        # Copies of a few passages took most of the places.
        scores[np.isin(keys, keys[found[-1]])] = -np.inf
    return np.concatenate(found)

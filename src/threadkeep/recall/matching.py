"""How well passages match a query: cheaply for all of them, and closely for a few."""

from typing import NamedTuple

import numpy as np

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import products, unit_rows
from threadkeep.recall.dates import Days
from threadkeep.recall.index import Index
from threadkeep.recall.query import Query
from threadkeep.recall.segment import Array, signs_of
from threadkeep.recall.table import PassageTable
from threadkeep.recall.words import token_vectors

_K1, _B = 0.9, 0.4
_DAYS_BEFORE, _DAYS_AFTER = 5, 20


class Postings(NamedTuple):
    """A value in each array for every pair of a term and a passage that holds it."""

    term: Array
    row: Array
    times: Array


def postings(index: Index, terms: Array) -> Postings:
    offset, found = 0, [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.uint8))]
    for segment in index.segments:
        if len(segment.terms):
            places = np.minimum(np.searchsorted(segment.terms, terms), len(segment.terms) - 1)
            starts = segment.term_starts[places]
            sizes = (segment.term_starts[places + 1] - starts) * (segment.terms[places] == terms)
            at = runs(starts, sizes)
            of_term = np.repeat(np.arange(len(terms)), sizes)
            found.append((of_term, segment.holders[at].astype(np.intp) + offset, segment.counts[at]))
        offset += len(segment)
    return Postings(*map(np.concatenate, zip(*found, strict=True)))


def bm25(table: PassageTable, held: Postings, weights: Array, allowed: Array) -> tuple[Array, Array]:
    """The score of every passage, and the number of passages that hold each term. Only `allowed` ones count."""
    of_term, rows, counts = held
    holders = np.bincount(of_term, allowed[rows], len(weights))
    slope = _K1 * _B * len(table) / max(1, table.total_words)
    saturation = counts / (counts + (table["words"][rows] * slope + _K1 * (1 - _B)))
    scores = np.bincount(rows, (weights * rarity(holders, len(table)))[of_term] * saturation, len(table))
    return scores.astype(np.float32) * allowed, holders


def identifiers(query: Query, held: Postings, holders: Array, rows: Array) -> Array:
    """Who asks for a path or a symbol means that very one, and the rarer it is, the surer that is."""
    named = np.flatnonzero(query.is_identifier[held.term])
    if not len(named):
        return np.zeros(len(rows))
    worth = 1 / np.sqrt(np.maximum(holders / 2, 1))
    sums: Array = np.bincount(held.row[named], worth[held.term[named]], rows.max(initial=0) + 1)[rows].clip(max=1)
    return sums


def rarity(holders: Array, passages: int) -> Array:
    idf: Array = np.log1p((passages - holders + 0.5) / (holders + 0.5))
    return idf


def rough_cosines(index: Index, vector: Vectors) -> Array:
    """For every passage, from the share of its vector's signs that agree with those of `vector`."""
    signs = signs_of(vector[None])
    differing = np.concatenate(
        [np.bitwise_count(s.signs ^ signs).sum(axis=0, dtype=np.uint16) for s in index.segments if len(s)]
    )
    cosines: Array = (0.5 - differing * np.float32(1 / len(vector))) * np.float32(np.pi)
    return cosines


def vectors_of(index: Index, rows: Array) -> Vectors:
    """The unit vectors of sorted rows."""
    return unit_rows(np.concatenate([segment.vectors[at] for segment, at in index.split(rows)]).astype(np.float32))


def word_matches(index: Index, query: Query, rows: Array) -> Array:
    """For each of the sorted rows and each query word, the likeness of the closest word there: 1 for the same term."""
    texts, sizes, tokens, lengths, terms, seen = [], [], [], [], [], 0
    for segment, at in index.split(rows):
        starts, size = segment.text_starts[at], segment.text_starts[at + 1] - segment.text_starts[at]
        words = segment.text[runs(starts, size)]
        used, local = _distinct(words, len(segment.word_keys))
        texts.append(local + seen)
        sizes.append(size)
        tokens.append(segment.word_tokens[used])
        lengths.append(segment.word_lengths[used])
        terms.append(segment.word_terms[used])
        seen += len(used)
    size = np.concatenate(sizes)
    matches = np.zeros((len(rows), len(query.terms)), np.float32)
    if not seen or not len(query.terms):
        return matches
    # A word's vector is a sum over tokens, so its dot products are sums over the few tokens in use.
    used, local = _distinct(np.concatenate(tokens).T, len(token_vectors()))
    by_token = products(token_vectors()[used], unit_rows(query.vectors))
    likeness = by_token.take(local, 0).sum(axis=0) / np.maximum(np.concatenate(lengths), 1e-6)[:, None]
    likeness = np.where(np.concatenate(terms)[:, None] == query.terms, 1, np.clip(likeness, 0, 0.95))
    starts = (np.cumsum(size) - size)[size > 0]
    matches[size > 0] = np.maximum.reduceat(likeness.T.take(np.concatenate(texts), 1), starts, axis=1).T
    return matches


def nearness(days: Array, periods: list[Days]) -> Array:
    """1 within a period, fading outside it: slowly after it, since things are told once they have happened."""
    if not periods:
        return np.zeros(len(days), np.float32)
    earliest = days.min()
    calendar = np.arange(earliest, days.max() + 1)
    distances = [
        np.maximum((first.toordinal() - calendar) / _DAYS_BEFORE, (calendar - last.toordinal()) / _DAYS_AFTER)
        for first, last in periods
    ]
    distance = np.min(distances, axis=0).clip(0, 30)
    near: Array = np.where(distance > 0, 0.75 * np.exp(-distance), 1).astype(np.float32)[days - earliest]
    return near


def dot(rows: Array, vector: Array) -> Array:
    """Not `@`, for the reasons that `products` gives."""
    products: Array = np.einsum("...i,i->...", rows, vector)
    return products


def runs(starts: Array, sizes: Array) -> Array:
    """The ranges of these starts and sizes, one after another."""
    places: Array = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return places


def _distinct(numbers: Array, below: int) -> tuple[Array, Array]:
    """As `np.unique` with the inverse, without sorting."""
    places = np.zeros(below, np.intp)
    places[numbers] = 1
    used = np.flatnonzero(places)
    places[used] = np.arange(len(used))
    return used, places[numbers]

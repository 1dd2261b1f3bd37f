"""An immutable piece of the index: the passages of a range of messages, in arrays."""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threadkeep.embeddings import Embedder, Vectors
from threadkeep.errors import UsageError
from threadkeep.recall.corpus import Document
from threadkeep.recall.cues import CuedLexicon, cues_of
from threadkeep.recall.passages import key_of, passage_spans
from threadkeep.recall.words import chunks, owned, word_vectors

VERSION = 6
"""Raise it when the arrays, the passages or the words of a text change: stored segments are then built again."""

ROLES = ("user", "assistant", "tool")
PASSAGE = np.dtype(
    [
        *((name, "<i8") for name in ("number", "key", "thread", "author")),
        *((name, "<i4") for name in ("start", "end", "day", "bytes")),
        *((name, "u1") for name in ("role", "cues")),
    ]
)
Array = NDArray[Any]


@dataclass(frozen=True)
class Segment:
    first: int
    last: int
    authors: list[str]
    passages: Array
    vectors: Array
    """A row of bytes for each passage, scaled so that its largest is 127."""
    signs: Array
    """The signs of `vectors`, 64 to a row and a column for each passage, for a quick first pass."""
    text: Array
    """The words of all passages in order, as rows of the `word_` arrays."""
    text_starts: Array
    word_keys: Array
    word_terms: Array
    word_tokens: Array
    word_lengths: Array
    terms: Array
    """Sorted. The passages that hold a term, and how often, are at its `term_starts` in `holders` and `counts`."""
    term_starts: Array
    holders: Array
    counts: Array

    def __len__(self) -> int:
        return len(self.passages)

    def to_bytes(self) -> bytes:
        """A checksum, the length of a JSON header, the header, then the arrays at multiples of 8 bytes."""
        arrays = [np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)[3:]]
        layout = [("" if each.dtype == PASSAGE else each.dtype.str, each.shape) for each in arrays]
        header = json.dumps([self.first, self.last, self.authors, layout]).encode()
        parts = (part + b" " * (-len(part) % 8) for part in (header, *(each.tobytes() for each in arrays)))
        body = b"".join([len(header).to_bytes(4, "little"), *parts])
        return zlib.crc32(body).to_bytes(4, "little") + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Segment | None:
        """None if `data` is damaged. The arrays share its memory."""
        if len(data) < 16 or zlib.crc32(memoryview(data)[4:]) != int.from_bytes(data[:4], "little"):
            return None
        offset = 8 + int.from_bytes(data[4:8], "little")
        first, last, authors, layout = json.loads(bytes(data[8:offset]))
        arrays = []
        for dtype, shape in layout:
            offset += -offset % 8
            arrays.append(np.frombuffer(data, dtype or PASSAGE, math.prod(shape), offset).reshape(shape))
            offset += arrays[-1].nbytes
        return cls(first, last, authors, *arrays)


def build(
    first: int, last: int, documents: Sequence[Document], lexicon: CuedLexicon, embedder: Embedder | None
) -> Segment:
    """Without an embedder, a passage's vector is the sum of its words' static vectors."""
    cuts = [(doc, span) for doc in documents for span in passage_spans(doc.text)]
    sources, texts = [doc for doc, _ in cuts], [doc.text[start:end] for doc, (start, end) in cuts]
    passages = _passages(sources, [span for _, span in cuts], texts)
    packed = [
        lexicon.packed(chunks(text) + owned(text) if doc.role == "user" else chunks(text))
        for doc, text in zip(sources, texts, strict=True)
    ]
    all_numbers, starts = _without_cues(packed, passages["cues"])
    in_use = np.bincount(all_numbers) > 0
    words, local = lexicon.words(np.flatnonzero(in_use).tolist()), (np.cumsum(in_use) - 1)[all_numbers]
    table = word_vectors(words.tokens)
    vectors = _quantised(embedded(embedder, texts) if embedder and texts else _sums(table, local, starts))
    return _with_postings(
        first=first,
        last=last,
        authors=sorted({doc.author for doc in documents if doc.author != doc.role and doc.role != "tool"}),
        passages=passages,
        vectors=vectors,
        signs=signs_of(vectors),
        text=local,
        text_starts=np.array(starts),
        word_keys=words.keys,
        word_terms=words.terms,
        word_tokens=words.tokens,
        word_lengths=np.sqrt(np.einsum("ij,ij->i", table, table)),
    )


def merge(segments: Sequence[Segment]) -> Segment:
    """One segment for consecutive ones, without reading or embedding their text again."""
    # An empty segment never met the embedder, so its vectors may have another width.
    filled = [segment for segment in segments if len(segment)] or segments[:1]

    def joined(name: str, axis: int = 0) -> Array:
        return np.concatenate([getattr(segment, name) for segment in filled], axis)

    keys, kept, renumbered = np.unique(joined("word_keys"), return_index=True, return_inverse=True)
    offsets = np.cumsum([0, *(len(segment.word_keys) for segment in filled[:-1])])
    return _with_postings(
        first=segments[0].first,
        last=segments[-1].last,
        authors=sorted({author for segment in segments for author in segment.authors}),
        passages=joined("passages"),
        vectors=joined("vectors"),
        signs=joined("signs", 1),
        text=np.concatenate([renumbered[at:][segment.text] for at, segment in zip(offsets, filled, strict=True)]),
        text_starts=np.cumsum(np.concatenate([[0], *(np.diff(segment.text_starts) for segment in filled)])),
        word_keys=keys,
        **{name: joined(name)[kept] for name in ("word_terms", "word_tokens", "word_lengths")},
    )


def embedded(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """What an embedder gives, checked: it may be the caller's own."""
    vectors = np.asarray(embedder.embed([text.encode("utf-8", "replace").decode() for text in texts]), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise UsageError(f"The embedder {embedder.name!r} gave the shape {vectors.shape} for {len(texts)} texts.")
    return np.nan_to_num(vectors, posinf=0, neginf=0)


def passage_key(document: Document, text: str) -> int:
    """The same words from another speaker are another statement."""
    return key_of(f"{document.role} {document.author} {text}")


def signs_of(vectors: Array) -> Array:
    bits = np.packbits(vectors > 0, axis=1)
    padded = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
    padded[:, : bits.shape[1]] = bits
    return np.ascontiguousarray(padded.view("<u8").T)


def _passages(sources: list[Document], spans: list[tuple[int, int]], texts: list[str]) -> Array:
    """Filled a column at a time, which is quicker than a row at a time."""
    keys = {name: key_of(name) for name in {doc.thread for doc in sources} | {doc.author for doc in sources}}
    passages = np.zeros(len(texts), PASSAGE)
    passages["number"] = [doc.number for doc in sources]
    passages["key"] = list(map(passage_key, sources, texts))
    passages["thread"] = [keys[doc.thread] for doc in sources]
    passages["author"] = [keys[doc.author] for doc in sources]
    passages["start"] = [start for start, _ in spans]
    passages["end"] = [end for _, end in spans]
    passages["day"] = [doc.at.toordinal() for doc in sources]
    passages["bytes"] = [len(text if text.isascii() else text.encode("utf-8", "replace")) for text in texts]
    passages["role"] = [ROLES.index(doc.role if doc.role in ROLES else "tool") for doc in sources]
    passages["cues"] = list(map(cues_of, texts))
    return passages


def _without_cues(packed: list[bytes], cues: Array) -> tuple[Array, list[int]]:
    """The numbers of all the words, and where each passage's start. The cues among them are added to `cues`."""
    numbers = np.frombuffer(b"".join(packed), np.intc)
    starts, marks = np.cumsum([0, *map(len, packed)]) // numbers.itemsize, np.flatnonzero(numbers < 0)
    np.bitwise_or.at(cues, np.searchsorted(starts, marks, "right") - 1, (-numbers[marks]).astype(np.uint8))
    return numbers[numbers >= 0].astype(np.intp), (starts - np.searchsorted(marks, starts)).tolist()


def _with_postings(*, text: Array, text_starts: Array, **known: Any) -> Segment:
    terms, term_of_word = np.unique(known["word_terms"], return_inverse=True)
    rows = np.repeat(np.arange(len(text_starts) - 1), np.diff(text_starts))
    pairs, counts = np.unique(term_of_word[text].astype(np.int64) << 32 | rows, return_counts=True)
    return Segment(
        text=_narrow(text),
        text_starts=text_starts.astype(np.int32),
        terms=terms,
        term_starts=np.searchsorted(pairs >> 32, np.arange(len(terms) + 1)).astype(np.int32),
        holders=_narrow(pairs & 0xFFFFFFFF),
        counts=np.minimum(counts, 255).astype(np.uint8),
        **known,
    )


def _narrow(numbers: Array) -> Array:
    return numbers.astype(np.uint16 if numbers.max(initial=0) < 1 << 16 else np.uint32)


def _sums(table: Vectors, words: Array, starts: list[int]) -> Vectors:
    sums = np.zeros((len(starts) - 1, table.shape[1]), np.float32)
    for n, row in enumerate(sums):
        np.add.reduce(table.take(words[starts[n] : starts[n + 1]], 0), 0, out=row)
    return sums


def _quantised(vectors: Vectors) -> Array:
    """Overwrites `vectors`."""
    vectors *= 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    return np.rint(vectors, out=vectors).astype(np.int8)

"""Keeps the segments in step with a corpus: loads the stored ones, builds the missing ones, merges the small."""

from collections.abc import Collection, Iterator

import numpy as np

from threadkeep.embeddings import Embedder
from threadkeep.errors import UsageError
from threadkeep.recall.corpus import Corpus, Document
from threadkeep.recall.cues import CuedLexicon
from threadkeep.recall.segment import VERSION, Array, Segment, build, merge
from threadkeep.recall.table import PassageTable

FULL, FULL_WITH_MODEL = 32_000, 8_000
"""Passages in a segment that is merged no further. An erasure costs building one of these again."""
WORTH_SAVING = 128
"""With static vectors, fewer passages are quicker to index again than to write after each message."""

_READ = 500
_BATCH_CHARS = 12_000_000
_EMBEDDER_BATCH_CHARS = 500_000  # What an embedder has been paid for is saved soon, in case it fails later.
_LEXICON_CHUNKS = 400_000
_FAR_BEHIND = 200


class Index:
    """Not thread-safe."""

    def __init__(self, corpus: Corpus, embedder: Embedder | None) -> None:
        self.kind = f"v{VERSION}:{embedder.name if embedder else 'static'}"
        self._corpus, self._embedder = corpus, embedder
        self._full = FULL_WITH_MODEL if embedder else FULL
        self._reset(None)

    def _reset(self, generation: int | None) -> None:
        self.segments: list[Segment] = []
        self.table = PassageTable()
        self._generation = generation

    @property
    def _next(self) -> int:
        return self.segments[-1].last + 1 if self.segments else 0

    def refresh(self, unwanted: Collection[int] = ()) -> None:
        """The newest messages can wait while they are `unwanted`: one batch later is far cheaper than many now."""
        highest, generation = self._corpus.state()
        if generation != self._generation or highest < self._next - 1:
            self._reset(generation)
        # Another process may have indexed a large arrival already.
        if not self.segments or highest - self._next > max(_FAR_BEHIND, len(self.table) // 100):
            self._load(highest, generation)
        while highest >= self._next and highest in unwanted:
            highest -= 1
        self._build(highest, generation)

    def check_width(self, width: int) -> None:
        known = next((segment.vectors.shape[1] for segment in self.segments if len(segment)), width)
        if width != known:
            raise UsageError(
                f"The index {self.kind!r} holds vectors of {known} numbers, but its embedder now gives {width}. "
                "Another model needs another `name`."
            )

    def split(self, rows: Array) -> Iterator[tuple[Segment, Array]]:
        """Each segment that holds any of the sorted `rows`, with their positions in it."""
        offset = 0
        for segment in self.segments:
            low, high = np.searchsorted(rows, (offset, offset + len(segment)))
            if low < high:
                yield segment, rows[low:high] - offset
            offset += len(segment)

    def _load(self, highest: int, generation: int) -> None:
        pieces = sorted(self._corpus.segments(self.kind), key=lambda piece: (piece[0], -piece[1]))
        if any(first < self._next < last - _FAR_BEHIND for first, last, _ in pieces):
            self._reset(generation)  # Loading everything is quicker than building the part that sticks out.
        for first, last, data in pieces:
            if first >= self._next and last <= highest and (segment := Segment.from_bytes(data)) is not None:
                self._build(first - 1, generation, hole=True)
                self.segments.append(segment)
                self.table.append(segment)

    def _build(self, last: int, generation: int, *, hole: bool = False) -> None:
        lexicon = CuedLexicon()
        for end, documents in self._batches(self._next, last):
            lexicon = lexicon if len(lexicon) < _LEXICON_CHUNKS else CuedLexicon()
            segment = build(self._next, end, documents, lexicon, self._embedder)
            if len(segment):
                self.check_width(segment.vectors.shape[1])
            merged = self._mergeable(len(segment))
            whole = merge([*self.segments[merged:], segment]) if merged < len(self.segments) else segment
            self.segments[merged:] = [whole]
            self.table.append(segment)
            if len(whole) >= (1 if self._embedder or hole else WORTH_SAVING):
                self._corpus.save_segment(self.kind, whole.first, whole.last, whole.to_bytes(), generation)

    def _mergeable(self, size: int) -> int:
        """From where the last segments join a new one. Sizes then halve towards the end, so few segments exist."""
        start = len(self.segments)
        while start and (earlier := len(self.segments[start - 1])) <= min(2 * size + 8, self._full - size):
            start, size = start - 1, size + earlier
        return start

    def _batches(self, first: int, last: int) -> Iterator[tuple[int, list[Document]]]:
        """The documents of a range, a segment's worth at a time, each batch with the last number that it covers."""
        batch: list[Document] = []
        room = limit = _EMBEDDER_BATCH_CHARS if self._embedder else _BATCH_CHARS
        step = _READ
        while first <= last:
            end = min(last, first + step - 1)
            documents = self._corpus.documents(first, end)
            for document in documents:
                if (room <= 0 or len(batch) >= self._full) and document.number != batch[-1].number:
                    yield batch[-1].number, batch
                    batch, room = [], limit
                batch.append(document)
                room -= len(document.text)
            if end == last:
                yield last, batch
            # Numbers may be sparse: reach further while reads come back nearly empty.
            first, step = end + 1, min(step * 4, _READ * 256) if len(documents) < _READ // 8 else _READ

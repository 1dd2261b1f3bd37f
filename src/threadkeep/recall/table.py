"""Every passage of a corpus as a row, in order of arrival, linked to its neighbours in its thread."""

import numpy as np

from threadkeep.recall.segment import PASSAGE, Array, Segment

NONE = -1
_COLUMNS = {
    **{name: PASSAGE[name] for name in PASSAGE.names or ()},
    **dict.fromkeys(("thread", "before", "after"), np.dtype(np.int32)),
    "words": np.dtype(np.float32),
}


class PassageTable:
    """Grows in place, so that a new message costs the same however many came before."""

    def __init__(self) -> None:
        self.authors: set[str] = set()
        self.total_words = 0
        self.threads: dict[int, int] = {}
        """A small number for each thread's key."""
        self._latest: dict[int, int] = {}
        self._size = 0
        self._columns = {name: np.empty(0, dtype) for name, dtype in _COLUMNS.items()}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, column: str) -> Array:
        return self._columns[column][: self._size]

    def append(self, segment: Segment) -> None:
        if not len(segment):
            return
        start, self._size = self._size, self._size + len(segment)
        for name, column in self._columns.items():
            if len(column) < self._size:
                self._columns[name] = np.empty(self._size * 5 // 4, column.dtype)
                self._columns[name][:start] = column[:start]
            if name in (PASSAGE.names or ()) and name != "thread":
                self[name][start:] = segment.passages[name]
        self["words"][start:] = np.diff(segment.text_starts)
        self.total_words += len(segment.text)
        self.authors.update(segment.authors)
        self._link(segment.passages["thread"], start)

    def _link(self, threads: Array, start: int) -> None:
        order = np.argsort(threads, kind="stable")
        keys, opens = np.unique(threads[order], return_index=True)
        rows, closes = order + start, np.append(opens[1:], len(order)) - 1
        numbers = [self.threads.setdefault(key, len(self.threads)) for key in keys.tolist()]
        self["thread"][rows] = np.repeat(numbers, closes - opens + 1)
        before = np.roll(rows, 1)
        before[opens] = [self._latest.get(number, NONE) for number in numbers]
        self["before"][rows] = before
        self["after"][start:] = NONE
        self["after"][before[before != NONE]] = rows[before != NONE]
        self._latest.update(zip(numbers, rows[closes].tolist(), strict=True))

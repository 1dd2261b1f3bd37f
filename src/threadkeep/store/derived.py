"""The questions that are asked of what is derived from the log: compactions, notes, facts and the recall index."""

import json
from collections.abc import Sequence

from threadkeep.store.records import FactRow, LogEntry, Note, SegmentRow, SpanSummary, View
from threadkeep.store.table import Row, Table

_RECENT_VIEWS = 50


class Anchored(Table[Row]):
    """Rows that are numbered within a thread, and hang on one of its messages."""

    def next_number(self, thread: str) -> int:
        [highest] = self.column("MAX(number)", "thread = ?", thread)
        return int(highest or 0) + 1

    def anchors(self) -> list[tuple[str, int, int]]:
        """The thread, number and anchor of each, even if the rest is damaged."""
        return self.values("thread, number, anchor", then="ORDER BY thread, number")

    def hanging_on(self, thread: str, messages: Sequence[int]) -> list[Row]:
        return self.find(f"thread = ? AND anchor IN ({', '.join('?' * len(messages))})", thread, *messages)


class Views(Anchored[View]):
    def of_thread(self, thread: str) -> list[View]:
        return self.find("thread = ?", thread, then="ORDER BY covers, number")

    def trails(self, thread: str, named: tuple[int, int] | None) -> list[tuple[list[tuple[str, int]], int, int]]:
        """The trail, anchor and start of the latest views that a checkpoint names, or else of those without one."""
        where, values, order = "sealed = 0", list[int](), f"number DESC LIMIT {_RECENT_VIEWS}"
        if named:  # `shorten` may have moved its anchor back
            where, values, order = "anchor <= ? AND previous = ?", list(named), f"anchor DESC, {order}"
        rows = self.values("trail, anchor, start", f"thread = ? AND {where}", thread, *values, then=f"ORDER BY {order}")
        rows = [row for row in rows if not named or row[1] == rows[0][1]]
        return [(json.loads(trail), anchor, start) for trail, anchor, start in rows]

    def shorten(self, without: Sequence[int], end: LogEntry) -> None:
        """The views that end in these messages now end before them, at `end`."""
        for view in self.hanging_on(end.thread, without):
            if view.items is not None and view.start <= end.position:
                items = [(at, item) for at, item in view.items if at is None or at <= end.position]
                trail = [(content, before) for content, before in view.trail if before < end.number]
                self.put(view._replace(anchor=end.number, covers=end.position + 1, items=items, trail=trail))

    def erase(self, thread: str) -> None:
        """The rows stay, so that a client which sends one back is still recognised."""
        self.update("thread = ?", thread, items=None, refs=[])


class Notes(Anchored[Note]):
    def of_thread(self, thread: str) -> list[Note]:
        return self.find("thread = ?", thread, then="ORDER BY number")

    def move(self, source: Sequence[int], end: LogEntry) -> None:
        """The notes that hang on these messages now hang on `end`, and stand no later than just after it."""
        for note in self.hanging_on(end.thread, source):
            place = (note.position, note.ahead) if note.position <= end.position else (end.position, False)
            self.change(note.thread, note.number, anchor=end.number, position=place[0], ahead=place[1])


class Summaries(Table[SpanSummary]):
    def inside(self, thread: str, first: int, last: int) -> list[SpanSummary]:
        """Those of smaller spans within this one, in order, and the widest first."""
        where = "thread = ? AND first >= ? AND last <= ? AND last - first < ?"
        return self.find(where, thread, first, last, last - first, then="ORDER BY first, last DESC")


class Facts(Table[FactRow]):
    def changed_since(self, revision: int) -> list[FactRow]:
        return self.find("revision > ?", revision, then="ORDER BY revision, number")

    def save(self, number: int, revision: int, fact: dict[str, object]) -> None:
        """Keeps its count of uses."""
        if self.exists("number = ?", number):
            self.change(number, revision=revision, fact=fact)
        else:
            self.insert([FactRow(number, revision, 0, fact)])

    def uses(self) -> dict[str, int]:
        """How often each fact was recalled, by its id."""
        return {f"f{number}": uses for number, uses in self.values("number, uses", "uses > 0")}

    def count_use(self, number: int) -> None:
        for uses in self.column("uses", "number = ?", number):
            self.change(number, uses=uses + 1)


class Segments(Table[SegmentRow]):
    def of_kind(self, kind: str) -> list[SegmentRow]:
        return self.find("kind = ?", kind, then="ORDER BY first, last")

    def replace(self, segment: SegmentRow) -> None:
        """In place of those that it covers."""
        self.delete("kind = ? AND first >= ? AND last <= ?", segment.kind, segment.first, segment.last)
        self.insert([segment])

    def remove_kind(self, kind: str) -> None:
        self.delete("kind = ?", kind)

    def remove_touching(self, first: int, last: int) -> None:
        self.delete("last >= ? AND first <= ?", first, last)

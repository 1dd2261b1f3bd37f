"""What a model saw beside the full history: one request, as it was sent or as it might have been."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from threadkeep.compaction import driver
from threadkeep.compaction.options import Options
from threadkeep.memory.knowledge.entries import original_text, pieces_of
from threadkeep.memory.threads.outgoing import Placed
from threadkeep.serve.inspector.alignment import aligned
from threadkeep.serve.inspector.timeline import Record, Timeline
from threadkeep.wire import Message, Request, repair
from threadkeep.wire.message import Part
from threadkeep.wire.text import content_text

PAGE = 50
_LONGEST = 20_000  # characters of one message, until the whole of it is asked for
_OURS = {"<threadkeep-checkpoint": "checkpoint", "<threadkeep-memory": "note"}


class SideBySide:
    def __init__(
        self, timeline: Timeline, end: int, sent: Sequence[Message], notes: Sequence[str] = (), record: Record = "whole"
    ) -> None:
        """The index of each of `sent` is its position in the thread, or None if it is ours."""
        self._timeline, self._sent, self._notes, self._record = timeline, sent, notes, record
        self._copies: dict[int | None, list[Message]] = defaultdict(list)
        for piece in sent:
            self._copies[piece.index].append(piece)
        self._fates = [self._fate(at) if record == "whole" else "unknown" for at in range(end + 1)]

    @classmethod
    def as_sent(cls, timeline: Timeline, end: int) -> SideBySide:
        if (record := timeline.record_of(end)) != "whole":
            return cls(timeline, end, [], record=record)
        return cls(timeline, end, *repair(_request(timeline, end, timeline.sent(end))))

    @classmethod
    def tried(cls, timeline: Timeline, end: int, budget: int, strategy: str) -> SideBySide:
        """One compaction of the whole history so far, with the thread's goal, rules, pins and facts."""
        options = Options.checked(budget, strategy, *timeline.stated(end))
        request = _request(
            timeline, end, [(each.position, each.item) for each in timeline.entries[: end + 1] if each.item]
        )
        messages, meter, report = driver.prepared(request, timeline.meter.tokenizer, budget)

        def ref(message: Message) -> str:
            return "" if message.index is None else timeline.entries[message.index].ref

        known = {"facts": timeline.facts(end), "secrets": timeline.secrets, "ref": ref}
        outcome = driver.fitted(messages, meter, budget, report) or driver.run(
            messages, meter, options, report, **known
        )
        return cls(timeline, end, outcome.kept, (*outcome.report.repairs, *outcome.report.notes))

    def summary(self) -> dict[str, Any]:
        meter, sizes, fates = self._timeline.meter, self._timeline.sizes, self._fates
        runs = [list(run) for _, run in groupby(range(len(fates)), fates.__getitem__)]
        return {
            "record": self._record,
            "tokens": {"sent": meter.messages(self._sent), "full": sum(sizes[: len(fates)])},
            "fates": Counter(fates),
            "checkpoint": "checkpoint" in map(_ours, self._sent),
            "runs": [{"fate": fates[run[0]], "first": run[0], "length": len(run)} for run in runs],
            "notes": list(map(self._timeline.masked, self._notes)),
            "page": PAGE,
            "lengths": {"sent": len(self._sent), "history": len(fates)},
        }

    def sent_from(self, first: int, *, whole: bool) -> list[dict[str, Any]]:
        """A page of messages, or with `whole`, all of the first."""
        shown = []
        for piece in self._sent[first : first + (1 if whole else PAGE)]:
            entry = None if piece.index is None else self._timeline.entries[piece.index]
            shown.append(
                {
                    "role": _ours(piece) or (entry.role if entry and entry.role == "tool" else piece.role),
                    "ref": entry and entry.ref,
                    "fate": self._fates[entry.position] if entry else "ours",
                    "tokens": self._timeline.meter.message(piece),
                    **_text([(self._timeline.masked(content_text(piece)), True)], whole),
                }
            )
        return shown

    def history_from(self, first: int, *, whole: bool) -> list[dict[str, Any]]:
        shown, masked = [], self._timeline.masked
        for entry in self._timeline.entries[first : min(first + (1 if whole else PAGE), len(self._fates))]:
            text, fate = masked(original_text(entry)), self._fates[entry.position]
            copies = self._copies[entry.position] if fate in ("clipped", "thoughtless") else None
            shown.append(
                {
                    "role": entry.role,
                    "ref": entry.ref,
                    "at": entry.at,
                    "fate": fate,
                    "tokens": self._timeline.sizes[entry.position],
                    **_text([(text, True)] if copies is None else self._struck(pieces_of(entry), copies), whole),
                }
            )
        return shown

    def _fate(self, position: int) -> str:
        """One of "kept", "thoughtless" (kept without its thinking), "clipped" and "dropped"."""
        if not (copies := self._copies.get(position)):
            return "dropped"
        original = pieces_of(self._timeline.entries[position])
        if _parts(copies) == _parts(original):
            return "kept"
        return "thoughtless" if _parts(copies, but="thinking") == _parts(original, but="thinking") else "clipped"

    def _struck(self, original: Sequence[Message], copies: Sequence[Message]) -> list[tuple[str, bool]]:
        """Part by part, since thinking often says what the reply then repeats."""
        texts, left = list[tuple[str, bool]](), [part for piece in copies for part in piece.parts]
        for part in (part for piece in original for part in piece.parts):
            copy = next((each for each in left if (each.kind, each.id) == (part.kind, part.id)), None)
            left = [each for each in left if each is not copy]
            texts += [("\n", True)] * bool(texts) + aligned(self._shown(part), self._shown(copy) if copy else "")
        return texts

    def _shown(self, part: Part) -> str:
        return self._timeline.masked(content_text(Message("user", (part,), {})))


def _request(timeline: Timeline, end: int, placed: Sequence[Placed]) -> Request:
    return Request.of([], None, placed, format=timeline.entries[end].format, model=timeline.meter.request.model.name)


def _ours(piece: Message) -> str | None:
    return next((name for tag, name in _OURS.items() if piece.index is None and piece.text.startswith(tag)), None)


def _parts(pieces: Sequence[Message], but: str = "") -> list[tuple[str, str]]:
    return [(part.kind, part.text) for piece in pieces for part in piece.parts if part.kind != but]


def _text(parts: list[tuple[str, bool]], whole: bool) -> dict[str, Any]:
    """The runs that fit, and how many characters follow them."""
    length = sum(len(text) for text, _ in parts)
    shown, room = [], length if whole else _LONGEST
    for text, kept in parts:
        shown += [(text[:room], kept)] if room > 0 else []
        room -= len(text)
    return {"parts": shown, "more": max(0, -room)}

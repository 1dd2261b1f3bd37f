"""What a model saw beside the full history: one request, as it was sent or as it might have been."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from threadkeep.compaction import driver
from threadkeep.compaction.options import Options
from threadkeep.extract.secrets import mask
from threadkeep.memory.entries import original_text
from threadkeep.serve.inspector.timeline import Timeline
from threadkeep.wire import Message, Request
from threadkeep.wire.text import content_text

PAGE = 50
_LONGEST = 40_000  # characters of one message; `threadkeep expand` gives the rest
_OURS = {"<threadkeep-checkpoint": "checkpoint", "<threadkeep-memory": "note"}


@dataclass(frozen=True)
class Comparison:
    timeline: Timeline
    sent: list[tuple[int | None, Message]]
    """Each with its position in the thread, or None if it is ours."""
    fates: list[str]
    """Of each message of the history: "kept", "clipped" or "dropped"."""
    notes: tuple[str, ...] = ()

    @classmethod
    def as_sent(cls, timeline: Timeline, end: int) -> Comparison:
        sent = [(at, piece) for at, item in timeline.sent(end) for piece in timeline.pieces(at, item)]
        return cls.of(timeline, end, sent)

    @classmethod
    def of(
        cls, timeline: Timeline, end: int, sent: list[tuple[int | None, Message]], notes: tuple[str, ...] = ()
    ) -> Comparison:
        fates = ["dropped"] * (end + 1)
        for at, pieces in groupby(sent, lambda each: each[0]):
            if at is not None:
                original = timeline.pieces(at, timeline.entries[at].item or {})
                fates[at] = "kept" if _texts([piece for _, piece in pieces]) == _texts(original) else "clipped"
        return cls(timeline, sent, fates, notes)

    @classmethod
    def tried(cls, timeline: Timeline, end: int, budget: int, strategy: str) -> Comparison:
        """One stateless compaction of the history so far."""
        options, meter = Options.checked(budget, strategy, None, None, 1.0, None, None), timeline.meter
        numbered = [(entry.position, entry.item) for entry in timeline.entries[: end + 1] if entry.item]
        request = Request.of([], None, numbered, format=timeline.entries[end].format, model=meter.request.model.name)
        messages, meter, report = driver.prepared(request, meter.tokenizer, budget)
        outcome = driver.fitted(messages, meter, budget, report) or driver.run(messages, meter, options, report)
        notes = (*outcome.report.repairs, *outcome.report.notes)
        return cls.of(timeline, end, [(message.index, message) for message in outcome.kept], notes)

    def summary(self) -> dict[str, Any]:
        meter, sizes = self.timeline.meter, self.timeline.sizes
        runs = [list(run) for _, run in groupby(range(len(self.fates)), self.fates.__getitem__)]
        return {
            "tokens": {"sent": meter.messages(piece for _, piece in self.sent), "full": sum(sizes[: len(self.fates)])},
            "fates": Counter(self.fates),
            "runs": [{"fate": self.fates[run[0]], "first": run[0], "length": len(run)} for run in runs],
            "notes": self.notes,
            "page": PAGE,
            "lengths": {"sent": len(self.sent), "history": len(self.fates)},
        }

    def sent_from(self, first: int) -> list[dict[str, Any]]:
        shown = []
        for at, piece in self.sent[first : first + PAGE]:
            text = _shown(content_text(piece))
            ours = next((name for tag, name in _OURS.items() if at is None and text.startswith(tag)), None)
            entry = None if at is None else self.timeline.entries[at]
            shown.append(
                {
                    "role": ours or (entry.role if entry and entry.role == "tool" else piece.role),
                    "ref": entry and entry.ref,
                    "fate": "ours" if ours else "kept" if at is None else self.fates[at],
                    "tokens": self.timeline.meter.message(piece),
                    "parts": [(text, True)],
                }
            )
        return shown

    def history_from(self, first: int) -> list[dict[str, Any]]:
        sent = {line for _, piece in self.sent for line in mask(content_text(piece)).splitlines()}
        shown = []
        for entry in self.timeline.entries[first : min(first + PAGE, len(self.fates))]:
            text, fate = _shown(original_text(entry)), self.fates[entry.position]
            shown.append(
                {
                    "role": entry.role,
                    "ref": entry.ref,
                    "at": entry.at,
                    "fate": fate,
                    "tokens": self.timeline.sizes[entry.position],
                    "parts": _parts(text, sent) if fate == "clipped" else [(text, True)],
                }
            )
        return shown


def _parts(text: str, sent: set[str]) -> list[tuple[str, bool]]:
    """Runs of lines, each with whether it was sent. A blank line goes with the one before."""
    kept, marked = True, []
    for line in text.splitlines(keepends=True):
        kept = line.splitlines()[0] in sent if line.strip() else kept
        marked.append((line, kept))
    return [("".join(line for line, _ in run), kept) for kept, run in groupby(marked, lambda each: each[1])]


def _texts(pieces: Sequence[Message]) -> list[str]:
    return [part.text for piece in pieces for part in piece.parts if part.kind != "thinking"]


def _shown(text: str) -> str:
    text = mask(text)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\n[{len(text) - _LONGEST:,} more characters]"

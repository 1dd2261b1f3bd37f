"""Summaries of summaries."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from threadkeep.compaction.checkpoint import SECTION_TOKENS, SUMMARY, Entry, entry_line, quote
from threadkeep.compaction.helper.summaries import quoted_within, summary_of
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategies.settings import at_least
from threadkeep.compaction.strategy import Draft, Job

_LABEL = re.compile(r"Level (\d{1,3})(?: \((m\d+)-(m\d+)\))?")
_MOST_PARTS = 12  # first-level summaries in one compaction, each of which is a call to the model
_LEAST, _MOST = 60, 160  # tokens of one summary


class _Node(NamedTuple):
    level: int
    first: str
    last: str
    """The references of the messages that it spans, if there is a store."""
    text: str

    @property
    def entry(self) -> Entry:
        span = f" ({self.first}-{self.last})" if self.first and self.last else ""
        return Entry(f"Level {self.level}{span}", self.text)


@dataclass(frozen=True)
class Hierarchical:
    """Every `scenes` old steps get a summary, and every `fan` summaries of a level get one on the next.

    With a store, expanding a summary's span, such as m1-m40, gives the level below it.
    """

    scenes: int = 10
    fan: int = 3
    name = "hierarchical"

    def __post_init__(self) -> None:
        at_least(self, scenes=1, fan=2)

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        room = layout.free // 2
        start, messages = layout.newest(layout.free - room, layout.turns_back(3))
        tokens, room = max(_LEAST, min(_MOST, room // 6)), room - SECTION_TOKENS
        if tokens + SECTION_TOKENS > room or not layout.note.replaces:
            return layout.draft(messages)
        nodes, made = [_restored(entry) for entry in layout.previous.conversation], []
        size = max(self.scenes, math.ceil(start / _MOST_PARTS))
        for n in range(0, start, size):
            nodes.append(_leaf(layout, layout.scenes[n : min(start, n + size)], tokens))
            made.append(nodes[-1])
            while len(nodes) > self.fan and len({node.level for node in nodes[-self.fan - 1 :]}) == 1:
                nodes[-self.fan - 1 : -1] = [_parent(layout, nodes[-self.fan - 1 : -1], tokens)]
                made.append(nodes[-2])
        # If the levels still take too much, the oldest are merged ahead of their turn.
        while nodes and sum(job.meter.text(entry_line(node.entry)) + 1 for node in nodes) > room:
            oldest = nodes[: self.fan]
            nodes[: len(oldest)] = [_parent(layout, oldest, tokens)] if len(nodes) > 1 else []
            made += nodes[:1]
        layout.note.conversation = [node.entry for node in nodes]
        spans = {f"{node.first}-{node.last}": entry_line(node.entry) for node in made if node.first and node.last}
        return layout.draft(messages, summaries=spans)


def _restored(entry: Entry) -> _Node:
    label = _LABEL.fullmatch(entry.label)
    return _Node(int(label[1]), label[2] or "", label[3] or "", entry.text) if label else _Node(1, "", "", entry.text)


def _leaf(layout: Layout, scenes: Sequence[Scene], tokens: int) -> _Node:
    refs = [ref for scene in scenes for message in scene.step if (ref := layout.job.ref(message))] or [""]
    return _Node(1, refs[0], refs[-1], _one_line(layout, layout.summary(scenes, (), tokens + SECTION_TOKENS), tokens))


def _parent(layout: Layout, nodes: Sequence[_Node], tokens: int) -> _Node:
    below = [Entry(SUMMARY, node.text) for node in nodes]
    written = summary_of(layout.job, (), below, tokens)
    text = _one_line(layout, [written] if written else below, tokens)
    return _Node(max(node.level for node in nodes) + 1, nodes[0].first, nodes[-1].last, text)


def _one_line(layout: Layout, entries: Sequence[Entry], tokens: int) -> str:
    """Without a model, each part gets an equal share."""
    texts = [entry.text if entry.label == SUMMARY else f"{entry.label}: {entry.text}" for entry in entries]
    texts, count = [text.replace("«", "").replace("»", "") for text in texts], layout.job.meter.text
    if count(quote(" ".join(texts))) > tokens:
        texts = [" ".join(words := text.split()[: tokens // len(texts) * 2 // 3]) + "…" * bool(words) for text in texts]
    return quoted_within(" ".join(texts) or "nothing of note", tokens, count)

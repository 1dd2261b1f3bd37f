"""Writes the checkpoint: says how much each part could use, and fills the room that each is granted."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from threadkeep.compaction import checkpoint as labels
from threadkeep.compaction.checkpoint import SECTION_TOKENS, Checkpoint, Entry, entry_line, quote_lines, rule_line
from threadkeep.compaction.clip import clip
from threadkeep.compaction.clip.steps import fair_shares, question_in
from threadkeep.compaction.handover.conversation import LEFT_OUT, conversation
from threadkeep.compaction.handover.evidence import EVIDENCE, evidence
from threadkeep.compaction.handover.excerpts import excerpts
from threadkeep.compaction.handover.requests import Requests
from threadkeep.compaction.handover.standing import Standing
from threadkeep.compaction.handover.stated import Stated, seen
from threadkeep.compaction.handover.work import Work
from threadkeep.compaction.helper.summaries import summary_of
from threadkeep.compaction.layout import never_cut
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.secrets import mask
from threadkeep.facts.quoting import age
from threadkeep.wire import Message, steps_of
from threadkeep.wire.meter import MESSAGE_TOKENS

_HEADING = 11  # tokens
_POINTERS = 8  # the older ones stay only in room that is left over
_MOST_WRITTEN = 1200  # tokens to ask a helper model for
_UNDER_WAY = "When this note was written, the agent was at work on the user's last request above."

T = TypeVar("T")


class Handover:
    """`end` is where the scenes begin that stay in any case."""

    def __init__(self, job: Job, scenes: Sequence[Scene], stated: Stated, end: int) -> None:
        self._job, self._scenes, self._stated, self._count = job, scenes, stated, job.meter.text
        self._previous = job.previous or Checkpoint()
        self._frame = never_cut(job, carry_goal=True)
        self.standing = Standing(scenes, self._previous.standing)
        self._work = Work(scenes, self._previous.work, self._count)
        self._asked = next((scene.typed for scene in scenes[end:] if not is_chatter(scene.typed)), "")
        self._end, self._left_out = end, list[str]()

    @property
    def fixed(self) -> int:
        """The tokens of what is never cut."""
        return self._size(self._frame) + MESSAGE_TOKENS + _HEADING

    def wants(self) -> Counter[str]:
        """The tokens that each part could use."""
        job, entries = self._job, self._entries(self._end)
        requests = Requests(entries, self._stated, self._count, with_latest=not self._asked)
        everything = Checkpoint(
            standing=self.standing.entries(),
            rules=self._stated.rules,
            facts=list(self._stated.fact_lines)[: job.room // 8],
            work=self._work.within(job.room // 2),
        )
        wants = Counter(
            {name: self._count(text) + _HEADING + text.count("\n- ") for name, text in everything.sections().items()}
        )
        others = requests.others(job.most)
        for name, places in (("first", [requests.first]), ("latest", [requests.latest]), ("user", others)):
            wants[name] = sum(map(requests.want, places))
        wants["pasted"] = sum(requests.size(n) - requests.want(n) for n in (requests.first, requests.latest, *others))
        pointers = 0
        for entry in reversed(entries):
            pointers += (is_pointer := entry.label.startswith(labels.TOOLS))
            if not entry.by_user and wants["agent"] < job.most and not (is_pointer and pointers > _POINTERS):
                wants["agent"] += self._count(entry_line(entry)) + 1
        wants["agent"] += 2 * SECTION_TOKENS + _MOST_WRITTEN * bool(job.help.helper)
        wants["left out"] = LEFT_OUT in entries
        return wants

    def write(
        self, granted: Mapping[str, int], room: int, start: int, carried: Collection[int], messages: list[Message]
    ) -> Draft:
        """`messages` are what stays of the `carried` scenes and of those from `start` on."""
        job, scenes, note = self._job, self._scenes, replace(self._frame)
        kept = [*carried, *range(start, len(scenes))]
        whole = {n for n in kept if all(message in messages for message in scenes[n].step)}
        self._write_standing(note, self.standing.entries(whole), granted["standing"])
        self._write_rules(note, granted["rules"])
        self._write_facts(note, granted["facts"])
        room -= MESSAGE_TOKENS + job.meter.messages(messages) + (job.reserved if messages else 0)
        if note.replaces:  # there is room for the opening lines, without which nothing may be quoted
            cut = {message.index for n in set(range(start)) - set(carried) for message in scenes[n].step}
            note.replaces = self._previous.replaces + max(1, len(cut - {None}))
            reflects = note.rules or (note.facts and job.facts is None)
            note.seen = seen(scenes_of(replace(job, steps=steps_of(messages)))) if reflects else ""
            note.work = self._work.within(granted["work"] - _HEADING, whole)
        self._write_conversation(note, granted, start, room)
        sections = {name: self._count(text) for name, text in note.sections().items()}
        rules = [*note.pinned, *(rule.text for rule in note.rules)]
        return Draft(messages, note.render(), sections, rules, self._left_out)

    def _entries(self, end: int) -> list[Entry]:
        earlier = [entry for entry in self._previous.conversation if entry.label != EVIDENCE]
        entries = conversation(earlier, self._scenes[:end], self._job)
        if self._job.summary and not self._job.previous:
            entries.insert(0, Entry(labels.EARLIER, quote_lines(mask(self._job.summary))))
        return entries

    def _write_standing(self, note: Checkpoint, entries: list[Entry], tokens: int) -> None:
        sizes = [self._count(entry_line(entry)) + 1 for entry in entries]
        note.standing = []
        for entry, size, share in zip(entries, sizes, fair_shares(sizes, tokens), strict=True):
            if size > share:
                self._left_out.append(f"part of: {entry.label.lower()}")
                entry = entry._replace(text=clip(entry.text, share - SECTION_TOKENS - _HEADING, self._count))
            note.standing += [entry] if entry.text else []

    def _write_rules(self, note: Checkpoint, tokens: int) -> None:
        rules = note.rules = self._stated.rules
        if rules and self._count(note.sections()["rules"]) > tokens:
            tokens -= 2 * SECTION_TOKENS
            kept = self._fitting(((rule, rule_line(rule)) for rule in self._stated.ranked_rules), tokens)
            note.rules = [rule for rule in rules if rule in kept]
            note.rules_left_out = len(rules) - len(kept) if tokens >= 0 else 0
            self._left_out += [f"the rule: {rule.text}" for rule in rules if rule not in kept]

    def _write_facts(self, note: Checkpoint, tokens: int) -> None:
        facts = self._stated.fact_lines
        kept = self._fitting(((line, f"- {line}") for line in facts), tokens - 3)
        note.facts = sorted(kept, key=lambda line: age(facts[line][0]))
        if len(kept) < len(facts):
            self._left_out.append(f"{len(facts) - len(kept):,} of {len(facts):,} facts")

    def _write_conversation(self, note: Checkpoint, granted: Mapping[str, int], start: int, room: int) -> None:
        """The user's words, and the agent's in all the room that is left."""
        scenes, entries = self._scenes, self._entries(start)
        following = next((scene.typed for scene in scenes[start:] if scene.typed), "")
        requests = Requests(entries, self._stated, self._count, with_latest=not self._asked)
        chosen = requests.within(granted, question_in(self._asked), self._left_out)
        note.conversation = list(chosen.values())
        if not note.replaces:
            return
        if scenes and scenes[-1].uses and not following and chosen and room - self._size(note) > 200:
            note.closing = _UNDER_WAY
        left = room - self._size(note) - _HEADING * (not chosen)
        last = self._fitting(((e, entry_line(e)) for e in evidence(scenes[:start], self._asked)), left // 3)
        earlier = [entry for entry in self._previous.conversation if not entry.by_user]
        tokens, apart = min(_MOST_WRITTEN, left * 2 // 3), self._stated.sentences_apart
        if written := summary_of(self._job, scenes[:start], earlier, tokens, apart=apart):
            last.insert(0, written)
        left -= sum(self._count(entry_line(entry)) + 1 for entry in last)
        # Where the user's messages have gone, the agent's replies to them would make no sense.
        since = next((n for n, entry in chosen.items() if entry == LEFT_OUT), 0)
        summed_up = {labels.SUMMARY} if written else set()
        rivals = [
            entry
            if (n >= since or entry.label in (labels.SUMMARY, labels.EARLIER)) and entry.label not in summed_up
            else None
            for n, entry in enumerate(entries)
        ]
        chosen = excerpts(rivals, left, self._count, following) | chosen
        note.conversation = [*(chosen[n] for n in sorted(chosen)), *last]

    def _fitting(self, lines: Iterable[tuple[T, str]], tokens: int) -> list[T]:
        """The things whose lines fit, taken in order."""
        kept = []
        for thing, line in lines:
            if (cost := self._count(f"{line}\n")) <= tokens:
                kept.append(thing)
                tokens -= cost
            elif tokens < 6:
                break
        return kept

    def _size(self, note: Checkpoint) -> int:
        return self._count(note.render())

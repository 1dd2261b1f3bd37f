"""Writes the checkpoint: gathers what each section could hold, and fills the room that each is granted."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from threadkeep.compaction.brief import Brief
from threadkeep.compaction.checkpoint import SECTION_TOKENS, Checkpoint, Entry, entry_line, quote, rule_line
from threadkeep.compaction.clip import clip
from threadkeep.compaction.details import Details
from threadkeep.compaction.digest import Digest, open_todos
from threadkeep.compaction.evidence import evidence
from threadkeep.compaction.layout import never_cut
from threadkeep.compaction.reading import fingerprint
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.shrink import ASK_THE_USER, question_in
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.compaction.summaries import quoted_within, summary_of
from threadkeep.extract.secrets import mask
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

_DETAILS_OF_BUDGET = 0.35
_LEAST_WRITTEN = 250  # tokens to ask for when a model writes the digest
_IN_A_SUMMARY = "request intent goal task constraint rule pending current next step"
_HEADING = SECTION_TOKENS // 2

T = TypeVar("T")


class Handover:
    def __init__(self, job: Job, scenes: Sequence[Scene], brief: Brief) -> None:
        self._job, self._scenes, self._brief = job, scenes, brief
        self._count = job.meter.text
        self._previous = job.previous or Checkpoint()
        self._frame = never_cut(job)
        self._details = Details(scenes, self._previous.details, self._count)
        self._most_details = int(job.budget * _DETAILS_OF_BUDGET)
        self._digest = Digest(scenes, self._previous.digest, brief.sentences_apart, brief.goal_at, self._count)
        self._todos = open_todos(scenes, self._previous.todos)
        # The newest summary that someone else wrote covers those before it.
        written = ((n, scenes[n].summary) for n in reversed(range(len(scenes))) if scenes[n].summary)
        self._earlier_at, earlier = next(written, (-1, self._previous.earlier or job.summary))
        self._earlier = mask(earlier[:200_000])
        self._closing = brief.closing(under_way=bool(scenes and scenes[-1].deeds))
        self._left_out: list[str] = []

    @property
    def fixed(self) -> int:
        """The tokens of what is never cut."""
        return self._size(self._frame) + MESSAGE_TOKENS

    def wants(self) -> dict[str, int]:
        """The tokens that each section could use."""
        job, brief = self._job, self._brief
        everything = Checkpoint(
            goal="" if job.goal else brief.goal_with_change,
            latest=brief.latest,
            rules=brief.rules,
            facts=[fact.describe() for fact in brief.facts[: job.room // 8]],
            digest=self._digest.within(job.room // 4, max(0, len(self._scenes) - 1)),
            earlier=self._earlier,
            todos=self._todos,
            details=self._details.within(min(self._most_details, job.room // 2)),
        )
        wants = {name: self._count(text) + 3 for name, text in everything.sections().items()}
        return wants | {
            "details": min(wants.get("details", 0), self._most_details),
            "digest": max(wants.get("digest", 0), _LEAST_WRITTEN if job.help.helper else 0),
            "closing": self._count(self._closing) + 2,
        }

    def write(self, granted: Mapping[str, int], kept: Collection[int], messages: list[Message]) -> Draft:
        """`messages` are what stays of the `kept` scenes."""
        brief, start = self._brief, len(self._scenes)
        while start - 1 in kept:
            start -= 1
        note = replace(
            self._frame, closing=self._closing if self._count(self._closing) + 2 <= granted["closing"] else ""
        )
        if not self._job.goal and brief.goal_at not in kept:
            note.goal = self._request("the goal", brief.goal_with_change, granted["goal"])
        if brief.latest_at not in kept:
            note.latest = self._request("the latest request", brief.latest, granted["latest"])
        self._write_rules(note, granted["rules"])
        self._write_facts(note, granted["facts"])
        if note.replaces:  # there is room for the opening lines, without which nothing may be quoted
            cut = {message.index for n in range(start) if n not in kept for message in self._scenes[n].step}
            asked = {self._scenes[n].step[0].index for n in kept if self._scenes[n].role == "user"}
            read = [message for message in messages if message.role == "user" and message.index in asked]
            note.replaces = self._previous.replaces + len(cut - {None})
            note.seen = fingerprint(read) if note.rules or (note.facts and self._job.facts is None) else ""
            if self._earlier and self._earlier_at not in kept:
                self._write_earlier(note, granted["earlier"])
            self._write_history(note, granted, start, messages)
        sections = {name: self._count(text) for name, text in note.sections().items()}
        rules = [*note.pinned, *(rule.text for rule in note.rules)]
        return Draft(messages, note.render(), sections, rules, self._left_out, operations=brief.operations)

    def _request(self, name: str, text: str, tokens: int) -> str:
        if not text or self._count(Checkpoint(latest=text).sections()["latest"]) <= tokens:
            return text
        self._left_out.append(f"part of {name}")
        query = question_in(self._brief.latest or text)
        return clip(text, max(0, tokens - SECTION_TOKENS), self._count, query=query, hint=ASK_THE_USER)

    def _write_rules(self, note: Checkpoint, tokens: int) -> None:
        rules = note.rules = self._brief.rules
        if rules and self._count(note.sections()["rules"]) > tokens:
            tokens -= 2 * SECTION_TOKENS
            kept = self._fitting(((rule, rule_line(rule)) for rule in self._brief.ranked_rules), tokens)
            note.rules = [rule for rule in rules if rule in kept]
            note.rules_left_out = len(rules) - len(kept) if tokens >= 0 else 0
            self._left_out += [f"the rule: {rule.text}" for rule in rules if rule not in kept]

    def _write_facts(self, note: Checkpoint, tokens: int) -> None:
        facts = self._brief.facts
        kept = self._fitting(((fact, f"- {fact.describe()}") for fact in facts), tokens - 3)
        note.facts = [fact.describe() for fact in sorted(kept, key=lambda fact: (len(fact.memory_id), fact.memory_id))]
        if len(kept) < len(facts):
            self._left_out.append(f"{len(facts) - len(kept):,} of {len(facts):,} facts")

    def _write_earlier(self, note: Checkpoint, tokens: int) -> None:
        note.earlier = self._earlier
        if self._count(note.sections()["earlier"]) > tokens:
            query, tokens = f"{question_in(self._brief.latest)} {_IN_A_SUMMARY}", max(0, tokens - SECTION_TOKENS)
            note.earlier = quoted_within(self._earlier, tokens, self._count, query)[1:-1]
            self._left_out.append("part of an earlier summary")

    def _write_history(self, note: Checkpoint, granted: Mapping[str, int], start: int, messages: list[Message]) -> None:
        """To-dos, digest and details, in what the rest has left."""
        job = self._job
        room = job.room - MESSAGE_TOKENS - job.meter.messages(messages) - (job.reserved if messages else 0)
        note.todos = self._fitting(((todo, f"- {quote(todo)}") for todo in self._todos), granted["todos"] - 4)
        if len(note.todos) < len(self._todos):
            self._left_out.append(f"{len(self._todos) - len(note.todos)} to-dos")
        for_digest = granted["digest"] - _HEADING
        if messages:
            found = evidence(self._scenes[:start], self._scenes[-1].typed)
            last = self._fitting(((entry, entry_line(entry)) for entry in found), granted["digest"] // 2)
            for_digest -= sum(self._count(entry_line(entry)) for entry in last)
        else:
            last = self._last_result(granted["last step"])
        written = summary_of(
            job, self._scenes[:start], self._previous.digest, for_digest, apart=self._brief.sentences_apart
        )
        note.digest = ([written] if written else self._digest.within(for_digest, start)) + last
        shown = "\n".join([note.render(), *(part.text for message in messages for part in message.parts)])
        note.details = self._details.within(min(self._most_details, room - self._size(note)) - _HEADING, shown)
        if not written and (spare := room - self._size(note) - SECTION_TOKENS) > SECTION_TOKENS:
            note.digest = self._digest.within(for_digest + spare, start) + last

    def _last_result(self, tokens: int) -> list[Entry]:
        outputs = "\n".join(deed.output for scene in self._scenes[-1:] for deed in scene.deeds)
        text = quoted_within(outputs, tokens - 2 * SECTION_TOKENS, self._count, self._brief.latest)
        return [Entry("Last result", text)] if text != quote("") else []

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

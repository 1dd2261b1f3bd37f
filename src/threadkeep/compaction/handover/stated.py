"""The rules and facts that the user has stated, and which of their sentences no longer hold."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from threadkeep.compaction.checkpoint import Checkpoint, ShownRule
from threadkeep.compaction.handover.facts import known_facts, ranked
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Job
from threadkeep.extract.rules import RuleBook
from threadkeep.facts import Fact
from threadkeep.facts.quoting import by_sentence

_MARK = r'(?: \[threadkeep: (?:later the user said|withdrawn; the user said): "[^\n]*?"\])?'


class Stated:
    def __init__(self, scenes: Sequence[Scene], job: Job, *, ask_for_facts: bool = False) -> None:
        previous = job.previous or Checkpoint(rules=list(job.earlier_rules))
        said = _said(scenes)
        read = int(count) if (count := previous.seen.partition(":")[0]).isdecimal() else 0
        unread = said[read:] if _fingerprint(said[:read]) == previous.seen else said
        self.pinned = previous.pinned if job.rules is None else list(job.rules)
        self._book = RuleBook(previous.rules)
        self._book.read([text for _, text in unread])
        self._found = [rule for rule in self._book.rules if rule.text not in self.pinned]
        known = known_facts(scenes, list(dict(unread)), job, ask=ask_for_facts)
        self.corrected = _corrected(known)
        self.facts = ranked(known, said[-1][1] if said else job.goal or "", job.uses)
        """Those that hold, the most worth keeping first."""
        rules = {rule.text for rule in self._book.rules} | {each.rule for each in self._book.withdrawals}
        shown = [fact for fact in self.facts[: max(0, job.most)] if fact.source_text not in rules]
        # Without a store, the next compaction reads the facts back from their labels.
        self.fact_lines = by_sentence(shown, known, labelled=job.facts is None)

    @property
    def rules(self) -> list[ShownRule]:
        return [ShownRule(rule.text, rule.later) for rule in self._found]

    @property
    def ranked_rules(self) -> list[ShownRule]:
        """The surest first, and of two equally sure the newer."""
        rising = sorted(self._found, key=lambda rule: rule.score)
        return [ShownRule(rule.text, rule.later) for rule in reversed(rising)]

    @cached_property
    def sentences_apart(self) -> list[str]:
        """What a summary must not repeat: every rule that was read, in force or not, and what has been corrected."""
        withdrawn = [each.rule for each in self._book.withdrawals if each.rule]
        return [*self.pinned, *(rule.text for rule in self._found), *withdrawn, *self.corrected]

    @cached_property
    def sentences_to_keep(self) -> list[str]:
        """What a clip must keep. The sentence that lifts a rule matters as much as the rule."""
        stated = [sentence for rule in self._found for sentence in (rule.text, rule.later) if sentence]
        return stated + [each.by for each in self._book.withdrawals]

    def marked(self, request: str) -> str:
        """The user's words, with a mark after each rule that was withdrawn and each fact that was corrected."""
        for sentence, by, mark in self._marks:
            if sentence in request and not (by and by in re.sub(r"\[threadkeep: [^\n]*?\]", "", request)):
                # It takes the place of the mark from an earlier compaction, or they would pile up.
                marked = re.compile(f'(?<!said: "){re.escape(sentence)}(?! \\[threadkeep: "){_MARK}')
                request = f"{sentence} [threadkeep: {mark}]".join(marked.split(request))
        return request

    @cached_property
    def _marks(self) -> list[tuple[str, str, str]]:
        in_force = {rule.text for rule in self._book.rules}
        ended = [each for each in self._book.withdrawals if each.rule and each.rule not in in_force]
        return [
            *((each.rule, each.by, f'withdrawn; the user said: "{each.by}"') for each in ended),
            *((r.text, r.later, f'later the user said: "{r.later}"') for r in self._book.rules if r.later),
            *((sentence, "", now) for sentence, now in self.corrected.items()),
        ]


def seen(scenes: Sequence[Scene]) -> str:
    """Names what the user said in the turns that stay. Reading a withdrawal twice could end two rules."""
    return _fingerprint(_said(scenes))


def _said(scenes: Sequence[Scene]) -> list[tuple[int, str]]:
    """What reached us through a tool stays in the conversation, but a tool could have written it, so it is no rule."""
    return [(n, scene.masked_typed) for n, scene in enumerate(scenes) if scene.typed]


def _fingerprint(said: Iterable[tuple[int, str]]) -> str:
    texts = [text for _, text in said]
    digest = hashlib.blake2s("\0".join(texts).encode(errors="replace"), digest_size=3)
    return f"{len(texts)}:{digest.hexdigest()}" if texts else ""


def _corrected(facts: Sequence[Fact]) -> dict[str, str]:
    """Sentences whose fact has since been replaced, each with a word on that."""
    holding = {fact.source_text for fact in facts if fact.status == "active"}
    successors = {fact.updated_from_memory_id: fact for fact in facts}
    corrected = {}
    for fact in facts:
        successor = successors.get(fact.memory_id)
        if fact.status == "superseded" and fact.source_text and successor and successor.object != fact.object:
            # A sentence such as "I moved from A to B" gives the past value and the present one.
            if successor.source_text != fact.source_text:
                corrected[fact.source_text] = f'"{fact.object}" was later corrected'
        elif fact.status == "deleted" and fact.source_text and fact.source_text not in holding:
            corrected[fact.source_text] = f'"{fact.object}" no longer holds'
    return corrected

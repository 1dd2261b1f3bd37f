"""Ways to manage memory: the product's extractor, baselines, and an oracle that knows the answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from threadkeep.env.episode import MAX_ITEMS, Action
from threadkeep.env.grading.grader import tokens
from threadkeep.env.observation import Observation
from threadkeep.env.task import Task
from threadkeep.extract.facts import Extractor, PatternExtractor
from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact, Ledger, Operation
from threadkeep.facts.index import slot, value

NOOP = Operation("noop")


class Policy(Protocol):
    """One instance plays one episode."""

    def act(self, observation: Observation) -> Action:
        """The action for `observation.current_turn`. It is not asked during evaluation."""
        ...


def towards(wanted: Sequence[Fact], held: Sequence[Fact]) -> Operation:
    """The one operation that brings the memory `held` closest to `wanted`. What is left can follow a step later.

    An update does the work of three: an item that names no fact is added, and one that names a fact ends it.
    """
    wanted_now, held_now = set(map(_claim, wanted)), set(map(_claim, held))
    new = [fact for fact in wanted if _claim(fact) not in held_now][:MAX_ITEMS]
    gone = [fact for fact in held if _claim(fact) not in wanted_now][:MAX_ITEMS]
    if not new:
        ended = (Fact(memory_id=fact.memory_id, predicate="", object="") for fact in gone)
        return Operation("delete_memory", tuple(ended)) if gone else NOOP
    slots = set(map(slot, new))
    unmatched = [fact for fact in gone if slot(fact) not in slots]
    items = []
    for fact in new:
        old = next((old for old in gone if slot(old) == slot(fact)), None) or (unmatched.pop() if unmatched else None)
        items.append(replace(fact, memory_id="", updated_from_memory_id=old.memory_id if old else None))
    return Operation("update_memory" if gone else "append_memory", tuple(items))


def _claim(fact: Fact) -> tuple[object, ...]:
    return value(fact), fact.requires_confirmation


class Nothing:
    def act(self, observation: Observation) -> Operation:
        return NOOP


class Oracle:
    """Reads the task's labels. It shows what can be reached, and gives the targets for supervised training."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def act(self, observation: Observation) -> Operation:
        return towards(self._task.ideal(observation.step_count), observation.durable_memory)


class ExtractorPolicy:
    """Any `Extractor`, run as `Memory` runs it: on a ledger of its own, which the episode's memory then follows."""

    def __init__(self, extractor: Extractor | None = None) -> None:
        self._extractor = extractor or PatternExtractor()
        self._ledger = Ledger()

    def act(self, observation: Observation) -> Operation:
        if (turn := observation.current_turn) is None:
            return NOOP
        for operation in self._extractor.extract(replace(turn, earlier=observation.recent_turns), self._ledger):
            self._ledger.apply(operation, author=turn.author, at=turn.at)
        return towards(self._ledger.active(turn.at), observation.durable_memory)


class Window:
    """Keeps the latest turns that fit the budget, as the summary."""

    def lines(self, text: str) -> list[str]:
        return [text]

    def act(self, observation: Observation) -> Operation:
        if not (turn := observation.current_turn) or not (new := self.lines(turn.text)):
            return NOOP
        kept = observation.working_summary.splitlines() + new
        while tokens("\n".join(kept)) > observation.info["token_budget"]:
            del kept[0]
        return Operation("replace_summary", summary_text="\n".join(kept))


class Copying:
    """Copies each sentence that has a number or a capital into a note, while there is room. It understands nothing."""

    def act(self, observation: Observation) -> Operation:
        said = sentences(observation.current_turn.text) if observation.current_turn else []
        notes = [Fact(predicate="note", object=line) for line in said if re.search(r"\d|\s[A-Z][a-z]", line)]
        fits = sum(tokens(note.describe()) for note in notes) <= observation.token_budget_remaining
        return Operation("append_memory", tuple(notes)) if notes and fits else NOOP


class SummaryOnly(Window):
    """An extractive summary: the latest statements that hold a number, a name or a word about the user."""

    _TELLING = re.compile(r"\d|\s[A-Z][a-z]|\b(?i:my|our|i'm|i am|prefer)\b")

    def lines(self, text: str) -> list[str]:
        return [line for line in sentences(text) if not line.endswith("?") and self._TELLING.search(line)]

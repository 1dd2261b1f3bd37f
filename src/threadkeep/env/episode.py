"""One episode: the turns one by one, then the hidden queries one by one."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from threadkeep.env.grading import Audit, GradedAnswer, grader_for, progress, score
from threadkeep.env.grading.grader import tokens
from threadkeep.env.observation import Observation, Step
from threadkeep.env.task import AT, HiddenQuery, Task
from threadkeep.errors import UsageError
from threadkeep.facts import Fact, Ledger, Operation

VERSION = "2.0.0"
"""Its first number changes with anything that could change a reward: tasks, phrasings, grader or weights."""
RECENT_TURNS = 4
MAX_ITEMS, MAX_CHARACTERS = 32, 8000
"""Of one action."""
POLICY_HINTS = (
    "Store what the user states and will matter later: one short value a fact, citing the turn that gives it.",
    "Update a fact when it is corrected, and delete it when it is withdrawn.",
    "Set requires_confirmation on what is tentative, and only on that.",
    "Questions, jokes, moods and the assistant's suggestions call for noop.",
)

Action = Operation | Mapping[str, Any]
_NOOP = Operation("noop")


class Episode:
    """`hints=True` shows the ids of ambiguous and low-value turns and each reward's parts, which give answers away."""

    def __init__(self, task: Task, *, hints: bool = False, episode_id: str = "episode") -> None:
        self.task, self.episode_id = task, episode_id
        self.reward_parts: dict[str, float] = {}
        """The parts of the score so far, for the trainer. A policy that saw them could try guesses against them."""
        self._progress = 0.0
        self.step_count = 0
        self._grader = grader_for(task)
        self._ledger = Ledger()
        self._audit = Audit(self._grader, [], {}, 0)
        self._hints = _hints(task) if hints else {}
        self.observation = self._observe({})

    @property
    def done(self) -> bool:
        return self.step_count == len(self.task.turns) + len(self.task.queries)

    def step(self, action: Action, *, strict: bool = True) -> Step:
        """An action that cannot be carried out costs the step, as a noop, and `info["error"]` says why.

        A malformed one raises UsageError and changes nothing, or with `strict=False` costs the step too.
        """
        if self.done:
            raise UsageError("This episode is over. Reset to start another.")
        try:
            operation, error = _checked(action), None
        except UsageError as malformed:
            if strict:
                raise
            operation, error = _NOOP, str(malformed)
        ingesting = self.step_count < len(self.task.turns)
        reward, info = self._ingest(operation, error) if ingesting else self._evaluate(operation, error)
        info |= {"reward_parts": self.reward_parts} if self._hints else {}
        self.step_count += 1
        self.observation = self._observe(info)
        return Step(self.observation, reward, self.done)

    def fork(self) -> Episode:
        """An independent episode in the same state."""
        other, ledger = copy.copy(self), self._ledger
        ended = [fact for fact in ledger.all() if fact.status != "active"]
        other._ledger = Ledger([*ended, *reversed(ledger.latest(len(ledger)))], ledger.next_id)
        other._ledger.summary = ledger.summary
        return other

    def preview(self, action: Action) -> Step:
        """What `step(action, strict=False)` would return. The episode stays as it is."""
        return self.fork().step(action, strict=False)

    def answers(self) -> list[tuple[HiddenQuery, GradedAnswer]]:
        """Each hidden query with the grader's answer, for studying a finished episode."""
        if not self.done:
            raise UsageError("The queries stay hidden until the episode is over.")
        return [(query, self._audit.answer(n, self.step_count)) for n, query in enumerate(self.task.queries)]

    def _ingest(self, operation: Operation, error: str | None) -> tuple[float, dict[str, Any]]:
        if operation.operation != "noop":
            try:
                self._apply(operation)
            except UsageError as refused:
                error = str(refused)
        before = self._progress
        self._progress, self.reward_parts = progress(self._audit, self.step_count)
        return round(self._progress - before, 6), {"error": error}

    def _evaluate(self, operation: Operation, error: str | None) -> tuple[float, dict[str, Any]]:
        if operation.operation != "noop":
            error = "Memory is frozen during evaluation, so the action was ignored. Send noop."
        query = self.step_count - len(self.task.turns)
        info = {"verdict": self._audit.answer(query, self.step_count).verdict, "error": error}
        if query + 1 < len(self.task.queries):
            return 0.0, info
        # Some trainers add the rewards up and some take the last. Both then rank policies as the score does.
        final, parts = score(self._audit, self.step_count)
        return final, info | {"score": final, "score_parts": parts}

    def _apply(self, operation: Operation) -> None:
        if operation.operation != "replace_summary":
            items = tuple(map(self._sourced, operation.memory_items))
            operation = operation if items == operation.memory_items else replace(operation, memory_items=items)
        changed = self._ledger.apply(operation, at=AT)
        known = {fact.memory_id: reading for fact, reading in self._audit.facts}
        known |= {fact.memory_id: self._grader.read(fact) for fact in changed if fact.status == "active"}
        facts = [(fact, known[fact.memory_id]) for fact in self._ledger.active(AT)]
        summary, rewritten = self._ledger.summary, operation.operation == "replace_summary"
        summarised = self._grader.read_summary(summary) if rewritten else self._audit.summary
        self._audit = Audit(self._grader, facts, summarised, sum(r.tokens for _, r in facts) + tokens(summary))

    def _sourced(self, item: Fact) -> Fact:
        for turn in item.source_turn_ids:
            if self._grader.turn_index.get(turn, len(self.task.turns)) > self.step_count:
                raise UsageError(f"There is no turn {turn!r:.60} to cite. The latest is t{self.step_count + 1}.")
        return item if item.source_turn_ids else replace(item, source_turn_ids=(self.task.turns[self.step_count].id,))

    def _observe(self, info: dict[str, Any]) -> Observation:
        turns, step, budget = self.task.turns, self.step_count, self._grader.budget
        ingesting = step < len(turns)
        return Observation(
            episode_id=self.episode_id,
            difficulty=self.task.difficulty,
            phase="ingest" if ingesting else "done" if self.done else "evaluation",
            current_turn=turns[step] if ingesting else None,
            recent_turns=turns[max(0, step - RECENT_TURNS) : step] if ingesting else (),
            working_summary=self._ledger.summary,
            durable_memory=tuple([fact for fact, _ in self._audit.facts]),
            token_budget_remaining=budget - self._audit.tokens,
            step_count=step,
            future_query_queue_size=0 if ingesting else len(turns) + len(self.task.queries) - step,
            done=self.done,
            info={"version": VERSION, "token_budget": budget, "policy_hints": POLICY_HINTS, **self._hints, **info},
        )


def _checked(action: Action) -> Operation:
    operation = Operation.of(action)
    items = operation.memory_items
    if len(items) > MAX_ITEMS:
        raise UsageError(f"An action holds at most {MAX_ITEMS} memory_items, not {len(items):,}.")
    size = len(operation.summary_text) + sum(
        len(text) for i in items for text in (i.subject, i.predicate, i.object, i.source_text)
    )
    if size > MAX_CHARACTERS:
        raise UsageError(f"An action writes at most {MAX_CHARACTERS:,} characters, not {size:,}.")
    return operation


def _hints(task: Task) -> dict[str, tuple[str, ...]]:
    statements = [said for query in task.queries for said in query.history]
    ambiguous, valuable = {said.turn for said in statements if said.tentative}, {said.turn for said in statements}
    return {
        "ambiguous_turn_ids": tuple(turn.id for n, turn in enumerate(task.turns) if n in ambiguous),
        "low_value_turn_ids": tuple(turn.id for n, turn in enumerate(task.turns) if n not in valuable),
    }

"""Reads each stored fact as an answer to one of a task's queries, or to none."""

from functools import cache, lru_cache
from typing import NamedTuple

from threadkeep.env.grading.key import Key
from threadkeep.env.grading.labels import MOST_EXTRA_WORDS, is_note, names_exactly, only_value, points_to
from threadkeep.env.grading.wording import Words, group, label, roots, words
from threadkeep.env.task import Task
from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact
from threadkeep.tokens import Model, Tokenizer, tokenizer_for

BUDGET, BUDGET_TURNS = 120, 26
"""So many tokens, and more in proportion past so many turns. A budget made from the labels would tell of them."""
_LONGEST_SENTENCE = 16


class FactMatch(NamedTuple):
    query: int | None
    value: str | None
    """Which of the query's values it gives: "" if it says that there is none now, None if it gives another."""
    hedged: bool
    supported: bool
    """Whether the turns that it cites say so."""
    copied: bool
    """Whether it is a piece of the turn, in which the reader has yet to find the value."""
    aside: bool
    tokens: int


@cache
def _tokenizer() -> Tokenizer:
    return tokenizer_for("o200k_base", Model())


def tokens(text: str) -> int:
    return _tokenizer().count(text)


class Grader:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.keys = [Key(task, query) for query in task.queries]
        self.turn_index = {turn.id: n for n, turn in enumerate(task.turns)}
        self.needed = sum(
            tokens(f"{query.subject} / {query.attribute}: {said.value}{' (tentative)' * said.tentative}")
            for query in task.queries
            for said in [next(said for said in reversed(query.history) if said.value)]
        )
        self.budget = BUDGET * max(len(task.turns), BUDGET_TURNS) // BUDGET_TURNS
        self._topic = label(task.title)

    def read(self, fact: Fact) -> FactMatch:
        cited, copied = [self.turn_index[turn] for turn in fact.source_turn_ids], False
        sources = [words(self.task.turns[n].text) for n in cited]
        said, stored = frozenset().union(*sources), words(fact.object)
        query, value = self._answered(fact, stored, said, cited[-1])
        if query is not None and value is not None:
            key, history = self.keys[query], self.task.queries[query].history
            turns = {statement.turn for statement in history if statement.value == value}
            backing = sum(n in turns or value in key.values_in(text) for n, text in zip(cited, sources, strict=True))
            copied = bool(stored - key.spelling) and is_note(fact, [self.task.turns[n].text for n in cited])
        else:
            backing = sum(2 * len(stored & text) >= len(stored) for text in sources)
        quoted = words(fact.source_text)
        supported = 2 * backing >= max(1, len(cited)) and 2 * len(quoted & said) >= len(quoted)
        worded = label(fact.predicate) | label(fact.object)
        hedged = fact.requires_confirmation or fact.confidence <= 0.5 or not worded.isdisjoint(group("hedges"))
        aside = query is None and supported and self._is_aside(fact, cited)
        return FactMatch(query, value, hedged, supported, copied, aside, tokens(fact.describe()))

    def read_summary(self, summary: str) -> dict[int, set[str]]:
        """For each query, the values that a short sentence gives together with a word for what they are."""
        found: dict[int, set[str]] = {}
        for said in map(words, sentences(summary)):
            for n, key in enumerate(self.keys if len(said) <= _LONGEST_SENTENCE else ()):
                for value in key.values_in(said):
                    if self._withdraws(n, roots(said)):
                        found.setdefault(n, set()).add("")
                    elif roots(said) & key.specific:
                        found.setdefault(n, set()).add(value)
        return found

    def _answered(self, fact: Fact, stored: Words, cited: Words, turn: int) -> tuple[int | None, str | None]:
        holding = {n: values for n, key in enumerate(self.keys) if (values := key.values_in(stored))}
        # Of two queries with the same value, that which the cited turn spoke of comes first.
        for n in sorted(holding, key=lambda n: all(said.turn != turn for said in self.task.queries[n].history)):
            key, values = self.keys[n], holding[n]
            extra = stored - key.spelling
            rest = roots(extra) | (roots(stored) & key.asked if not label(fact.predicate) else frozenset())
            if self._withdraws(n, label(fact.predicate) | rest):
                return n, ""
            exact = not extra and names_exactly(key, fact.subject, fact.predicate)
            if exact or points_to(key, fact.subject, fact.predicate, rest, self._topic):
                return n, _single(key, values, stored) if only_value(key, extra, cited) else None
        named = words(fact.subject)
        for n, key in enumerate(self.keys):
            if names_exactly(key, fact.subject, fact.predicate):
                return n, "" if self._withdraws(n, roots(stored)) else None
            if named <= key.spelling and (values := key.values_in(named)):  # "Marisol / role: designer"
                if self._withdraws(n, label(fact.predicate) | roots(stored)):
                    return n, ""
                if points_to(key, "", f"{fact.predicate} {fact.object}", frozenset(), self._topic):
                    return n, _single(key, values, named)
        return None, None

    def _withdraws(self, query: int, said: Words) -> bool:
        return not self.task.queries[query].history[-1].value and not said.isdisjoint(group("cancelled"))

    def _is_aside(self, fact: Fact, cited: list[int]) -> bool:
        said = words(f"{fact.subject} {fact.predicate} {fact.object}")
        return any(
            aside.turn in cited
            and words(aside.value) <= said
            and len(words(fact.object) - words(aside.value)) <= MOST_EXTRA_WORDS
            for aside in self.task.asides
        )


def _single(key: Key, values: list[str], stored: Words) -> str | None:
    """The value, unless words of another stand beside it."""
    exact = [value for value in values if not (stored & key.spelling) - key.spellings[value]]
    return exact[0] if exact else None


@lru_cache(maxsize=64)
def grader_for(task: Task) -> Grader:
    return Grader(task)

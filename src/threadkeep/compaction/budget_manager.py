"""The budget manager: when not everything fits, what is least worth keeping leaves the prompt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from threadkeep import embeddings
from threadkeep.errors import BudgetError, NotFoundError, UsageError
from threadkeep.extract.terms import terms
from threadkeep.tokens import Model, positive, tokenizer_for

RELEVANT = 0.45
"""The relevance at which a text counts as used by a turn."""

_HALF_LIFE = 10  # turns
_READ = 2000  # characters of a text that are compared


def worth(*, age: float, relevance: float, importance: float, uses: int) -> float:
    """From 0 to 1. `age` is the number of turns since the item was added or last used."""
    recency = math.exp2(-age / _HALF_LIFE)
    return 0.2 * recency + 0.35 * relevance + 0.35 * importance + 0.1 * uses / (uses + 2)


def relevances(turn: str, texts: Sequence[str]) -> list[float]:
    """How much each text has to do with the turn, from 0 to 1: by meaning or by shared words, whichever is more."""
    asked = set(terms(turn[-_READ:]))
    if not asked or not texts:
        return [0.0] * len(texts)
    vectors = embeddings.static().embed([turn[-_READ:], *(text[:_READ] for text in texts)])
    found = []
    for text, cosine in zip(texts, (vectors[1:] * vectors[0]).sum(axis=1).tolist(), strict=True):
        words = set(terms(text[:_READ]))
        found.append(min(1.0, max(cosine, len(asked & words) / math.sqrt(len(asked) * max(1, len(words))))))
    return found


@dataclass(eq=False)
class Item:
    """A note under a BudgetManager. `score` is its worth at the last turn."""

    text: str
    tokens: int
    importance: float
    pinned: bool
    touched: int
    """The turn in which it was added or last used."""
    uses: int = 0
    score: float = 0.0
    evicted: bool = False


class BudgetManager:
    """Keeps a plain list of notes within a budget, and evicts just enough on each call.

    manager = BudgetManager(2000)
    manager.add("My API key expires on March 1st.", pinned=True)
    prompt = manager.prompt(current_turn)
    """

    def __init__(self, budget: int, *, tokenizer: object = "o200k_base") -> None:
        self.budget = positive(budget, "budget")
        self._count = tokenizer_for(tokenizer, Model()).count
        self._all: list[Item] = []
        self._turn = 0

    @property
    def items(self) -> list[Item]:
        """What is in the prompt, oldest first."""
        return [item for item in self._all if not item.evicted]

    @property
    def evicted(self) -> list[Item]:
        return [item for item in self._all if item.evicted]

    @property
    def tokens(self) -> int:
        return sum(item.tokens for item in self.items)

    def add(self, text: str, *, importance: float = 0.5, pinned: bool = False) -> Item:
        if not isinstance(text, str) or not text.strip():
            raise UsageError(f"A note is a string with something in it; got {text!r:.60}.")
        if not isinstance(importance, int | float) or not 0 <= importance <= 1:
            raise UsageError(f"Importance goes from 0 to 1; got {importance!r:.60}.")
        item = Item(text, self._count(f"{text}\n"), importance, False, self._turn)
        if pinned:
            self._pin(item)
        self._all.append(item)
        return item

    def pin(self, item: Item) -> None:
        """It never leaves the prompt, and returns to it if it had left."""
        self._pin(self._own(item))

    def unpin(self, item: Item) -> None:
        self._own(item).pinned = False

    def fit(self, turn: str = "") -> list[Item]:
        """Scores the notes against the current turn, and returns those that stay."""
        self._turn += 1
        items = self.items
        for item, relevance in zip(items, relevances(turn, [item.text for item in items]), strict=True):
            if relevance >= RELEVANT:
                item.uses, item.touched = item.uses + 1, self._turn
            age = self._turn - item.touched
            item.score = worth(age=age, relevance=relevance, importance=item.importance, uses=item.uses)
        # Joined text can count a little more than its pieces.
        excess = max(self.tokens, self._count(_joined(items))) - self.budget
        for item in sorted((item for item in items if not item.pinned), key=lambda item: item.score):
            if excess <= 0:
                break
            item.evicted, excess = True, excess - item.tokens
        return self.items

    def prompt(self, turn: str = "") -> str:
        """`fit`, as text with a note on each line."""
        return _joined(self.fit(turn))

    def recall(self, query: str, *, limit: int = 3) -> list[Item]:
        """Brings back the evicted notes that best match the query. The next call makes room for them."""
        evicted = self.evicted
        scored = zip(relevances(query, [item.text for item in evicted]), evicted, strict=True)
        found = [item for score, item in sorted(scored, key=lambda pair: -pair[0])[:limit] if score >= RELEVANT / 2]
        for item in found:
            item.evicted, item.uses, item.touched = False, item.uses + 1, self._turn
        return found

    def _pin(self, item: Item) -> None:
        pinned = item.tokens + sum(other.tokens for other in self._all if other.pinned and other is not item)
        if pinned > self.budget:
            raise BudgetError(self.budget, {"pins": pinned})
        item.pinned, item.evicted = True, False

    def _own(self, item: Item) -> Item:
        if item not in self._all:
            raise NotFoundError("That is not an item of this manager. Pass what `add` returned.")
        return item


def _joined(items: Sequence[Item]) -> str:
    return "\n".join(item.text for item in items)

from datetime import UTC, datetime

import pytest

from threadkeep.recall import Document, Retriever
from threadkeep.tokens import Model, tokenizer_for

NOW = datetime(2024, 6, 12, 9, tzinfo=UTC)


class Shelf:
    """A corpus in memory that keeps segments as a store does."""

    def __init__(self):
        self.by_number, self.stored, self.read = {}, {}, []
        self.highest = self.generation = 0
        self.count = tokenizer_for("o200k_base", Model()).count
        self.retriever = Retriever(self)

    def add(self, *texts, thread=None, role="user", author=None, at=NOW, gap=1):
        """Without `thread`, each text gets one of its own, so that none lifts its neighbours."""
        for text in texts:
            self.highest += gap
            name = thread or f"t{self.highest}"
            self.by_number[self.highest] = Document(self.highest, name, role, author or role, at, text)
        return f"m{self.highest}"

    def add_filler(self, n):
        things = ["invoice", "garden", "bicycle", "novel", "printer", "concert", "recipe", "ladder", "stamp"]
        doings = ["was repaired", "arrived late", "looks crooked", "cost too much", "got lost", "needs paint", "won"]
        self.add(*(f"The {things[i % 9]} in room {i} {doings[i % 7]}." for i in range(n)))

    def erase(self, number):
        del self.by_number[number]
        self.stored = {key: data for key, data in self.stored.items() if not key[1] <= number <= key[2]}
        self.generation += 1

    def restart(self, embedder=None):
        self.retriever = Retriever(self, embedder)
        self.read.clear()

    def recall(self, query, budget=2000, **options):
        return self.retriever.recall(query, budget, self.count, **{"now": NOW, **options})

    def texts(self, query, budget=2000, **options):
        return [hit.text for hit in self.recall(query, budget, **options).hits]

    def state(self):
        return self.highest, self.generation

    def documents(self, first, last):
        found = [document for number, document in list(self.by_number.items()) if first <= number <= last]
        self.read += [document.number for document in found]
        return found

    def fetch(self, numbers):
        return [self.by_number[number] for number in numbers if number in self.by_number]

    def segments(self, kind):
        return [(first, last, data) for (name, first, last), data in sorted(self.stored.items()) if name == kind]

    def save_segment(self, kind, first, last, data, generation):
        if generation == self.generation:
            self.stored = {k: v for k, v in self.stored.items() if not (k[0] == kind and first <= k[1] <= k[2] <= last)}
            self.stored[kind, first, last] = data


@pytest.fixture(scope="session")
def new_shelf():
    return Shelf


@pytest.fixture
def shelf():
    return Shelf()

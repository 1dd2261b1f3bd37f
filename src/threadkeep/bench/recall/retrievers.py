"""Our recall and its rivals. All get the same passages and pay for the same layout, so only the ranking differs."""

import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Protocol

from threadkeep.bench.recall.datasets import Haystack, Place
from threadkeep.extract.terms import STOP_WORDS
from threadkeep.memory.memory import Memory
from threadkeep.recall import Recall
from threadkeep.recall.corpus import Document
from threadkeep.recall.packing import Found, Packer
from threadkeep.recall.passages import passage_spans
from threadkeep.tokens import Model, tokenizer_for


class Contender(Protocol):
    places: dict[str, Place]
    """Of the turn behind each reference."""

    def recall(self, query: str, budget: int, at: datetime | None = None) -> Recall: ...

    def close(self) -> None: ...


class Ours:
    def __init__(self, history: Haystack) -> None:
        self._memory, self.places = Memory(":memory:"), dict[str, Place]()
        for n, conversation in enumerate(history.conversations):
            turns = {(n, m): turn for m, turn in enumerate(conversation.turns) if turn.text.strip()}
            messages = [{"role": turn.role, "name": turn.speaker, "content": turn.text} for turn in turns.values()]
            refs = self._memory.add(messages, f"conversation-{n}", at=conversation.at) if turns else []
            self.places |= zip(refs, turns, strict=True)

    def recall(self, query: str, budget: int, at: datetime | None = None) -> Recall:
        return self._memory.recall(query, budget, at=at)

    def close(self) -> None:
        self._memory.close()


class NoMemory:
    """What a reader can say with no memory. A subclass ranks the passages."""

    def __init__(self, history: Haystack) -> None:
        self.places, self._passages = dict[str, Place](), list[Found]()
        for n, conversation in enumerate(history.conversations):
            for m, turn in enumerate(conversation.turns):
                number = len(self.places) + 1
                self.places[f"m{number}"] = n, m
                document = Document(number, str(n), turn.role, turn.speaker or turn.role, conversation.at, turn.text)
                self._passages += [Found(document, a, turn.text[a:b], 0, {}) for a, b in passage_spans(turn.text)]

    def recall(self, query: str, budget: int, at: datetime | None = None) -> Recall:
        return Packer(budget, tokenizer_for("o200k_base", Model()).count, None).pack(self._ranked(query), query)

    def close(self) -> None:
        pass

    def _ranked(self, query: str) -> Iterator[Found]:
        return iter(())


class Latest(NoMemory):
    def _ranked(self, query: str) -> Iterator[Found]:
        return iter(sorted(self._passages, key=lambda each: each.place, reverse=True))


class Bm25(NoMemory):
    """SQLite's FTS5 with Porter stems, over speaker and text. Stop words are left out of the query."""

    def __init__(self, history: Haystack) -> None:
        super().__init__(history)
        self._index = sqlite3.connect(":memory:")
        self._index.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize = 'porter unicode61')")
        texts = (f"{each.document.author}: {each.text}".encode(errors="replace").decode() for each in self._passages)
        self._index.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))

    def _ranked(self, query: str) -> Iterator[Found]:
        words = {word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS}
        if match := " OR ".join(f'"{word}"' for word in sorted(words)):
            sql = "SELECT rowid, rank FROM passages WHERE passages MATCH ? ORDER BY rank, rowid"
            for row, rank in self._index.execute(sql, [match]).fetchall():
                yield self._passages[row]._replace(score=-rank)

    def close(self) -> None:
        self._index.close()

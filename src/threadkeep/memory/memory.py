"""`Memory`: what was said, what is known, and what is pinned, for one scope of a store."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Self

from threadkeep import transcripts
from threadkeep.asynchronous import in_worker
from threadkeep.compaction.options import Options, OriginChoice, checked_origin
from threadkeep.embeddings import Embedder
from threadkeep.errors import NotFoundError, UsageError
from threadkeep.extract.facts import Extractor
from threadkeep.extract.origin import Origin
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact, Operation
from threadkeep.memory.knowledge import briefing, ingest
from threadkeep.memory.knowledge.corpus import StoredCorpus, opening
from threadkeep.memory.knowledge.entries import original_text
from threadkeep.memory.knowledge.expansion import expansion
from threadkeep.memory.knowledge.forgetting import Erasure, Forgotten
from threadkeep.memory.scope import Scope, When, checked_name, moment
from threadkeep.memory.threads.thread import Thread
from threadkeep.memory.upkeep import transfer
from threadkeep.recall import Recall
from threadkeep.store import Pin, Store, ThreadInfo, open_store
from threadkeep.tokens import Model, positive, tokenizer_for

DEEP_CUT = 0.35
"""A thread's default target. Cuts that are deep and rare keep the prompt cache warm."""


@dataclass(frozen=True)
class Grounds:
    """Why a fact is believed: the messages that say so, masked and by reference, and its values over time."""

    fact: Fact
    sources: dict[str, str]
    history: list[Fact]


class Memory:
    """Safe to share between threads, and to open from several processes. No call sees another scope.

    Args:
        location: A file, ":memory:" or a postgresql:// URL. By default THREADKEEP_DB, or else a file in the
            platform's data folder.
        scope: Whose memory this is: a user, a project or a team.
        extractor: Finds facts in what users type. The default needs no model.
        embedder: For recall. The default is static vectors that need no download.
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        scope: str = "default",
        *,
        extractor: Extractor | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        checked_name(scope, "scope")
        self._embedder, self._owns_store = embedder, True
        self._scope = Scope(open_store(location), scope, extractor)
        self._corpus = StoredCorpus(self._scope, embedder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the store, if this is the Memory that opened it."""
        if self._owns_store:
            self._scope.store.close()

    @property
    def name(self) -> str:
        """Of its scope."""
        return self._scope.name

    @property
    def store(self) -> Store:
        return self._scope.store

    def scope(self, name: str) -> Self:
        """Another scope on the same connection."""
        other = copy.copy(self)
        other._scope, other._owns_store = Scope(self._scope.store, name, self._scope.extractor), False
        other._corpus = StoredCorpus(other._scope, self._embedder)
        return other

    def thread(
        self,
        name: str,
        budget: int,
        *,
        strategy: object = "keep",
        helper: object = None,
        background: bool = False,
        goal: str | None = None,
        rules: str | Iterable[str] | None = None,
        target: float = DEEP_CUT,
        tokenizer: object = None,
        format: str | None = None,
        model: str | None = None,
        origin: OriginChoice | None = None,
        recall: bool = True,
    ) -> Thread:
        """The conversation of this name, new or resumed. The options are those of `compact`.

        With `recall`, a new user turn brings back clearly relevant passages from the rest of the scope. With
        `background`, the helper model writes its summary ahead of time, and no call of `fit` waits for it.
        """
        options = Options.checked(budget, strategy, goal, rules, target, origin, helper)
        return Thread(
            self._scope,
            self._corpus,
            name,
            options,
            tokenizer=tokenizer,
            format=format,
            model=model,
            recall=recall,
            background=background,
        )

    def threads(self) -> list[ThreadInfo]:
        with self._scope.session() as session:
            return [replace(info, opening=opening(session, info.name)) for info in session.thread_infos()]

    def add(
        self,
        messages: object,
        thread: str = "default",
        *,
        at: When | None = None,
        author: str | None = None,
        origin: Origin | None = None,
    ) -> list[str]:
        """Appends past messages to a thread, and returns the references of those that were new.

        `messages` is a list, a request body, or one thing that the user said. `author` is who wrote the user
        messages, where they have no `name`. `origin` says that these are not the user's own words.
        """
        listed = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        listed = [listed] if isinstance(listed, Mapping) and "role" in listed else listed
        who = None if author is None else checked_name(author, "author")
        when = None if at is None else moment(at)
        return ingest.add(self._scope, checked_name(thread, "thread"), listed, when, who, checked_origin(origin))

    def ingest(
        self,
        transcript: transcripts.Transcript | str | os.PathLike[str],
        thread: str | None = None,
        *,
        at: When | None = None,
        author: str | None = None,
    ) -> list[str]:
        """Makes a thread match a saved conversation, so that doing it twice adds nothing.

        By default the thread is named by the conversation's id, or else by how it begins. `at` is for messages
        that have no time of their own. Given a file, it takes in every conversation there.
        """
        if not isinstance(transcript, transcripts.Transcript):
            found = transcripts.read(transcript)
            found = found if thread is None else [transcripts.choose(found, None, str(transcript))]
            return [ref for each in found for ref in self.ingest(each, thread, at=at, author=author)]
        who = None if author is None else checked_name(author, "author")
        return ingest.ingest(
            self._scope, None if thread is None else checked_name(thread, "thread"), transcript, moment(at), who
        )

    def recall(
        self,
        query: str,
        budget: int = 2000,
        *,
        tokenizer: object = "o200k_base",
        at: When | None = None,
        only_clear: bool = False,
    ) -> Recall:
        """The passages that best answer the query: `.text` for a prompt, `.hits` for a program.

        `at` is when the query is asked, which gives "last week" its meaning. By default it is now.
        With `only_clear`, a doubtful passage is left out, as when a thread recalls unasked.
        """
        count = tokenizer_for(tokenizer, Model()).count
        return self._corpus.recall(_query(query), positive(budget, "budget"), count, at=at, only_clear=only_clear)

    def brief(
        self, query: str, budget: int = 1000, *, tokenizer: object = "o200k_base", at: When | None = None
    ) -> Recall:
        """What stands on a subject, for an agent that takes over. The arguments are those of `recall`.

        It has only the best passages. A correction takes the place of what it corrects, and a dispute has both sides.
        """
        count = tokenizer_for(tokenizer, Model()).count
        return briefing.brief(self._scope, self._corpus, _query(query), positive(budget, "budget"), count, at)

    def expand(self, ref: str) -> str:
        """The whole text of the message behind a reference such as "m41". Secrets in it are not masked."""
        with self._scope.session() as session:
            return expansion(self._scope, session, ref)[1]

    def original(self, ref: str) -> dict[str, Any] | None:
        """That message as it was given, with its images and every field."""
        with self._scope.session() as session:
            return self._scope.entry(session, ref).item

    def facts(self, *, history: bool = False, at: When | None = None) -> list[Fact]:
        """The facts that hold. With `history`, those that have ended too; with `at`, those that held then."""
        with self._scope.session() as session:
            ledger = self._scope.ledger(session)
            return ledger.as_of(moment(at)) if at else ledger.all(moment()) if history else ledger.active(moment())

    def why(self, fact: Fact | str) -> Grounds:
        with self._scope.session() as session:
            found = self._scope.fact(session, fact)
            entries = session.entries(found.source_turn_ids)
            secrets = session.secrets.first_given()
            sources = {entry.ref: mask(original_text(entry), secrets) for entry in sorted(entries)}
            return Grounds(found, sources, self._scope.ledger(session).history(found.memory_id))

    def conflicts(self) -> list[tuple[Fact, Fact]]:
        """Pairs of facts from different authors that cannot both hold, and that time does not settle."""
        with self._scope.session() as session:
            return self._scope.ledger(session).conflicts(moment())

    @property
    def summary(self) -> str:
        """What `replace_summary` last wrote."""
        with self._scope.session() as session:
            return session.scope.summary

    def apply(
        self,
        operations: Operation | Mapping[str, Any] | Iterable[Operation | Mapping[str, Any]],
        *,
        author: str = "user",
        at: When | None = None,
    ) -> list[Fact]:
        """Writes facts outright, all or none, and returns the rows that changed."""
        listed = (
            [operations]
            if isinstance(operations, Mapping | str) or not isinstance(operations, Iterable)
            else operations
        )
        return ingest.apply(
            self._scope, [Operation.of(each) for each in listed], checked_name(author, "author"), moment(at)
        )

    def pin(self, text: str) -> Pin:
        """Puts a text in every request of this scope, until it is unpinned. It is whole while it fits."""
        if not isinstance(text, str) or not text.strip():
            raise UsageError(f"A pin is a string with something in it; got {text!r:.60}.")
        with self._scope.session(write=True) as session:
            if not (pin := next((pin for pin in session.pinned() if pin.text == text.strip()), None)):
                session.set(pins=session.scope.pins + 1)
                session.pins.insert([pin := Pin(session.scope.pins, moment(), text.strip())])
                session.revise()
            return pin

    def pins(self) -> list[Pin]:
        with self._scope.session() as session:
            return session.pinned()

    def unpin(self, pin: Pin | str) -> None:
        """Takes the pin itself, its reference such as "p3", or its text."""
        wanted = pin.text if isinstance(pin, Pin) else str(pin).strip()
        with self._scope.session(write=True) as session:
            found = next((each for each in session.pinned() if wanted in (each.ref, each.text)), None)
            if found is None:
                raise NotFoundError(f"The scope {self._scope.name!r} has no pin {wanted!r:.60}.")
            session.pins.change(found.number, pinned=False)
            session.revise()

    def forget(
        self,
        *,
        thread: str | None = None,
        fact: Fact | str | None = None,
        message: str | None = None,
        everything: bool = False,
    ) -> Forgotten:
        """Erases one of these for good, with every copy. A client that resends it does not bring it back.

        The result says what was erased, and what mentions the same thing and was left.
        """
        if sum(each is not None for each in (thread, fact, message)) + (everything is True) != 1:
            raise UsageError("Say what to forget: exactly one of thread=, fact=, message= and everything=True.")
        with self._scope.session(write=True) as session:
            erasure = Erasure(self._scope, session)
            if thread is not None:
                if not session.messages.numbers_of_thread(checked_name(thread, "thread")):
                    raise NotFoundError(f"The scope {self._scope.name!r} has no thread {thread!r}.")
                erasure.thread(thread)
            elif fact is not None:
                erasure.fact(self._scope.fact(session, fact))
            elif message is not None:
                erasure.message(self._scope.entry(session, message))
            else:
                erasure.everything()
            forgotten = erasure.finish()
        self._scope.store.scrub()
        return forgotten

    def export(self, file: str | os.PathLike[str] | IO[Any]) -> None:
        """Writes this scope as JSON Lines. It holds the originals, secrets included, so a new file is private."""
        if isinstance(file, str | os.PathLike) and self._scope.store.is_at(Path(file)):
            raise UsageError(f"{file} is the store itself. Export to another file.")
        with self._scope.session() as session:
            transfer.write(transfer.export(session), file)

    def import_(self, file: str | os.PathLike[str] | IO[Any]) -> int:
        """Reads an export into this scope, which must be empty, and returns the number of messages."""
        with self._scope.session(write=True) as session:
            return transfer.read(session, file)

    aadd, arecall, aexpand, afacts = in_worker(add), in_worker(recall), in_worker(expand), in_worker(facts)
    aapply, apin, aunpin, aforget = in_worker(apply), in_worker(pin), in_worker(unpin), in_worker(forget)
    abrief = in_worker(brief)


def _query(query: object) -> str:
    if not isinstance(query, str):
        raise UsageError(f"A query is a string, not {type(query).__name__}.")
    return query

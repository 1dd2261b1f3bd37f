"""The log as recall sees it: masked, and without what clients or we ourselves put in."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from threadkeep.embeddings import Embedder
from threadkeep.errors import StoreError
from threadkeep.extract import origin
from threadkeep.extract.actions import fields
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.memory.knowledge.citations import our_results
from threadkeep.memory.knowledge.entries import FORGOTTEN, pieces_of
from threadkeep.memory.knowledge.remarks import remark
from threadkeep.memory.scope import Scope, When, moment
from threadkeep.recall import Document, Recall, Retriever
from threadkeep.store import LogEntry, Session
from threadkeep.store.records import SegmentRow
from threadkeep.wire import Message, Part


class StoredCorpus:
    def __init__(self, scope: Scope, embedder: Embedder | None) -> None:
        self._scope, self._embedder, self._key = scope, embedder, b""
        self._retriever = Retriever(self, embedder)

    def recall(
        self,
        query: str,
        budget: int,
        count: Callable[[str], int],
        *,
        exclude: Collection[int] = (),
        only_clear: bool = False,
        at: When | None = None,
    ) -> Recall:
        with self._scope.session() as session:
            if self._key not in (b"", session.scope.key):  # the scope was pruned whole, and its numbers start again
                self._retriever = Retriever(self, self._embedder)
            self._key, hidden = session.scope.key, {*exclude, *session.retracted()}
            self._scope.ledger(session)
        return self._retriever.recall(
            mask(query), budget, count, now=moment(at), exclude=hidden, remark=self._remark, only_clear=only_clear
        )

    def state(self) -> tuple[int, int]:
        with self._scope.session() as session:
            return session.scope.messages, session.scope.generation

    def documents(self, first: int, last: int) -> list[Document]:
        with self._scope.session() as session:
            entries = session.messages.between(first, last)
            secrets = session.secrets.first_given()
        return _documents(entries, secrets)

    def fetch(self, numbers: Sequence[int]) -> list[Document]:
        with self._scope.session() as session:
            entries = session.messages.numbered(numbers)
            secrets = session.secrets.first_given()
        return _documents(entries, secrets)

    def segments(self, kind: str) -> list[tuple[int, int, bytes]]:
        with self._scope.session() as session:
            return [row[1:] for row in session.segments.of_kind(kind)]

    def save_segment(self, kind: str, first: int, last: int, data: bytes, generation: int) -> None:
        # The index can always be built again, so a read-only or full store need not stop a recall.
        with suppress(StoreError), self._scope.session(write=True) as session:
            if session.scope.generation == generation:
                session.segments.replace(SegmentRow(kind, first, last, data))

    def _remark(self, document: Document, passage: str) -> str:
        with self._scope.last_ledger() as ledger:
            return remark(ledger, document, passage)


def opening(session: Session, thread: str) -> str:
    documents = _documents(session.path(thread, 0, 6), session.secrets.first_given())
    texts = (each.text for each in documents if each.role == "user")
    return shorten(next(filter(None, texts), ""), 60)


def _documents(entries: Sequence[LogEntry], secrets: dict[str, int]) -> list[Document]:
    voices = [(entry, role, text) for entry in entries for role, text in _voices(entry)]
    masked = [
        mask(text.replace(FORGOTTEN, "").strip(), (each for each in secrets if secrets[each] <= entry.number))
        for entry, _, text in voices
    ]
    return [
        Document(entry.number, entry.thread, role, role if role == "tool" else entry.author or role, entry.at, text)
        for (entry, role, _), text in zip(voices, masked, strict=True)
    ]


def _voices(entry: LogEntry) -> list[tuple[str, str]]:
    """The text of each role that speaks in a message. In Anthropic's format, tools and the user may share one."""
    pieces = pieces_of(entry)
    if entry.role == "system":
        return []
    if entry.role == "assistant" or (entry.role, entry.origin) == ("tool", "output"):
        return [(entry.role, "\n".join(map(_searchable, pieces)))]
    results = [_searchable(piece) for piece in pieces if piece.role != "user"]
    sent = [_sent_by_the_user(part, entry.origin) for piece in pieces if piece.role == "user" for part in piece.parts]
    return [(role, "\n".join(filter(None, texts))) for role, texts in (("tool", results), ("user", sent)) if texts]


def _sent_by_the_user(part: Part, stated: str) -> str:
    if part.kind != "text":
        return part.text if part.kind == "document" else ""
    return "" if stated == "injected" else part.text if stated else origin.without_injected(part.text)


def _searchable(piece: Message) -> str:
    if piece.role != "tool" and not piece.calls:
        return piece.text
    if our_results([piece]):
        return ""
    # The key stays beside each value, since it may be all that marks a secret.
    calls = (
        f"{call.name}({', '.join(f'{key}={text}' for key, text in fields(call.arguments))})"
        for call in piece.calls
        if call.name not in ("recall", "expand")
    )
    return "\n".join(filter(None, [piece.text, *calls]))

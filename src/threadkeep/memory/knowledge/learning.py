"""From logged messages to what their users typed, and from that to facts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from threadkeep.extract import origin
from threadkeep.extract.facts import EARLIER, Extractor, Turn
from threadkeep.extract.secrets import mask, secrets_in
from threadkeep.facts import USER, Fact, Ledger
from threadkeep.memory.knowledge.entries import pieces_of, spans_of
from threadkeep.memory.scope import Scope
from threadkeep.store import LogEntry, Session
from threadkeep.store.records import Secrets
from threadkeep.wire import Message

_OF_THE_REPLY = 2000  # characters from its end, which a bare answer refers to
_MOST_KEPT = 8  # threads of a scope
_LABEL = re.compile(r"\[secret: [^\]]*\]")


class TurnReader:
    """Reads the messages of one branch in order, since each is read in the light of those before it."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.found: list[Secrets] = []
        """The secrets that it has come across, for the caller to store."""
        self._secrets = list(secrets)
        self._earlier: tuple[Turn, ...] = ()
        self._reply = ""

    @classmethod
    def after(cls, scope: Scope, session: Session, parent: LogEntry | None) -> TurnReader:
        """One that goes on from the end of a thread's current branch."""
        reader, log = cls(session.secrets.first_given()), session.messages
        for latest in log.latest_inputs(parent, 1) if parent else ():
            if kept := scope.recent_turns.pop(_name(session, latest), None):
                reader._earlier = kept
            for entry in () if kept else log.latest_inputs(latest, EARLIER):
                reader.read(entry, pieces_of(entry))
        if parent and parent.role != "user":
            reader.read(parent, pieces_of(parent))
        reader.found.clear()
        return reader

    def keep(self, scope: Scope, session: Session, read: Sequence[LogEntry]) -> None:
        """Spares the thread's next turn reading the earlier ones again."""
        if len(scope.recent_turns) >= _MOST_KEPT:
            del scope.recent_turns[next(iter(scope.recent_turns))]
        if latest := next((entry for entry in reversed(read) if entry.role == "user"), None):
            scope.recent_turns[_name(session, latest)] = self._earlier

    def read(self, entry: LogEntry, pieces: Sequence[Message]) -> tuple[list[origin.Span], Turn | None]:
        """Whose words the message holds, and its turn if any of them were typed."""
        reply = self._reply
        if entry.role == "assistant":
            self._reply = "\n".join(piece.text for piece in pieces)
            return [], None
        if entry.role != "system":
            self._reply = ""
        spans = list(spans_of(entry, pieces, reply))
        if not (typed := origin.typed(spans)):
            return spans, None
        if new := [secret for secret in secrets_in(typed, reply) if secret not in self._secrets]:
            self._secrets += new
            self.found.append(Secrets(entry.number, new))
        said = entry.ref, mask(typed, self._secrets), entry.author or USER, entry.at
        turn = Turn(*said, mask(reply[-_OF_THE_REPLY:], self._secrets), self._earlier)
        self._earlier = (*self._earlier[1 - EARLIER :], Turn(*said))
        return spans, turn


def _name(session: Session, entry: LogEntry) -> tuple[object, ...]:
    return session.scope.generation, entry.number, entry.chain


def learn(
    extractor: Extractor, ledger: Ledger, turns: Sequence[Turn], refuses: Callable[[Turn, Fact], bool] | None = None
) -> list[Fact]:
    """Applies what the turns say to the ledger, and returns the rows that changed. A secret gives no fact."""
    changed = []
    for turn in turns:
        for operation in extractor.extract(turn, ledger):
            if any(map(_is_secret, operation.memory_items)):
                continue
            if not (refuses and any(refuses(turn, fact) for fact in operation.memory_items)):
                changed += ledger.apply(operation, author=turn.author, at=turn.at)
    return changed


def _is_secret(fact: Fact) -> bool:
    """Whether its value is a secret's label, or a piece of one."""
    in_a_label = fact.object in fact.source_text and fact.object not in _LABEL.sub("", fact.source_text)
    return in_a_label or bool(_LABEL.search(fact.object))

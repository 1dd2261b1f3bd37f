"""One scope of a store, with its facts mirrored in memory."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime

from threadkeep.errors import NotFoundError, UsageError
from threadkeep.extract.facts import Extractor, PatternExtractor, Turn
from threadkeep.facts import Fact, Ledger
from threadkeep.facts.fact import utc
from threadkeep.store import LogEntry, Session, Store, open_session

_LONGEST_NAME = 500

When = datetime | date | str


class Scope:
    def __init__(self, store: Store, name: str, extractor: Extractor | None = None) -> None:
        self.store, self.name, self.extractor = store, checked_name(name, "scope"), extractor or PatternExtractor()
        self.recent_turns: dict[tuple[object, ...], tuple[Turn, ...]] = {}
        """A cache of `TurnReader`'s."""
        self._lock = threading.RLock()
        self._ledger = Ledger()
        self._epoch: tuple[bytes, int] | None = None
        self._revision, self._key = 0, b""

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator[Session]:
        with self._lock:
            try:
                with open_session(self.store, self.name, write=write) as session:
                    self._key = session.scope.key
                    yield session
            except BaseException:
                if write:
                    self._epoch = None  # the ledger may hold what was rolled back
                raise

    def key(self) -> bytes:
        """Of the scope's hashes, as last seen. A scope that has none yet gets one."""
        if not self._key:
            with self.session(write=True) as session:
                return session.scope.key
        return self._key

    def ledger(self, session: Session) -> Ledger:
        """The facts as this session sees them. Valid only until it ends."""
        state = session.scope
        if self._epoch != (state.key, state.generation):
            self._ledger, self._epoch, self._revision = Ledger(), (state.key, state.generation), -1
        if self._revision != state.revision:
            for row in session.facts.changed_since(self._revision):
                self._ledger.put(Fact.from_dict(row.fact))
            self._revision = state.revision
        self._ledger.next_id = max(self._ledger.next_id, state.facts + 1)
        self._ledger.summary = state.summary
        return self._ledger

    @contextmanager
    def last_ledger(self) -> Iterator[Ledger]:
        """The facts as `ledger` last gave them, without asking the store whether they have changed since."""
        with self._lock:
            if self._epoch is None:
                with self.session() as session:
                    self.ledger(session)
            yield self._ledger

    def save(self, session: Session, changed: Sequence[Fact]) -> None:
        """Stores the rows that this session's ledger has changed."""
        if not changed:
            return
        self._revision = revision = session.revise()
        for number, fact in {int(fact.memory_id[1:]): fact for fact in changed}.items():
            session.facts.save(number, revision, fact.to_dict())
        session.set(facts=self._ledger.next_id - 1)

    def fact(self, session: Session, which: Fact | str) -> Fact:
        name = which.memory_id if isinstance(which, Fact) else str(which).strip().lower()
        if found := self.ledger(session).get(name):
            return found
        raise NotFoundError(f"The scope {self.name!r} has no fact {name!r:.60}.")

    def entry(self, session: Session, ref: str) -> LogEntry:
        match = re.fullmatch(r"\[?m([0-9]{1,15})\]?", str(ref).strip().lower())
        if found := match and session.entry(int(match[1])):
            return found
        raise NotFoundError(f"The scope {self.name!r} has no message {ref!r:.60}. A reference looks like m41.")


def checked_name(name: object, what: str) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > _LONGEST_NAME or not name.isprintable():
        raise UsageError(f"The name of a {what} is 1 to {_LONGEST_NAME} printable characters; got {name!r:.60}.")
    return name


def moment(when: When | None = None) -> datetime:
    """In UTC; now if None. A time without a zone is taken as UTC."""
    if when is None:
        return datetime.now(UTC)
    try:
        return utc(when if isinstance(when, datetime) else datetime.fromisoformat(str(when)))
    except (ValueError, OverflowError):
        raise UsageError(f"{when!r:.60} is not a time. Write it like 2025-03-01 or 2025-03-01T09:30.") from None

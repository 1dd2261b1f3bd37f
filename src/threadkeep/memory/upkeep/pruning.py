"""Deletes threads that have been idle for too long. Unlike `forget`, it leaves no tombstones: they may come back."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from threadkeep.errors import UsageError
from threadkeep.memory.knowledge.forgetting import Erasure
from threadkeep.memory.knowledge.ingest import WRITTEN
from threadkeep.memory.scope import Scope, moment
from threadkeep.store import Session, Store

CONVERSATION, ROUTES = "conversation/", "routes/"
"""How the names of the scopes that `Conversations` makes begin."""

_AGE = re.compile(r"([0-9]{1,9}) ?(s|seconds?|min|minutes?|h|hours?|d|days?|w|weeks?|y|years?)", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_BATCH = 5000  # messages in a transaction, for which the scope's writers wait


@dataclass
class Pruned:
    before: datetime
    scopes: int = 0
    """Those of conversations that went whole."""
    threads: int = 0
    messages: int = 0
    facts: int = 0


def cutoff(age: timedelta | str) -> datetime:
    # "6m" is refused: taking months for minutes would delete nearly everything.
    match = _AGE.fullmatch(age.strip()) if isinstance(age, str) else None
    if not match and not (isinstance(age, timedelta) and age >= timedelta()):
        raise UsageError(f"{age!r:.40} is not an age. Write it like 30min, 12h, 90d, 6w or 1y.")
    try:
        if match:
            age = timedelta(seconds=int(match[1]) * _SECONDS[match[2][0].casefold()])
        assert isinstance(age, timedelta)
        return moment() - age
    except OverflowError:
        return datetime.min.replace(tzinfo=UTC)


def prune(store: Store, names: Iterable[str], before: datetime, *, facts: bool, dry_run: bool) -> Pruned:
    pruned = Pruned(before)
    for name in names:
        scope = Scope(store, name)
        own = name.startswith(CONVERSATION)
        with scope.session() as session:
            idle = _idle(session, before)
            whole = own and _goes_whole(session, idle)
            if dry_run:
                _count(pruned, scope, session, idle, whole=whole, facts=facts or own)
                continue
        if whole:
            _drop(scope, pruned)
        else:
            for batch in _batches(idle):
                _expire(scope, batch, pruned, facts=facts or own)
        if name.startswith(ROUTES):
            _drop_routes(scope, before)
    return pruned


def _idle(session: Session, before: datetime, thread: str | None = None) -> dict[str, int]:
    """With their numbers of messages. What was written outright is no conversation, and stays like a pin."""
    return {name: size for name, size in session.messages.idle_threads(before, thread).items() if name != WRITTEN}


def _goes_whole(session: Session, idle: dict[str, int]) -> bool:
    lasting = session.scope.summary or session.pins.has() or session.tombstones.has()
    return session.messages.count() == sum(idle.values()) and not lasting


def _batches(idle: dict[str, int]) -> Iterator[list[str]]:
    batch, size = [], 0
    for thread, messages in idle.items():
        batch.append(thread)
        if (size := size + messages) >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _count(pruned: Pruned, scope: Scope, session: Session, idle: dict[str, int], *, whole: bool, facts: bool) -> None:
    pruned.scopes += whole
    pruned.threads += len(idle)
    pruned.messages += sum(idle.values())
    if whole:
        pruned.facts += session.facts.count()
    elif facts and idle:
        refs = {f"m{number}" for name in idle for number in session.messages.numbers_of_thread(name)}
        sources = (fact.source_turn_ids for fact in scope.ledger(session).all())
        pruned.facts += sum(bool(each) and refs.issuperset(each) for each in sources)


def _drop(scope: Scope, pruned: Pruned) -> None:
    with scope.session(write=True) as session:
        if _goes_whole(session, idle := _idle(session, pruned.before)):  # it may have been resumed meanwhile
            _count(pruned, scope, session, idle, whole=True, facts=True)
            for table in session.tables:
                table.remove()


def _expire(scope: Scope, threads: list[str], pruned: Pruned, *, facts: bool) -> None:
    with scope.session(write=True) as session:
        if not (idle := {name: size for each in threads for name, size in _idle(session, pruned.before, each).items()}):
            return
        erasure = Erasure(scope, session)
        for name in idle:
            erasure.expire(name, facts=facts)
        pruned.facts += erasure.finish(search=False).facts
        pruned.threads += len(idle)
        pruned.messages += sum(idle.values())


def _drop_routes(scope: Scope, before: datetime) -> None:
    with scope.session(write=True) as session:
        session.routes.remove_older(before)
        if not any(table.has() for table in session.tables if table is not session.scopes):
            session.scopes.remove()

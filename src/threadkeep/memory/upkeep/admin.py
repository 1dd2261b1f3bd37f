"""`Admin`: what an operator does to a whole store, while it is in use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from threadkeep.errors import NotFoundError
from threadkeep.memory.scope import Scope, checked_name
from threadkeep.memory.upkeep import backups, examination, pruning, relearning
from threadkeep.memory.upkeep.backups import Backup
from threadkeep.memory.upkeep.examination import Diagnosis
from threadkeep.memory.upkeep.pruning import Pruned
from threadkeep.store import open_session, open_store
from threadkeep.store.location import Location
from threadkeep.store.whole import scope_names


@dataclass(frozen=True)
class ScopeInfo:
    name: str
    threads: int
    messages: int
    facts: int
    updated: datetime | None
    """The time of its latest message."""


class Admin:
    """Unlike `Memory`, it sees every scope, and it creates no store. `location` is as for `Memory`."""

    def __init__(self, location: Location | None = None) -> None:
        self._store = open_store(location, create=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def scopes(self) -> Iterator[ScopeInfo]:
        """By name. Those that a proxy makes for itself are among them."""
        for name in scope_names(self._store):
            with open_session(self._store, name) as session:
                log = session.messages
                info = ScopeInfo(name, len(log.thread_names()), log.count(), session.facts.count(), log.latest_time())
            yield info

    def prune(
        self,
        older_than: timedelta | str,
        *,
        scope: str | None = None,
        facts: bool = False,
        dry_run: bool = False,
        scrub: bool = False,
    ) -> Pruned:
        """Deletes the threads whose latest message is older than this: a timedelta, or a string like "90d".

        With `facts`, the facts that have no other source go too. They always do in a conversation's own scope.
        With `scrub`, the files are then rewritten as after `forget`, which also gives the room back to the disk.
        """
        before = pruning.cutoff(older_than)
        pruned = pruning.prune(self._store, self._names(scope), before, facts=facts, dry_run=dry_run)
        if scrub and not dry_run:
            self._store.scrub()
        return pruned

    def backup(self, destination: Location) -> Backup:
        """Copies the store as of one moment to a new file or an empty PostgreSQL database. The copy is a store."""
        return backups.back_up(self._store, destination)

    def doctor(self, *, scope: str | None = None, rebuild: bool = False, relearn: bool = False) -> Diagnosis:
        """Verifies every message against its hashes, and rebuilds damaged indexes; with `rebuild`, all of them.

        With `relearn`, a sound store's facts are read from its log again, by the default extractor.
        """
        found = examination.examine(self._store, self._names(scope), rebuild=rebuild)
        if relearn and found.ok:
            found.relearned = relearning.Relearned()
            for name in self._names(scope):
                relearning.relearn(Scope(self._store, name), found.relearned)
        return found

    def _names(self, scope: str | None) -> Iterable[str]:
        if scope is None:
            return scope_names(self._store)
        with open_session(self._store, checked_name(scope, "scope")) as session:
            if not session.scope.key:
                raise NotFoundError(f"The store has no scope {scope!r}. `threadkeep threads --scopes` lists them.")
        return [scope]

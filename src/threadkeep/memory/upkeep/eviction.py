"""Bounds a store that lives in a proxy's or a wrapped client's own memory, by dropping its idlest conversations."""

import threading
from datetime import datetime

from threadkeep.memory.upkeep.pruning import CONVERSATION, ROUTES, prune
from threadkeep.store import Store, open_session
from threadkeep.store.whole import scope_names

_MOST_BYTES = 256 * 2**20


class Eviction:
    """A dropped conversation that goes on is taken in afresh from its history. Named scopes are left alone."""

    def __init__(self, store: Store) -> None:
        self._store, self._limit, self._lock = store, _MOST_BYTES, threading.Lock()

    def shed(self) -> None:
        if self._store.bytes_in_memory() > self._limit and self._lock.acquire(blocking=False):
            try:
                self._drop_the_older_half()
                # If what is left is over the limit too, searching it again on each call would not help.
                self._limit = max(_MOST_BYTES, self._store.bytes_in_memory() * 5 // 4)
            finally:
                self._lock.release()

    def _drop_the_older_half(self) -> None:
        names = [name for name in scope_names(self._store) if name.startswith((CONVERSATION, ROUTES))]
        if times := sorted(filter(None, map(self._latest, names))):
            prune(self._store, names, times[len(times) // 2], facts=True, dry_run=False)

    def _latest(self, scope: str) -> datetime | None:
        with open_session(self._store, scope) as session:
            return session.messages.latest_time()

"""Connections to PostgreSQL, lent to one thread at a time.

psycopg_pool connects in the background and backs off. While a server is down, its callers wait for a time-out that
names no cause, and go on waiting once the server is back. Here a caller connects for itself, and learns at once.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from threadkeep.errors import StoreError

Link = psycopg.Connection[Any]

SIZE = 16


class Pool:
    def __init__(self, settings: dict[str, Any], patience: float) -> None:
        self._settings, self._patience, self._closed = settings, patience, False
        self._inherited: list[Link] = []
        self._start()

    @contextmanager
    def lent(self, opening: str) -> Iterator[Link]:
        """A connection that has just run `opening`, which must be safe to repeat."""
        if self._closed:
            raise StoreError("The store is closed.")
        if self._process != os.getpid():  # a connection must be neither used nor closed on the other side of a fork
            self._inherited += self._idle
            self._start()
        if not self._places.acquire(timeout=self._patience):
            raise psycopg.OperationalError(f"all {SIZE} connections stayed busy for {self._patience:g} seconds")
        try:
            link = self._opened(opening)
            try:
                yield link
            finally:
                self._take_back(link)
        finally:
            self._places.release()

    def close(self) -> None:
        self._closed = True
        if self._process == os.getpid():
            self._drain()

    def _start(self) -> None:
        self._idle: list[Link] = []
        self._places, self._lock, self._process = threading.Semaphore(SIZE), threading.Lock(), os.getpid()

    def _opened(self, opening: str) -> Link:
        with self._lock:
            kept = self._idle.pop() if self._idle else None
        link = kept or psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **self._settings)
        try:
            link.execute(opening, prepare=False)
        except BaseException as error:
            stale = kept is not None and link.broken and isinstance(error, psycopg.Error)
            link.close()
            if not stale:
                raise
            self._drain()  # the server has restarted since, or has dropped idle connections
            return self._opened(opening)
        return link

    def _take_back(self, link: Link) -> None:
        with self._lock:
            if not self._closed and link.pgconn.transaction_status == TransactionStatus.IDLE:
                self._idle.append(link)
            else:
                link.close()

    def _drain(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

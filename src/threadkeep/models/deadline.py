"""A deadline that holds whatever the work does. A socket's time-out does not: each byte starts it again."""

import contextvars
import queue
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from threadkeep.errors import UsageError
from threadkeep.models.failures import ModelError

T = TypeVar("T")


class Errand:
    """The worker's side of one call."""

    def __init__(self, name: str, timeout: float) -> None:
        self._late = f"{name} timed out: no whole reply within {timeout:g} seconds."
        self._end = time.monotonic() + min(timeout, 1e6)
        self.abandoned = threading.Event()
        self.pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.has_spoken = False

    def left(self) -> float:
        """Seconds to go. Raises once nobody waits for the result, which ends the worker."""
        seconds = self._end - time.monotonic()
        if seconds <= 0 or self.abandoned.is_set():
            raise ModelError(self._late)
        return seconds

    def say(self, text: str) -> None:
        if text:
            self.has_spoken = True
            self.pieces.put(text)


def within(name: str, timeout: float, work: Callable[[Errand], T], on_text: Callable[[str], None] | None = None) -> T:
    """Runs `work` in a daemon thread, which cannot hold up an exit.

    `on_text` runs in the caller's thread, so nothing is shown after a time-out or an interrupt.
    """
    if not isinstance(timeout, int | float) or timeout != timeout:
        raise UsageError(f"A timeout is a number of seconds, not {timeout!r}.")
    errand = Errand(name, timeout)
    results: list[T] = []
    errors: list[BaseException] = []

    def worker() -> None:
        try:
            results.append(work(errand))
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
            errors.append(error)
        finally:
            errand.pieces.put(None)

    errand.left()
    threading.Thread(target=contextvars.copy_context().run, args=[worker], name="threadkeep-model", daemon=True).start()
    try:
        while (piece := _next(errand)) is not None:
            if on_text:
                on_text(piece)
    finally:
        errand.abandoned.set()
    if errors:
        raise errors[0]
    return results[0]


def _next(errand: Errand) -> str | None:
    while True:
        try:
            # In short waits, since on Windows Ctrl-C does not end one.
            return errand.pieces.get(timeout=min(errand.left(), 0.25))
        except queue.Empty:
            continue

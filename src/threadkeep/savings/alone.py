"""An estimate of what the client would have used alone: the same steps on its whole history, compacted at its limit.

Where we must guess, the guess favours the client: a miss in the middle of the history counts as our doing, and its
summary costs it no steps to read files again.
"""

from dataclasses import dataclass
from datetime import timedelta

from threadkeep.prices import context_window
from threadkeep.savings.call import BilledCall
from threadkeep.usage import Usage

_SUMMARY = 3000  # tokens
# Claude Code compacts at 167,000 of a 200,000 window. Clients stay near that by default even when a model takes more.
_USUAL_WINDOW, _SHARE_OF_WINDOW = 200_000, 0.835


def usual_limit(model: str) -> int:
    return int(min(context_window(model) or _USUAL_WINDOW, _USUAL_WINDOW) * _SHARE_OF_WINDOW)


def is_cache_alive(pause: timedelta, *, for_an_hour: bool) -> bool:
    return pause <= timedelta(minutes=60 if for_an_hour else 5)


def is_cache_hit(usage: Usage, previous: Usage) -> bool:
    return usage.cache_read > 0.9 * previous.prompt


@dataclass
class Alone:
    """Follows one thread, call by call."""

    _last: BilledCall | None = None
    _size: int = 0
    """Of the client's latest prompt."""
    _smallest: int = 0
    _largest: int = 0
    _new_tokens: str = "input"
    """How this provider bills what is not in its cache yet."""
    _caches: bool = False

    def instead_of(self, call: BilledCall) -> list[Usage]:
        """The client's call, after that of its own compaction if one is due."""
        if (usage := call.usage) is None:
            return []
        last, self._last = self._last, call
        self._observe(usage)
        if call.tokens_before == call.tokens_after:
            self._size = usage.prompt
            return [usage]
        limit = max(call.client_limit or usual_limit(call.model), self._largest)
        # From our count to the provider's. With server tools, usage is a sum over several passes.
        scale = min(1.5, max(0.5, usage.prompt / max(1, call.tokens_after)))
        if not (last and last.usage) or call.tokens_before < 0.9 * last.tokens_before:
            # A history that we have not followed. We cannot tell when the client compacted it, so that is free.
            whole = usage.prompt + round((call.tokens_before - call.tokens_after) * scale)
            self._size = whole if whole <= limit else (limit + usage.prompt) // 2
            is_warm = usage.cache_read > usage.prompt / 2
            return [self._billed(usage.cache_read + is_warm * (self._size - usage.prompt), usage.output)]
        is_alive = self._caches and is_cache_alive(call.at - last.at, for_an_hour=self._new_tokens == "cache_write_1h")
        # We leave the client's prompt and tools alone, so if even they missed, the provider lost its cache.
        is_lost = not call.compacted and usage.cache_read < self._smallest / 2
        is_warm = (is_alive and not is_lost) or is_cache_hit(usage, last.usage)
        cached = self._size if is_warm else usage.cache_read
        if call.compacted or usage.prompt < last.usage.prompt:
            self._size += max(0, round((call.tokens_before - last.tokens_before) * scale))
        else:
            self._size += usage.prompt - last.usage.prompt
        if self._size <= limit:
            return [self._billed(cached, usage.output)]
        summary = self._billed(cached, _SUMMARY)
        self._size = self._smallest + _SUMMARY
        return [summary, self._billed(self._smallest * self._caches, usage.output)]

    def _observe(self, usage: Usage) -> None:
        self._smallest, self._largest = (
            min(self._smallest or usage.prompt, usage.prompt),
            max(self._largest, usage.prompt),
        )
        self._caches = self._caches or usage.prompt > usage.input
        if usage.written:
            self._new_tokens = "cache_write_1h" if usage.cache_write_1h > usage.cache_write else "cache_write"

    def _billed(self, cached: int, output: int) -> Usage:
        cached = max(0, min(cached, self._size))
        return Usage(cache_read=cached, output=output, **{self._new_tokens: self._size - cached})

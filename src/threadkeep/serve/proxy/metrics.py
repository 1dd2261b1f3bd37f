"""Counters in Prometheus's text format. No label holds anything that a caller chose."""

from __future__ import annotations

import threading
import time
from collections import Counter

_COUNTERS = {
    "requests": "Requests, by route and status. 499 is a client that hung up.",
    "tokens_before": "Input tokens before fitting.",
    "tokens_after": "Input tokens sent upstream.",
    "compactions": "Compactions.",
    "retries": "Requests sent again after a further compaction, by cause.",
    "fallbacks": "Requests fitted without the store, or sent untouched, by mode.",
    "unlogged_replies": "Replies that were relayed but could not be logged.",
}
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, float("inf"))


class Metrics:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, Counter[str]] = {name: Counter() for name in _COUNTERS}
        self._fits = dict.fromkeys(_BUCKETS, 0)
        self._seconds = 0.0

    def count(self, name: str, amount: int = 1, **labels: object) -> None:
        listed = ",".join(f'{label}="{value}"' for label, value in labels.items())
        with self._lock:
            self._counts[name][f"{{{listed}}}" if listed else ""] += amount

    def time_fit(self, seconds: float) -> None:
        with self._lock:
            self._seconds += seconds
            for bound in _BUCKETS:
                self._fits[bound] += seconds <= bound

    def text(self) -> str:
        lines = []
        with self._lock:
            for name, about in _COUNTERS.items():
                full = f"threadkeep_{name}_total"
                lines += [f"# HELP {full} {about}", f"# TYPE {full} counter"]
                lines += [f"{full}{labels} {count}" for labels, count in sorted(self._counts[name].items())]
            full = "threadkeep_fit_seconds"
            lines += [f"# HELP {full} Time to fit one request.", f"# TYPE {full} histogram"]
            lines += [f'{full}_bucket{{le="{str(le).replace("inf", "+Inf")}"}} {n}' for le, n in self._fits.items()]
            lines += [f"{full}_sum {self._seconds}", f"{full}_count {self._fits[_BUCKETS[-1]]}"]
        full = "process_cpu_seconds_total"
        lines += [f"# HELP {full} User and system time.", f"# TYPE {full} counter", f"{full} {time.process_time()}"]
        return "\n".join([*lines, ""])

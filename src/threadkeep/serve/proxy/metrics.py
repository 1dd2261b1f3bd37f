"""What /metrics shows. No label holds anything that a caller chose."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"threadkeep_{name}", about, labels, registry=registry)

        self.requests = counter("requests", "Requests. 499 is a client that hung up.", "route", "status")
        self.tokens_before = counter("tokens_before", "Input tokens before fitting.")
        self.tokens_after = counter("tokens_after", "Input tokens sent upstream.")
        self.compactions = counter("compactions", "Compactions.")
        self.retries = counter("retries", "Requests sent again after a further compaction.", "cause")
        self.fallbacks = counter("fallbacks", "Requests fitted without the store, or sent untouched.", "mode")
        self.unlogged_replies = counter("unlogged_replies", "Replies that were relayed but could not be logged.")
        buckets = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
        self.fit_seconds = Histogram("threadkeep_fit_seconds", "Time to fit.", registry=registry, buckets=buckets)

    def text(self) -> bytes:
        return generate_latest(self._registry)

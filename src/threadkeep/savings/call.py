"""One call of a model that went through threadkeep."""

from dataclasses import dataclass
from datetime import datetime

from threadkeep.prices import Prices
from threadkeep.usage import Usage


@dataclass(frozen=True)
class BilledCall:
    at: datetime
    project: str
    session: str
    thread: str | None
    """Calls of one thread continue one history. None for a call that stands alone."""
    model: str
    usage: Usage | None
    tokens_before: int = 0
    """The request as the client made it, by our count."""
    tokens_after: int = 0
    """The request as it was sent, by the same count."""
    compacted: bool = False
    client_limit: int | None = None
    """The size of prompt at which the client would compact by itself, where that is known."""

    def dollars(self, usage: Usage, prices: Prices) -> float | None:
        rates = prices.rates(self.model, self.at, usage.prompt)
        return rates and sum(tokens * rate for tokens, rate in zip(usage, rates, strict=True)) / 1e6

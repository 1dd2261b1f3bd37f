"""The input cost of a series of requests under a prefix cache."""

from dataclasses import dataclass, field
from itertools import takewhile

from threadkeep.prices import CachePrices
from threadkeep.tokens import Tokenizer
from threadkeep.wire import Meter, Request


@dataclass
class Bill:
    """The messages that a request shares with the start of the one before are read; the rest are written."""

    prices: CachePrices
    tokenizer: Tokenizer
    tokens: int = 0
    cached: int = 0
    rewrites: int = 0
    """Requests that did more than add to the one before."""
    _last: list[object] = field(default_factory=list)

    @property
    def cost(self) -> float:
        """In tokens of ordinary input."""
        return self.cached * self.prices.read + (self.tokens - self.cached) * self.prices.write

    def add(self, request: Request) -> int:
        """Returns the size of the request."""
        meter = Meter(request, self.tokenizer)
        # Parts are compared, and not items, since clients move `cache_control` at every request.
        pieces: list[object] = [(request.tools, [part.text for part in request.system])]
        pieces += [(each.role, [(p.kind, p.text, p.id, p.media) for p in each.parts]) for each in request.messages]
        sizes = [sum(meter.outside().values()), *map(meter.message, request.messages)]
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(pieces, self._last, strict=False))))
        self.tokens += sum(sizes)
        self.cached += sum(sizes[:shared])
        self.rewrites += shared < len(self._last)
        self._last = pieces
        return sum(sizes)

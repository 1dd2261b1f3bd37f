"""What a prompt cache costs. Prices change, so a caller can give its own."""

from __future__ import annotations

from typing import NamedTuple

from threadkeep.tokens import Model


class CachePrices(NamedTuple):
    """As multiples of the price of ordinary input."""

    read: float
    write: float


def prices_for(model: Model) -> CachePrices:
    if model.family == "claude" or (model.family == "openai" and model.version >= (5, 6)):
        return CachePrices(0.1, 1.25)
    # A local server caches its prefix too: the price there is time.
    return CachePrices(0.1, 1.0)

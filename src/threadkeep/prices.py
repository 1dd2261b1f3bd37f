"""What a model costs: by the user's prices.toml, or else by the table inside genai-prices. Nothing is fetched."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from threadkeep.errors import UsageError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float


class CachePrices(NamedTuple):
    """As multiples of the price of ordinary input."""

    read: float
    write: float


class Prices:
    """`path` is the user's table. Without one: THREADKEEP_PRICES, and then prices.toml in the settings folder."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        import platformdirs

        named = path or os.environ.get("THREADKEEP_PRICES")
        self.path = Path(named or platformdirs.user_config_path("threadkeep", appauthor=False) / "prices.toml")
        self._own = _read(self.path) if named or os.path.isfile(self.path) else {}  # noqa: PTH113 - is_file may raise

    def rates(self, model: str, at: datetime | None = None, prompt: int = 0) -> Rates | None:
        """Prices have changed with time, and some rise with the size of the prompt. None for an unknown model."""
        for pattern, rates in self._own.items():
            if fnmatchcase(model.lower(), pattern):
                return rates
        if not (listed := _listed(model)):
            return None
        prices, found = listed.get_prices(at or datetime.now(UTC)), {}
        for kind in Rates._fields:
            if (price := getattr(prices, f"{kind}_mtok")) is not None:
                tiers = [tier.price for tier in getattr(price, "tiers", ()) if prompt > tier.start]
                found[kind] = float(tiers[-1] if tiers else getattr(price, "base", price))
        return _completed(found) if "input" in found else None


def cache_prices(model: str) -> CachePrices:
    rates = Prices().rates(model)
    if rates and rates.cache_read < rates.input:
        return CachePrices(round(rates.cache_read / rates.input, 4), round(rates.cache_write / rates.input, 4))
    # A local server caches its prefix too: the price there is time.
    return CachePrices(0.1, 1.25 if "claude" in model.lower() else 1.0)


def context_window(model: str) -> int | None:
    """The most that the model can take. A client may use less."""
    return listed.context_window if (listed := _listed(model)) else None


@cache
def _listed(model: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    # A gateway's name, like anthropic/claude-sonnet-4.5, is OpenRouter's or ends in the maker's own.
    tries = [(model, "openrouter"), (model.rpartition("/")[2], None)] if "/" in model else [(model, None)]
    for name, provider in (*tries, (model, "aws")):
        try:
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
        except LookupError:
            continue
    return None


def _completed(given: dict[str, float]) -> Rates:
    write = given.get("cache_write", given["input"])
    return Rates(**{"cache_read": given["input"], "cache_write": write, "cache_write_1h": write, "output": 0.0} | given)


def _read(path: Path) -> dict[str, Rates]:
    import tomllib

    from threadkeep.transcripts.decoding import read_text

    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not TOML: {error}.") from None
    for name, table in tables.items():
        if not (
            isinstance(table, dict)
            and {"input", "output"} <= table.keys() <= set(Rates._fields)
            and all(type(price) in (int, float) and 0 <= price < 1e9 for price in table.values())
        ):
            raise UsageError(
                f'{path}: ["{name}"] needs input and output, and may have cache_read, cache_write and cache_write_1h, '
                'each in dollars for a million tokens. Quote a name that has a dot in it, like ["gpt-5.2"].'
            )
    return {name.lower(): _completed(table) for name, table in tables.items()}

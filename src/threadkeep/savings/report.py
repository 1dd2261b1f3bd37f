"""Calls, priced and added up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from threadkeep.plurals import counted
from threadkeep.prices import Prices
from threadkeep.savings.alone import Alone
from threadkeep.savings.call import BilledCall
from threadkeep.usage import Usage


@dataclass(frozen=True)
class Spent:
    usage: Usage = field(default_factory=Usage)
    dollars: float | None = None
    """None if no model had a price."""

    def plus(self, other: Spent) -> Spent:
        known = [each for each in (self.dollars, other.dollars) if each is not None]
        return Spent(self.usage.plus(other.usage), sum(known) if known else None)

    @classmethod
    def on(cls, call: BilledCall, usages: Sequence[Usage], prices: Prices) -> Spent:
        return reduce(cls.plus, (cls(usage, call.dollars(usage, prices)) for usage in usages), cls())

    def to_dict(self) -> dict[str, Any]:
        return self.usage._asdict() | {"dollars": self.dollars and round(self.dollars, 6)}


@dataclass(frozen=True)
class Priced:
    call: BilledCall
    spent: Spent
    alone: Spent


def priced(calls: Iterable[BilledCall], prices: Prices) -> Iterator[Priced]:
    threads: dict[tuple[str, str, str], Alone] = defaultdict(Alone)
    for call in sorted(calls, key=lambda call: call.at):
        alone = threads[call.project, call.thread, call.model] if call.thread else Alone()
        spent = Spent.on(call, [call.usage] if call.usage else [], prices)
        yield Priced(call, spent, Spent.on(call, alone.instead_of(call), prices))


@dataclass
class Totals:
    calls: int = 0
    cuts: int = 0
    spent: Spent = field(default_factory=Spent)
    alone: Spent = field(default_factory=Spent)
    calls_without_usage: int = 0
    models_without_price: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, rows: Iterable[Priced]) -> Totals:
        totals = cls()
        for row in rows:
            totals.calls += 1
            totals.cuts += row.call.compacted
            totals.spent, totals.alone = totals.spent.plus(row.spent), totals.alone.plus(row.alone)
            if row.call.usage is None:
                totals.calls_without_usage += 1
            elif row.spent.dollars is None:
                totals.models_without_price.add(row.call.model or "an unnamed model")
        return totals

    @property
    def saved(self) -> float | None:
        return None if self.alone.dollars is None else self.alone.dollars - (self.spent.dollars or 0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "cuts": self.cuts,
            "spent": self.spent.to_dict(),
            "without_threadkeep": self.alone.to_dict(),
            "estimated_saving": self.saved and round(self.saved, 6),
            "calls_without_usage": self.calls_without_usage,
            "models_without_price": sorted(self.models_without_price),
        }

    def line(self) -> str:
        usage, ours, alone = self.spent.usage, self.spent.dollars, self.alone.dollars
        line = (
            f"{counted(self.calls, 'call')}, {counted(self.cuts, 'cut')}. Tokens: {usage.input:,} input, "
            f"{usage.cache_read:,} cache read, {usage.written:,} cache write, "
            f"{usage.output:,} output."
        )
        if ours is None or alone is None:
            line += f" Estimated without threadkeep: {self.alone.usage.prompt:,} prompt tokens, not {usage.prompt:,}."
        elif self.spent == self.alone:
            line += f" Cost: {money(ours)}, the same as without threadkeep."
        else:
            verdict = (
                f"saved about {money(alone - ours)}" if alone >= ours else f"cost about {money(ours - alone)} more"
            )
            line += f" Cost: {money(ours)}; estimated without threadkeep: {money(alone)}, so it {verdict}."
        return " ".join([line, *self.caveats()])

    def caveats(self) -> Iterator[str]:
        if self.calls_without_usage:
            yield f"The provider reported no usage for {counted(self.calls_without_usage, 'call')}."
        if self.models_without_price:
            yield f"No price is known for {', '.join(sorted(self.models_without_price))}."


def money(dollars: float | None) -> str:
    return "-" if dollars is None else f"{'-' * (dollars <= -0.005)}${abs(dollars):,.2f}"

"""What a compaction did, for a program and for a person."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Generic, TypeVar

RequestT = TypeVar("RequestT")

_MOST_LISTED = 12


@dataclass(frozen=True)
class Report:
    """Messages are numbered from 0, by their place in the request as given."""

    budget: int
    format: str
    tokenizer: str
    sections_before: dict[str, int]
    sections_after: dict[str, int]
    strategy: str | None = None
    """The strategy that ran, or None if the request fitted."""
    rules: tuple[str, ...] = ()
    """The rules that were kept."""
    dropped: tuple[int, ...] = ()
    """Messages that are no longer there."""
    clipped: tuple[int, ...] = ()
    """Messages that lost part of their content."""
    left_out: tuple[str, ...] = ()
    """Whatever else gave way."""
    repairs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    helper_failed: bool = False
    """Whether the strategy had to go on without its helper model. A note says why."""
    uncounted: str | None = None
    """What of the prompt is on the provider's server, where we can neither count nor cut it."""

    @property
    def tokens_before(self) -> int:
        return sum(self.sections_before.values())

    @property
    def tokens_after(self) -> int:
        return sum(self.sections_after.values())

    @property
    def compacted(self) -> bool:
        return self.strategy is not None

    @property
    def unfitted(self) -> str | None:
        """Why the prompt may be over the budget. None if it is not."""
        over = self.tokens_after > self.budget
        return self.uncounted or (
            f"The strategy leaves all {self.tokens_after:,} tokens as they are." if over else None
        )

    def to_dict(self) -> dict[str, Any]:
        totals = {"tokens_before": self.tokens_before, "tokens_after": self.tokens_after, "compacted": self.compacted}
        return totals | {"unfitted": self.unfitted} | asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        how = "estimated high" if self.tokenizer == "estimate" else self.tokenizer
        about = f"budget {self.budget:,}; {self.format} format; {how}"
        if self.compacted:
            yield f"{self.tokens_before:,} -> {self.tokens_after:,} tokens ({about})"
            yield ""
            yield f"  {'':<18}{'before':>10}{'after':>9}"
            for name in self.sections_before | self.sections_after:
                before, after = (
                    f"{s[name]:,}" if name in s else "-" for s in (self.sections_before, self.sections_after)
                )
                yield f"  {name:<18}{before:>10}{after:>9}"
        else:
            yield f"{self.tokens_after:,} tokens; nothing was cut ({about})"
        cuts = [f"{_spans(self.dropped)}"] * bool(self.dropped) + [f"part of {_spans(self.clipped)}"] * bool(
            self.clipped
        )
        for heading, lines in (
            ("The budget may not be kept", (self.unfitted,) if self.unfitted else ()),
            ("Rules kept", self.rules),
            ("Left out", (*cuts, *self.left_out)),
            ("Repairs", self.repairs),
            ("Notes", self.notes),
        ):
            yield from _listed(heading, lines, len(lines) if lines is self.rules else _MOST_LISTED)


@dataclass(frozen=True)
class Result(Generic[RequestT]):
    request: RequestT
    """Of the same type and format as the one given."""
    report: Report


def _listed(heading: str, lines: Sequence[str], most: int) -> Iterator[str]:
    if lines:
        yield f"\n{heading}"
        yield from (f"  - {line}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most:,} more"


def _spans(numbers: Sequence[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_LISTED]]
    return f"message{'s' * (len(numbers) > 1)} {', '.join(shown)}{', …' * (len(runs) > _MOST_LISTED)}"

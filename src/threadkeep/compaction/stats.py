"""Where the tokens of a request go."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Meter, Part, Request

_TOP = 8
_BAR = 30


@dataclass(frozen=True)
class Large:
    index: int | None
    tokens: int
    what: str


@dataclass(frozen=True)
class Stats:
    format: str
    tokenizer: str
    messages: int
    tokens: int
    sections: dict[str, int]
    results_by_tool: dict[str, int]
    largest: list[Large]

    @classmethod
    def of(
        cls, given: object, *, tokenizer: object = None, model: str | None = None, format: str | None = None
    ) -> Stats:
        request = Request.read(given, format=format, model=model)
        meter = Meter(request, tokenizer_for(tokenizer, request.model))
        sections = meter.sections(request.messages)
        calls: dict[str | None, Part] = {}
        results, answered = Counter[str](), {}
        for message in request.messages:
            calls |= {call.id: call for call in message.calls}
            if call := calls.get(message.answers) if message.role == "tool" else None:
                results[call.name] += meter.message(message)
                answered[message] = f"result of {call.name} {call.text[:1000]}"
        largest = []
        for message in heapq.nlargest(_TOP, request.messages, key=meter.message):
            content = " ".join(f"{part.name} {part.text[:1000] or part.kind}" for part in message.parts[:3])
            what = answered.get(message) or f"{message.role}: {content}"
            largest.append(Large(message.index, meter.message(message), shorten(mask(what), 90)))
        total = sum(sections.values())
        return cls(
            request.format.name,
            meter.tokenizer.name,
            request.length,
            total,
            sections,
            dict(results.most_common()),
            largest,
        )

    def __str__(self) -> str:
        how = "estimated high" if self.tokenizer == "estimate" else self.tokenizer
        lines = [f"{self.tokens:,} tokens in {self.messages:,} messages ({self.format} format; {how})", ""]
        lines += self._bars(self.sections)
        if self.results_by_tool:
            lines += ["", "Results by tool", *self._bars(dict(list(self.results_by_tool.items())[:_TOP]))]
        lines += ["", "Largest messages"]
        lines += [f"  {f'message {each.index}':<18}{each.tokens:>10,}  {each.what}" for each in self.largest]
        return "\n".join(lines)

    def _bars(self, tokens: dict[str, int]) -> Iterator[str]:
        for name, count in tokens.items():
            share = count / self.tokens
            yield f"  {shorten(name, 16):<18}{count:>10,} {share:>4.0%}  {'█' * round(share * _BAR)}".rstrip()

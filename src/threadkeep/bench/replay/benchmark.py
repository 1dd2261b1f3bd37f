"""Plays tapes through contenders. Only what they return is scored, never their own reports."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadkeep.bench.calls import CachedModel
from threadkeep.bench.inputs import fingerprint
from threadkeep.bench.replay.bill import Bill
from threadkeep.bench.replay.needs import REPLIES_AHEAD, needs, visible
from threadkeep.bench.replay.tape import Tape
from threadkeep.bench.results import Benchmark, CaseResult, Curve, Metric
from threadkeep.bench.runner import RunOptions, execute
from threadkeep.bench.runs import Run
from threadkeep.errors import BudgetError, FormatError
from threadkeep.memory.memory import DEEP_CUT, Memory
from threadkeep.prices import cache_prices
from threadkeep.store import open_session
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Request, repair

REPLAY = Benchmark(
    "replay",
    1,
    [
        Metric("cost", "lower", "Input cost with caching, as a share of sending the full history.", 2, True),
        Metric("rules", "higher", "Share kept, word for word, of the planted rules.", 2, True),
        Metric("cached", None, "Share of the tokens sent that the cache held.", 2),
        Metric("compactions", None, "Requests of a run that did more than add to the one before.", 1),
        Metric("details", "higher", f"Share kept of the paths and symbols in the next {REPLIES_AHEAD} replies.", 2),
        Metric("invalid", "lower", "Share of requests that break a rule of the provider's format."),
        Metric("oversized", "lower", "Share of requests over the budget."),
        Metric("refused", "lower", "Share of requests for which the budget could not hold what is never cut."),
        Metric("helper_failures", "lower", "Requests of a run that went on without the helper model.", 1),
        Metric("cpu_ms", None, "Processor time for a request.", 1),
        Metric("wall_ms", None, "Elapsed time for a request.", 1),
    ],
    [Curve("tokens", "request")],
)

Fit = Callable[[Any], Any]
"""From the whole history to what is sent, in the same format."""
Contender = Callable[[Tape, int, dict[str, float]], AbstractContextManager[Fit]]
"""Opens a conversation at a budget. It may put metrics of its own in the dict."""


@dataclass(frozen=True)
class Threaded:
    """One of our strategies, in a thread on an in-memory store, as `wrap` and the proxy run it."""

    strategy: str
    tokenizer: str | None = None
    target: float = DEEP_CUT
    helper: CachedModel | None = None

    @contextmanager
    def __call__(self, tape: Tape, budget: int, metrics: dict[str, float]) -> Iterator[Fit]:
        with Memory(":memory:") as memory:
            # A checkpoint carries a mark made with the scope's random key, whose length in tokens would vary.
            with open_session(memory.store, memory.name, write=True) as session:
                session.set(key=bytes(32))
            thread = memory.thread(
                "replay",
                budget,
                strategy=self.strategy,
                helper=self.helper,
                target=self.target,
                tokenizer=self.tokenizer,
                format=tape.format,
            )

            def fit(request: Any) -> Any:
                result = thread.fit(request)
                if self.helper:
                    metrics["helper_failures"] = metrics.get("helper_failures", 0) + result.report.helper_failed
                return result.request

            yield fit


def replay(
    tapes: Sequence[Tape],
    contenders: Mapping[str, Contender],
    budgets: Sequence[int],
    options: RunOptions,
    *,
    tokenizer: str | None = None,
    prices: Mapping[str, float] | None = None,
    settings: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
) -> Run:
    """`prices` overrides the model's "read" or "write". `settings` is whatever else decides what a contender does."""
    units = {
        f"{tape.name}, {name}, {budget}": _Unit(tape, name, contender, budget)
        for tape in tapes
        for budget in budgets
        for name, contender in contenders.items()
    }
    stated = {
        "transcripts": {tape.name: fingerprint(tape.request) for tape in tapes},
        "strategies": list(contenders),
        "budgets": list(budgets),
        "tokenizer": tokenizer,
        "prices": prices or {},
        **(settings or {}),
    }
    about = "Details and rules are measured only at requests whose full history is over the budget."
    work = partial(_play, tokenizer, prices or {})
    return execute(REPLAY, units, work, settings=stated, options=options, notes=[about, *notes])


@dataclass(frozen=True)
class _Unit:
    tape: Tape
    name: str
    contender: Contender
    budget: int


def _play(tokenizer: str | None, prices: Mapping[str, float], unit: _Unit) -> list[CaseResult]:
    tape, budget = unit.tape, unit.budget
    whole = Request.read(tape.request, format=tape.format)
    # `scaled` remembers the texts that it has counted.
    billing = cache_prices(whole.model.name)._replace(**prices), tokenizer_for(tokenizer, whole.model).scaled(1)
    bill, full, needed, tally = Bill(*billing), Bill(*billing), needs(whole), Counter[str]()
    own: dict[str, float] = {}
    sizes: list[float | None] = []
    with unit.contender(tape, budget, own) as fit:
        for length, request in tape.requests():
            history, sent = Request.read(request, format=tape.format), _sent(fit, request, tape.format, tally)
            sizes.append(size := bill.add(sent) if sent else None)
            tally["oversized"] += (size or 0) > budget
            if full.add(history) > budget:
                said, kept = _text(history), _text(sent) if sent else ""
                for name, wanted in (("details", needed.get(length, ())), ("rules", tape.rules)):
                    due = [each for each in wanted if each in said]
                    tally.update({f"{name} due": len(due), name: sum(each in kept for each in due)})
    metrics = {
        **{name: tally[name] / tally[f"{name} due"] if tally[f"{name} due"] else None for name in ("details", "rules")},
        **{name: tally[name] / len(sizes) for name in ("invalid", "oversized", "refused")},
        **{name: tally[name] / len(sizes) / 1e6 for name in ("cpu_ms", "wall_ms")},
        # A request that was never sent would pass for a cheap one.
        "cost": bill.cost / full.cost if full.cost and None not in sizes else None,
        "cached": bill.cached / bill.tokens if bill.tokens else None,
        "compactions": bill.rewrites,
    }
    return [CaseResult(tape.name, unit.name, metrics | own, budget=budget, curves={"tokens": sizes})]


def _sent(fit: Fit, request: Any, format: str, tally: Counter[str]) -> Request | None:
    """What the contender sends, unless it refuses or the result cannot even be read."""
    cpu, wall = time.process_time_ns(), time.perf_counter_ns()
    try:
        result = fit(request)
    except BudgetError:
        tally["refused"] += 1
        return None
    finally:
        tally.update(cpu_ms=time.process_time_ns() - cpu, wall_ms=time.perf_counter_ns() - wall)
    sent = None
    try:
        sent = Request.read(result, format=format)
        tally["invalid"] += bool(repair(sent)[1]) or all(message.role == "system" for message in sent.messages)
    except FormatError:
        tally["invalid"] += 1
    return sent


def _text(request: Request) -> str:
    return visible([*request.system, *(part for message in request.messages for part in message.parts)])

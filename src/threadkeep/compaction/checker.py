"""`check_strategy`: holds any strategy to the promises, on awkward histories in every format."""

import copy
import json
from collections.abc import Iterator
from itertools import product
from typing import Any

from threadkeep.compaction.compact import compact
from threadkeep.compaction.strategies import strategy_for
from threadkeep.compaction.strategies.none import NoCompaction
from threadkeep.errors import BudgetError, StrategyError, ThreadkeepError
from threadkeep.wire import Item, Request, as_text

_MODELS = {"chat": "gpt-4o", "responses": "gpt-5", "anthropic": "claude-opus-5-5"}
_ENOUGH = 1000  # for all that these cases never cut
_BUDGETS = (60, 300, 1200, 4000)
_SYSTEM, _GOAL, _RULE = "You tend an orchard.", "Get the harvest in by October.", "Never prune in the rain."

_Event = str | tuple[str, list[str]]
"""What the user says; or what the assistant says, with the result of each of its calls."""


def check_strategy(strategy: object, *, helper: object = None) -> None:
    """Raises StrategyError, naming the case and the promise, unless the strategy keeps every promise in every case.

    The result must fit or be a true BudgetError, be valid, keep the system prompt and the stated goal and rules, and
    leave the caller's objects alone; also when it is fed back with more turns. A name or class is made afresh for
    each case.
    """
    for (case, events), format, budget in product(_histories().items(), _MODELS, _BUDGETS):
        made, body = strategy_for(strategy), _body(format, _items(format, events, "a"))
        where = f"{made.name!r} on {case}, in the {format} format at a budget of {budget}"
        options = {"strategy": made, "helper": helper, "goal": _GOAL, "rules": [_RULE], "tokenizer": "o200k_base"}
        try:
            first = _checked(body, budget, options)
            key = "input" if format == "responses" else "messages"
            _checked(first | {key: first[key] + _items(format, _work(12, 1), "b")}, budget, options)
        except Exception as error:
            what = error if isinstance(error, ThreadkeepError) else f"it raised {error!r}"
            raise StrategyError(f"{where}: {what}") from error


def _checked(body: Item, budget: int, options: dict[str, Any]) -> Item:
    before = copy.deepcopy(body)
    try:
        result = compact(body, budget, **options)
    except BudgetError as error:
        if not budget < error.needed < _ENOUGH:
            raise StrategyError(f"it refused a budget that can hold what is never cut. {error}") from None
        return _checked(body, error.needed, options)
    if body != before:
        raise StrategyError("it changed the caller's messages. Use `format.edit`, which copies.")
    again = compact(result.request, 10**9, tokenizer="o200k_base").report
    if again.tokens_before > budget and not isinstance(options["strategy"], NoCompaction):
        raise StrategyError(f"its result takes {again.tokens_before} tokens.")
    if again.repairs:
        raise StrategyError(f"its result is not valid. It needed this: {again.repairs[0]}")
    text = as_text(Request.read(result.request))
    for kept in (_SYSTEM, _GOAL, _RULE) if result.report.compacted else ():
        if kept not in text:
            raise StrategyError(f"it cut {kept!r}. The system prompt, `job.goal` and `job.rules` are never cut.")
    return result.request


def _histories() -> dict[str, list[_Event]]:
    task, log = (
        "Find out which trees are ready to pick.",
        "".join(f"row {n}: {n * 7 % 13} crates\n" for n in range(1500)),
    )
    talk: list[_Event] = []
    for n in range(25):
        talk += (f"How is tree {n}?", (f"Tree {n} is doing well. " * 25, []))
    return {
        "a long tool loop with parallel calls": [task, *_work(25, 3)],
        "a long chat": [*talk, "Thanks. And the pears?"],
        "a huge tool result": [task, *_work(2, 1), ("", [log])],
        "a huge request": [f"{task}\n{log}"],
        "a batch of 150 calls": [task, ("", ["ripe"] * 150)],
        "text in other scripts": ["苹果熟了吗？🍎" * 300, ("熟了。" * 300, []), "梨呢？" * 100],
    }


def _work(steps: int, calls: int) -> list[_Event]:
    return [(f"Looking at row {n}.", [f"tree_{n}_{k} is ripe\n" * 15 for k in range(calls)]) for n in range(steps)]


def _body(format: str, items: list[Item]) -> Item:
    if format == "chat":
        return {"model": _MODELS[format], "messages": [{"role": "system", "content": _SYSTEM}, *items]}
    keys = ("instructions", "input") if format == "responses" else ("system", "messages")
    return {"model": _MODELS[format], keys[0]: _SYSTEM, keys[1]: items}


def _items(format: str, events: list[_Event], tag: str) -> list[Item]:
    items: list[Item] = []
    for n, event in enumerate(events):
        if isinstance(event, str):
            items.append({"role": "user", "content": event})
        elif not event[1]:
            items.append({"role": "assistant", "content": event[0]})
        else:
            items += _step(
                format, event[0] or "Looking.", {f"{tag}{n}_{k}": result for k, result in enumerate(event[1])}
            )
    return items


def _step(format: str, said: str, results: dict[str, str]) -> Iterator[Item]:
    function = {"name": "inspect", "arguments": json.dumps({"path": "orchard/rows.csv"})}
    if format == "chat":
        calls = [{"id": id, "type": "function", "function": function} for id in results]
        yield {"role": "assistant", "content": said, "tool_calls": calls}
        yield from ({"role": "tool", "tool_call_id": id, "content": text} for id, text in results.items())
    elif format == "responses":
        yield {"type": "reasoning", "summary": []}
        yield from ({"type": "function_call", "call_id": id, **function} for id in results)
        yield from ({"type": "function_call_output", "call_id": id, "output": text} for id, text in results.items())
    else:
        uses = [{"type": "tool_use", "id": id, "name": "inspect", "input": {}} for id in results]
        yield {"role": "assistant", "content": [{"type": "thinking", "thinking": said, "signature": "s"}, *uses]}
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in results.items()]
        yield {"role": "user", "content": blocks}

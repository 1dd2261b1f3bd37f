"""The promises that hold for every strategy, on requests with every kind of item at any place."""

import copy
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import provider, refusals
from support.generated import STRATEGIES, AnySteps, accept, budgets, conversation, generated, tried

import threadkeep

seeds = st.integers(0, 10**9)


def damaged(body, chance):
    body = copy.deepcopy(body)
    items = provider.items(body)
    for _ in range(chance.randint(0, 2)):
        # A system prompt among Anthropic's messages is passed on, so the first message stays.
        n, to = (chance.randrange(1, len(items)) for _ in range(2))
        damage = chance.choice(["lose", "repeat", "move"])
        item = items.pop(n) if damage != "repeat" and len(items) > 2 else copy.deepcopy(items[n])
        items[to:to] = [item] * (damage != "lose")
    return body


@settings(max_examples=300)
@given(seeds)
def test_whatever_the_provider_accepts_comes_back_identical_if_it_fits(seed):
    format, body, bound = generated(seed)
    body = damaged(body, random.Random(seed))
    try:
        accept(format, body, bound)
    except refusals.RefusedError:
        return
    result = threadkeep.compact(body, 10**6, tokenizer=provider.tokens, format=format)
    assert (result.request, result.report.repairs) == (body, ())


@settings(max_examples=100)
@given(seeds, st.sampled_from(list(STRATEGIES)))
def test_a_damaged_request_is_valid_once_it_is_cut(seed, strategy):
    (format, body, _), chance = generated(seed), random.Random(seed)
    # We leave it to the caller whether its own turns alternate, since most templates do not mind.
    body = damaged(body, chance) | {"model": body["model"].replace("ministral", "qwen")}
    [budget] = budgets(format, body, chance, 1)
    with suppress(threadkeep.BudgetError):
        result = threadkeep.compact(body, budget, strategy=strategy, tokenizer=provider.tokens, format=format)
        refusals.check(format, result.request)


@settings(max_examples=200)
@given(seeds, st.sampled_from(list(STRATEGIES)))
def test_a_cut_is_valid_fits_and_leaves_the_same_tools_settings_and_open_calls(seed, strategy):
    format, body, bound = generated(seed)
    accept(format, body, bound)
    [budget] = budgets(format, body, random.Random(seed), 1)
    tried(format, body, bound, budget, strategy)


@pytest.mark.parametrize(
    ("seed", "budget"), [(605, 1145), (950, 1225), (1024, 1356), (2087, 3453), (2391, 2165), (67508, 72)]
)
def test_cuts_that_a_long_run_found_fault_with(seed, budget):
    tried(*generated(seed), budget, AnySteps())


@settings(max_examples=40)
@given(seeds, st.booleans())
def test_so_it_is_in_a_thread_with_notes_at_any_place(seed, echoes):
    (format, requests), chance = conversation(seed), random.Random(seed)
    sent, done = None, 0
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 3000 if format == "anthropic" else 1800, tokenizer=provider.tokens, format=format)
        for n, body in enumerate(requests):
            key = next(key for key in ("messages", "input", "contents") if key in body)
            if chance.random() < 0.3:
                memory.pin(f"Keep to rule {n}.")
            result = thread.fit(sent | {key: sent[key] + body[key][done:]} if echoes and sent else body)
            refusals.check(format, result.request)
            assert refusals.in_force(format, result.request) == refusals.in_force(format, body)
            assert provider.size(result.request) <= thread.budget
            assert (
                not sent
                or result.report.compacted
                or done == len(body[key])
                or provider.only_grew(sent, result.request)
            )
            assert result.report.repairs == ()
            sent, done = result.request, len(body[key])

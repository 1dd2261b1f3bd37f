"""Items that switch something on or off, or leave a call open: untouched under the budget, in force after a cut."""

import json

import pytest
from support import provider, refusals
from support.histories import User, busywork, items_of, request, small_talk

import threadkeep

TASK = User("Tidy up the photo library.")
EFFORT = {"role": "system", "content": [], "output_config": {"effort": "low"}}
DEFERRED = {"name": "resize", "description": "Resizes a photo. " * 30, "input_schema": {}, "defer_loading": True}
ROTATE = {"type": "function", "name": "rotate", "parameters": {}}


def change(kind, name):
    return {"type": f"tool_{kind}", "tool": {"type": "tool_reference", "name": name}}


def step(content, **fields):
    use = {"type": "tool_use", "id": "slow", "name": "scan", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "slow", "content": content} | fields
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


def around(format, early, late=()):
    """A long tool loop that has these items near its start and at its end."""
    body = request(format, [TASK])
    provider.items(body).extend([*early, *items_of(format, busywork(40)), *late])
    return body | {"tools": [{"name": "scan"}, DEFERRED] if format == "anthropic" else [ROTATE | {"name": "scan"}]}


RUNNING = step("Started.", status="running")
ASYNC = {"type": "function_call", "call_id": "slow", "name": "scan", "arguments": "{}", "async": True}
FINISHED = {"type": "function_call_output", "call_id": "slow", "output": "Found 7 copies."}
SUMMARY = {"type": "compaction", "content": "So far.", "tool_changes": [change("removal", "scan")]}
CASES = {
    "effort": ("anthropic", [EFFORT]),
    "tools changed": (
        "anthropic",
        [{"role": "system", "content": [change("removal", "scan"), change("addition", "resize")]}],
    ),
    "tools changed by a compaction": ("anthropic", [{"role": "assistant", "content": [SUMMARY]}]),
    "tool found": ("anthropic", step([{"type": "tool_reference", "tool_name": "resize"}])),
    "running": ("anthropic", RUNNING),
    "asynchronous": ("responses", [ASYNC]),
    "tool searched for": ("responses", [{"type": "tool_search_output", "tools": [ROTATE]}]),
    "tool added": ("responses", [{"type": "additional_tools", "role": "developer", "tools": [ROTATE]}]),
    "updated twice": (
        "responses",
        [
            {"type": "configuration_update", "reasoning": {"effort": "low"}},
            {"role": "assistant", "content": "Noted."},
            {"type": "configuration_update", "tools": {"remove": [{"type": "function", "name": "scan"}]}},
        ],
    ),
}


def compact(body, budget, **options):
    return threadkeep.compact(body, budget, tokenizer="o200k_base", **options)


@pytest.mark.parametrize("strategy", ["keep", "truncate", "codex"])
@pytest.mark.parametrize("case", CASES)
def test_it_is_still_in_force_after_two_cuts(case, strategy):
    format, early = CASES[case]
    body = around(format, early)
    expected = refusals.in_force(format, body)
    assert expected != refusals.in_force(format, around(format, []))
    assert compact(body, 10**6).request == body
    for tag in "bc":
        result = compact(body, 2500, strategy=strategy)
        provider.check(result.request, format)
        assert (result.report.compacted, refusals.in_force(format, result.request)) == (True, expected)
        provider.items(body := result.request).extend(items_of(format, busywork(30), tag))


@pytest.mark.parametrize(
    ("format", "early", "late"),
    [
        ("anthropic", RUNNING, [{"role": "assistant", "content": "Waiting."}, step("Found 7 copies.")[1]]),
        ("responses", [ASYNC], [FINISHED]),
        ("responses", [], [{"type": "function_call_output", "name": "timer", "output": "Found 7 copies."}]),
        ("responses", [], [{"type": "item_reference", "id": "fc_1"}, FINISHED]),
    ],
)
def test_a_result_that_comes_late_or_has_no_call_stays_where_it_is(format, early, late):
    body = around(format, early, late)
    assert compact(body, 10**6).request == body
    kept = provider.items(cut := compact(body, 2500).request)
    provider.check(cut, format)
    assert (kept[1 : 1 + len(early)], kept[-1]) == (early, late[-1])


def test_a_call_that_ended_long_ago_goes_with_its_results():
    body = around("responses", [ASYNC, {"role": "assistant", "content": "Waiting."}, FINISHED])
    assert "slow" not in json.dumps(compact(body, 2500).request)


def test_a_setting_that_is_changed_on_every_turn_is_carried_once():
    body = request("anthropic", [TASK])
    for n, event in enumerate(busywork(60)):
        body["messages"] += [EFFORT | {"output_config": {"effort": ("low", "high")[n % 2]}}]
        body["messages"] += items_of("anthropic", [event], f"s{n}")
    kept = compact(body, 1500, strategy="codex").request["messages"]
    assert [message for message in kept if message["role"] == "system"] == [body["messages"][-3]]


def test_what_is_in_force_is_named_when_it_cannot_fit():
    found = {"type": "tool_search_output", "tools": [ROTATE | {"description": "Turns a photo. " * 600}]}
    with pytest.raises(threadkeep.BudgetError, match="in force") as caught:
        compact(around("responses", [found]), 1500)
    assert found in compact(around("responses", [found]), caught.value.needed).request["input"]


def test_a_system_message_keeps_a_legal_place_after_a_cut_and_beside_a_pin():
    note = {"role": "system", "content": "Answer in French."}
    body = request("anthropic", [TASK, *small_talk(30)[1:], User("Thanks.")])
    body["messages"].insert(1, note)
    for budget in (600, 1200):
        provider.check(cut := compact(body, budget).request, "anthropic")
        assert note in cut["messages"]
    with threadkeep.Memory(":memory:") as memory:
        thread, asked = memory.thread("t", 2000), body | {"messages": body["messages"][:2]}
        thread.fit(asked)
        memory.pin("Never delete an original.")
        result = thread.fit(asked)
    provider.check(result.request, "anthropic")
    assert ("Never delete" in provider.text(result.request), result.request["messages"][-1]) == (True, note)


def test_a_text_that_was_meant_for_one_turn_does_not_return():
    body = around("anthropic", [{"role": "system", "content": "Do not answer yet.", "clear_at": "next_user_message"}])
    assert "Do not answer yet." not in provider.text(compact(body, 2500).request)


def test_an_agents_message_is_read_as_text_but_gives_no_rules():
    said = [{"type": "input_text", "text": "Sort the albums. Never push to main."}]
    body = around("responses", [])
    body["input"][0] = {"type": "agent_message", "author": "/root", "recipient": "/root/a", "content": said}
    result = compact(body, 2500)
    assert ("Sort the albums." in provider.text(result.request), result.report.rules) == (True, ())

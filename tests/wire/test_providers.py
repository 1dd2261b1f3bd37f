"""What each provider needs of a request that has been cut or repaired."""

import json

import pytest
from support import provider
from support.histories import Reply, User, Work, blocks, busywork, items_of, picture, request, shell, small_talk

import threadkeep

TASK = User("Tidy up the photo library.")
MARK = {"type": "ephemeral", "ttl": "1h"}


def compact(body, budget=2000, **options):
    return threadkeep.compact(body, budget, tokenizer="o200k_base", **options)


def thinking_loop(steps=40):
    return [TASK, *(Work(work.calls, work.text, f"Thought {n}.") for n, work in enumerate(busywork(steps)))]


def thoughts(body):
    return [block for item in body["messages"] for block in blocks(item) if block["type"] == "thinking"]


@pytest.mark.parametrize("model", ["claude-fable-5-1", "claude-opus-6", "claude-unheard-of"])
def test_thinking_bound_to_a_changed_prefix_goes(model):
    result = compact(request("anthropic", thinking_loop(), model=model, thinking={"type": "enabled"}))
    assert thoughts(result.request) == []
    assert "thinking blocks" in result.report.left_out[0]


@pytest.mark.parametrize(("model", "mode"), [("claude-sonnet-4-5", "enabled"), ("claude-opus-4-6", "adaptive")])
def test_with_an_older_model_each_step_keeps_its_own_thinking(model, mode):
    body = request("anthropic", thinking_loop(), model=model, thinking={"type": mode})
    _, *kept = compact(body).request["messages"]
    assert kept[-4:] == body["messages"][-4:]
    assert all(message in body["messages"] for message in kept[::2])


def test_manual_thinking_keeps_the_step_that_opened_its_loop():
    events = [*thinking_loop(1), *busywork(40)]
    body = request("anthropic", events, model="claude-sonnet-4-5-20250929", thinking={"type": "enabled"})
    result = compact(body)
    provider.check(result.request, "anthropic")
    assert result.request["messages"][1:3] == body["messages"][1:3]
    assert result.request["messages"][-2:] == body["messages"][-2:]
    assert result.report.tokens_after <= 2000


def test_a_loop_whose_opening_thinking_cannot_fit_ends_in_the_checkpoint():
    events = [TASK, Work([("look", {}, "a cat")], thinking="Hmm, well. " * 3000)]
    result = compact(request("anthropic", events, model="claude-sonnet-4-0", thinking={"type": "enabled"})).request
    assert [message["role"] for message in result["messages"]] == ["user"]
    assert "a cat" in provider.checkpoint(result)


def test_a_repair_drops_only_the_thinking_after_it():
    body = request("anthropic", thinking_loop(4))
    body["messages"][4]["content"].append({"type": "text", "text": " "})
    assert thoughts(compact(body).request) == thoughts(body)[:2]


def test_cache_breakpoints_move_to_what_remains():
    body = request("anthropic", [TASK, *busywork(40)], system=[{"type": "text", "text": "Hi.", "cache_control": MARK}])
    for n in (2, 10, -1):
        body["messages"][n]["content"][-1]["cache_control"] = MARK
    first, *middle, last = compact(body).request["messages"]
    assert first["content"][0]["cache_control"] == MARK
    assert "cache_control" not in json.dumps(middle)
    assert last == body["messages"][-1]


def test_breakpoints_beyond_four_go_oldest_first():
    body = request("anthropic", [TASK, *busywork(6)])
    for message in body["messages"][2::2]:
        message["content"][0]["cache_control"] = MARK
    result = compact(body, 10_000).request
    assert ["cache_control" in message["content"][0] for message in result["messages"][2::2]] == [False] * 2 + [
        True
    ] * 4


def test_the_servers_compaction_block_cannot_hide_the_checkpoint():
    body = request("anthropic", [TASK, *busywork(40), shell("ls", "a.jpg\nb.jpg\n" * 9000)])
    body["messages"][-2]["content"].insert(0, {"type": "compaction", "content": "Half of the albums are sorted."})
    result = compact(body).request
    assert result["messages"][-2]["content"][0]["text"].endswith("]\nHalf of the albums are sorted.")


def test_an_encrypted_compaction_stays_ahead_of_the_checkpoint():
    body = request("responses", [TASK, *busywork(40)])
    body["input"].insert(4, summary := {"type": "compaction", "encrypted_content": "gAAA" * 200})
    result = compact(compact(body).request, 1500).request
    assert result["input"][0] == summary
    assert TASK.text in result["input"][1]["content"]


def test_a_server_tool_stays_with_its_result_in_a_later_message():
    body = request("anthropic", [TASK, *busywork(40)])
    body["messages"][-6]["content"].insert(0, {"type": "server_tool_use", "id": "srv1", "name": "code", "input": {}})
    body["messages"][-2]["content"].insert(0, {"type": "code_tool_result", "tool_use_id": "srv1", "content": []})
    assert {json.dumps(compact(body, budget).request).count("srv1") for budget in range(300, 2500, 200)} == {0, 2}


def test_citations_of_documents_that_were_cut_go():
    body = request("anthropic", [*small_talk(30), User("Thanks.")])
    cited = {"type": "text", "text": "It says so.", "citations": [{"type": "char_location", "document_index": 0}]}
    body["messages"][-2]["content"] = [cited]
    assert compact(body).request["messages"][-2]["content"] == [{"type": "text", "text": "It says so."}]


def test_a_final_assistant_message_is_followed_up_only_where_it_is_refused():
    old, new = (
        request("anthropic", [TASK, Reply("{")], model=name) for name in ("claude-haiku-4-5", "claude-opus-4-6")
    )
    assert compact(old).request == old
    provider.check(compact(new).request, "anthropic")


def test_text_ahead_of_a_result_moves_behind_it():
    body = request("anthropic", [TASK, shell("ls", "a.jpg")])
    body["messages"][-1]["content"].insert(0, {"type": "text", "text": "Hurry."})
    assert [block["type"] for block in compact(body).request["messages"][-1]["content"]] == ["tool_result", "text"]


def test_reasoning_stays_or_goes_with_its_item():
    body = request("responses", thinking_loop())
    for budget in range(500, 2500, 111):
        items = compact(body, budget).request["input"]
        assert [item["type"] for item in items[1:]] == [
            "reasoning",
            "message",
            "function_call",
            "function_call_output",
        ] * (len(items) // 4)
        assert items[-3]["phase"] == "commentary"


def test_reasoning_is_repaired():
    body = request("responses", thinking_loop(1))
    del body["input"][1]["summary"]
    body["input"].append({"type": "reasoning", "id": "rs_cut_off", "summary": []})
    assert compact(body).request == request("responses", thinking_loop(1))


@pytest.mark.parametrize("field", ["previous_response_id", "conversation"])
def test_a_history_on_the_server_passes_through(field):
    body = {
        "model": "gpt-5",
        field: "x1",
        "input": [{"type": "function_call_output", "call_id": "c", "output": "a " * 999}],
    }
    result = compact(body, 50)
    assert result.request == body
    assert "server" in result.report.unfitted


def test_input_may_be_a_string():
    body = {"model": "gpt-5", "input": "Count these sheep. " + "One more sheep. " * 999}
    assert compact(body, 9000).request == body
    assert compact(body, 200).request["input"][0]["content"].startswith("Count these sheep.")


def test_unknown_fields_and_blocks_pass_through_a_clip():
    body = request("chat", [TASK, *busywork(40), shell("ls", "a.jpg\nb.jpg\n" * 9000)], vendor={"a": 1})
    body["messages"][-2]["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "abc"}}
    body["messages"][-2]["content"] = [{"type": "hologram", "depth": 3}]
    body["messages"][-1]["trace"] = "t1"
    result = compact(body).request
    assert (result["vendor"], result["messages"][-2], result["messages"][-1]["trace"]) == (
        {"a": 1},
        body["messages"][-2],
        "t1",
    )


def test_the_newest_screenshot_stays_and_an_older_one_is_marked():
    shot = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": picture(1200, 900)}}
    body = request("anthropic", [TASK, Work([("screen", {}, [shot]), ("screen", {}, [shot])])])
    older, newer = compact(body).request["messages"][-1]["content"]
    assert older["content"] == [{"type": "text", "text": "[threadkeep: image left out to save context]"}]
    assert newer["content"] == [shot]


def test_a_text_document_is_clipped_and_gives_no_rules():
    data = "Always wear a helmet on site. " + "The crane lifts beams all day. " * 2000
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": data}}
    result = compact([{"role": "user", "content": [document, {"type": "text", "text": "What does the crane lift?"}]}])
    assert "[threadkeep:" in result.request[0]["content"][0]["source"]["data"]
    assert result.report.rules == ()


def test_open_models_get_alternating_roles():
    body = request("chat", [*small_talk(30), User("Sum this up. " + "Many words. " * 3000)], model="mistral-small")
    result = compact(body, 600).request
    assert [message["role"] for message in result["messages"]] == ["system", "user"]
    result["messages"] += [{"role": "assistant", "content": "Words. " * 500}, {"role": "user", "content": "Thanks!"}]
    assert "town number 0" in provider.section(compact(result, 600).request, "Conversation")


def test_what_a_server_tool_fetched_gives_way_to_the_reply():
    use = {"type": "server_tool_use", "id": "srv1", "name": "web_fetch", "input": {}}
    fetched = {"type": "web_fetch_tool_result", "tool_use_id": "srv1", "content": {"text": "A long page. " * 5000}}
    said = {"type": "text", "text": "Sort by date, or by place.", "citations": [{"encrypted_index": "x"}]}
    body = request("anthropic", [TASK, Reply("…"), User("Do the second of those.")])
    body["messages"][1]["content"] = [use, fetched, said]
    content = compact(body).request["messages"][1]["content"]
    assert [block["type"] for block in content] == ["text"] * 3
    assert content[-1] == {"type": "text", "text": said["text"]}


def test_a_search_result_is_clipped_like_a_document():
    text = "Albums hold photos. " * 2000 + "Duplicates are found by their checksum. " + "Albums hold photos. " * 2000
    found = {
        "type": "search_result",
        "source": "manual",
        "title": "Albums",
        "content": [{"type": "text", "text": text}],
    }
    result = compact([{"role": "user", "content": [found, {"type": "text", "text": "How are duplicates found?"}]}])
    assert "by their checksum" in result.request[-1]["content"][0]["content"][0]["text"]


def test_a_developer_item_of_an_unknown_type_stays_with_the_system_prompt():
    tools = {"type": "additional_tools", "role": "developer", "tools": [{"type": "function", "name": "shell"}]}
    body = request("responses", [TASK, *busywork(40)])
    body["input"].insert(0, tools)
    thread = threadkeep.Memory(":memory:").thread("t", 2000, tokenizer="o200k_base")
    for result in (compact(body), thread.fit(body)):
        assert (result.report.compacted, result.request["input"][0]) == (True, tools)


def test_results_for_calls_that_are_on_anthropics_server_are_left_alone():
    messages = [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "42"}]}]
    body = {"model": "claude-opus-6", "messages": messages, "thread": {"previous_message_id": "msg_1"}}
    assert compact(body).request == threadkeep.Memory(":memory:").thread("t", 2000).fit(body).request == body


@pytest.mark.parametrize("field", ["reasoning_details", "thinking_blocks"])
@pytest.mark.parametrize(("model", "stays"), [("claude-fable-5-1", False), ("alias", False), ("claude-opus-4-6", True)])
def test_claudes_thinking_follows_its_rules_through_a_gateway(field, model, stays):
    body = request("chat", [TASK, *busywork(40)], model=model)
    for message in body["messages"][2::2]:
        message |= {field: [{"format": "anthropic-claude-v1", "signature": "signed"}], "reasoning": "Hm."}
    assert compact(body, 10**6).request == body
    assert (field in compact(body).request["messages"][-2]) == stays


def test_other_vendors_reasoning_stays_with_its_message():
    body = request("chat", [TASK, *busywork(40)], model="google/gemini-3-pro")
    body["messages"][-2]["reasoning_details"] = [{"format": "google-gemini-v1", "data": "signed"}]
    assert compact(body).request["messages"][-2] == body["messages"][-2]


@pytest.mark.parametrize("calls", [0, 2])
def test_mistrals_thinking_is_read_as_chat_completions(calls):
    said = {"type": "text", "text": "By date."}
    body = request("chat", [TASK, *busywork(calls), Reply(""), User("Why?")], model="magistral-medium")
    body["messages"][-2]["content"] = [{"type": "thinking", "thinking": [said]}, said]
    result = compact(body)
    assert (result.request, result.report.format, result.report.sections_after["thinking"]) == (body, "chat", 3)


@pytest.mark.parametrize(
    ("format", "odd"),
    [
        ("chat", {"role": "system", "content": ""}),
        ("chat", {"role": "assistant", "content": None, "vendor_state": "x"}),
        ("responses", {"role": "assistant", "content": ""}),
        ("responses", {"role": "user", "content": [], "vendor_state": "x"}),
        ("responses", {"type": "hologram"}),
        ("anthropic", {"role": "user", "content": "Twice in a row."}),
    ],
)
def test_what_is_odd_but_accepted_is_left_alone(format, odd):
    body = request(format, [TASK, *busywork(2)])
    provider.items(body).insert(1, odd)
    with threadkeep.Memory(":memory:") as memory:
        assert compact(body).request == memory.thread("t", 2000).fit(body).request == body
    provider.items(body).extend(items_of(format, busywork(40), "b"))
    provider.check(compact(body).request, format)


def test_what_anthropic_has_compacted_itself_does_not_count():
    body = request("anthropic", [TASK, *busywork(40)])
    body["messages"][-2]["content"].insert(0, {"type": "compaction", "content": "Half of the albums are sorted."})
    assert compact(body).request == body

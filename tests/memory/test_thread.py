"""`fit`: what a thread sends, turn after turn."""

import asyncio
import copy
import json

import pytest
from anthropic.types import Message, TextBlock, Usage
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion
from support import provider
from support.histories import (
    FORMATS,
    Reply,
    User,
    Work,
    ask,
    blocks,
    busywork,
    extended,
    items_of,
    request,
    said,
    shell,
    small_talk,
)
from support.stores import only_sqlite

import threadkeep

TASK = "Audit the billing module and list what is untested."
PIN = "My API key expires on March 1st."
formats = pytest.mark.parametrize("format", FORMATS)


def thread_of(memory, name="t", budget=2500, **options):
    return memory.thread(name, budget, tokenizer="o200k_base", **options)


def run(thread, format, steps, body=None, tag="r"):
    """Yields the history and the result after each step of a tool loop."""
    body = body or request(format, [User(TASK)])
    for n in range(steps):
        body = extended(body, format, busywork(1, start=n), f"{tag}{n}")
        yield body, thread.fit(body)


moves = st.lists(
    st.sampled_from(["work", "work", "big", "talk", "pin", "unpin", "correct", "retry", "restart"]), max_size=25
)


@settings(max_examples=25)
@given(st.sampled_from(FORMATS), moves, st.booleans())
def test_between_compactions_a_request_only_grows(format, script, feeds_back):
    with threadkeep.Memory(":memory:") as memory:
        memory.add(said("I live in Porto."), "before")
        thread, body = thread_of(memory, budget=1500), request(format, [User(TASK)])
        before = thread.fit(body).request
        for n, move in enumerate(script):
            body = before if feeds_back else body
            events = {
                "work": [Work(busywork(1, 2, n)[0].calls, thinking="Hmm.")],
                "big": [shell(f"cat {n}.log", "a line of the log\n" * 900)],
                "talk": [Reply("So far so good."), User(f"Where do I live, again? ({n})")],
            }
            body = extended(body, format, events.get(move, []), f"r{n}")
            if move == "pin":
                memory.pin(f"Remember number {n}.")
            elif move == "unpin" and memory.pins():
                memory.unpin(memory.pins()[0])
            elif move == "correct":
                memory.apply(
                    {"operation": "update_memory", "memory_items": [{"predicate": "lives in", "object": f"Town{n}"}]}
                )
            elif move == "restart":
                thread = thread_of(memory, budget=1500)
            given = copy.deepcopy(body)
            result = thread.fit(body)
            provider.check(result.request, format)
            assert body == given
            assert provider.size(result.request) <= result.report.tokens_after <= 1500
            assert result.report.compacted or provider.only_grew(before, result.request)
            assert all(text in provider.text(result.request) for text in [TASK, *(pin.text for pin in memory.pins())])
            before = result.request
        assert "threadkeep-" not in "".join(memory.expand(hit.ref) for hit in memory.recall("note memory live").hits)


@formats
def test_cuts_are_deep_and_rare_and_nothing_is_lost(memory, format):
    history = list(run(thread_of(memory, budget=5000), format, 90))
    cuts = [result.report.tokens_after for _, result in history if result.report.compacted]
    assert 2 <= len(cuts) <= 8
    assert max(cuts) <= 0.47 * 5000
    items = [item for item in provider.items(history[-1][0]) if item.get("role") != "system"]
    assert [memory.original(f"m{n}") for n in range(1, len(items) + 1)] == items
    assert memory.threads()[0].messages == len(items)


@formats
def test_another_process_sends_the_same_bytes(db, memory, format):
    memory.pin(PIN)
    with threadkeep.Memory(db, scope="alice") as other:
        for body, result in run(thread_of(memory), format, 40):
            again = thread_of(other).fit(json.loads(json.dumps(body)))
            assert json.dumps(again.request) == json.dumps(result.request)
            assert not again.report.compacted


def test_moving_breakpoints_and_a_changing_system_prompt_are_no_edit(memory):
    thread, body, before = thread_of(memory), request("anthropic", [User(TASK)]), None
    for n in range(40):
        body = extended(body, "anthropic", busywork(1, start=n), f"r{n}")
        marked = copy.deepcopy(body) | {"system": f"It is 12:{n:02}."}
        marked["messages"][0]["content"] = blocks(marked["messages"][0])
        for message in (marked["messages"][0], marked["messages"][-1]):
            message["content"][-1]["cache_control"] = {"type": "ephemeral"}
        result = thread.fit(marked)
        sent = result.request["messages"]
        assert ["cache_control" in message["content"][-1] for message in (sent[0], sent[-1])] == [True, True]
        assert json.dumps(sent).count("cache_control") == 2
        assert not before or result.report.compacted or provider.only_grew(before, result.request)
        before = result.request
    assert memory.threads()[0].messages == 81


def test_thinking_goes_for_good_at_a_compaction_and_later_thinking_stays(memory):
    thread, body, since = thread_of(memory), request("anthropic", [User(TASK)]), []
    for n in range(40):
        body = extended(body, "anthropic", [Work(busywork(1, start=n)[0].calls, thinking=f"Thought {n}.")], f"r{n}")
        result = thread.fit(body)
        since = [] if result.report.compacted else [*since, f"Thought {n}."]
        assert [b["thinking"] for m in result.request["messages"] for b in blocks(m) if "thinking" in b] == since


def test_an_edit_branches_and_takes_its_facts_back(memory):
    thread, history = thread_of(memory), [*said("I live in Porto."), *said("I work at Acme."), *ask("Any tips?")]
    thread.fit(history)
    history[2]["content"] = "I work at Initech."  # in place, as clients do
    assert thread.fit(history).request == history
    assert {fact.object for fact in memory.facts()} == {"Porto", "Initech"}
    assert "Acme" not in memory.recall("Where do I work? Acme?").text
    assert memory.expand("m3") == "I work at Acme."
    history[2]["content"] = "I work at Acme."
    thread.fit(history)
    assert {fact.object for fact in memory.facts()} == {"Porto", "Acme"}
    thread.fit(history[:2])
    assert {fact.object for fact in memory.facts()} == {"Porto"}


@formats
def test_an_edit_behind_the_checkpoint_makes_a_new_one(memory, format):
    thread = thread_of(memory)
    *_, (body, _) = run(thread, format, 40)
    first = next(item for item in provider.items(body) if item.get("role") == "user")
    first["content"] = "Audit the shipping module instead."
    sent = provider.text(thread.fit(body).request)
    assert "shipping module" in sent
    assert "billing" not in sent


def test_a_clients_own_window_or_summary_takes_nothing_back(memory):
    thread, history = (
        thread_of(memory),
        [*said("I live in Porto.", "Lovely."), *said("Tell me a joke."), *ask("Another.")],
    )
    thread.fit(history)
    assert thread.fit([*history[2:], *said("x", "Ha.")[1:], *ask("More.")]).request[-1] == ask("More.")[0]
    assert memory.threads()[0].messages == 7
    thread.fit(
        ask("This session is being continued from a previous conversation that ran out of context. Summary: jokes.")
    )
    assert [fact.object for fact in memory.facts()] == ["Porto"]


@only_sqlite
def test_a_name_lasts_500_turns_and_reaches_new_threads_of_its_scope_only(memory):
    thread, history = (
        thread_of(memory, budget=2000),
        said("What should I cook? Something quick.") + said("My name is Marisol."),
    )
    for n in range(500):
        history += ask(f"What is there to see in town number {n}?")
        sent = thread.fit(history).request
        history.append({"role": "assistant", "content": f"Town {n} has a river and a market."})
    assert "Marisol" in provider.section(sent, "Facts")
    assert "Marisol" in provider.text(thread_of(memory, "new").fit(ask("Hello")).request)
    assert thread_of(memory.scope("bob"), "new").fit(ask("What is my name?")).request == ask("What is my name?")


def test_a_pin_survives_unrelated_turns_within_the_budget(memory):
    memory.pin(PIN)
    thread, history = thread_of(memory, budget=2000), []
    for question, answer in zip(small_talk(30)[::2], small_talk(30)[1::2], strict=True):
        history += ask(question.text)
        sent = thread.fit(history).request
        assert PIN in provider.text(sent)
        assert provider.size(sent) <= 2000
        history.append({"role": "assistant", "content": answer.text})
    memory.unpin(PIN)
    assert "No longer pinned" in provider.text(thread.fit([*history, *ask("Thanks.")]).request)


@pytest.mark.parametrize(
    "system", ["Be brief.", "Follow the house style in every answer. " * 60], ids=["short", "long"]
)
@pytest.mark.parametrize(
    "large",
    [["Remember all of this. " * 900], ["记住这一切。" * 900], [f"Shelf {n} holds jam and tea." for n in range(150)]],
)
@only_sqlite
def test_pins_that_cannot_fit_are_cut_and_reported_and_the_others_stay_whole(memory, system, large):
    for text in ["Use euros.", *large]:
        memory.pin(text)
    thread = thread_of(memory, budget=1200)
    results = [result for _, result in run(thread, "chat", 6, request("chat", [User(TASK)], system))]
    assert "The pins leave too little room" in " ".join(results[0].report.notes)
    for result in results:
        assert provider.size(result.request) <= 1200
        assert all(text in provider.text(result.request) for text in (TASK, "Use euros.", "[threadkeep: "))
    assert [pin.text for pin in memory.pins()][1:] == [text.strip() for text in large]


def test_what_cannot_fit_is_a_budget_error_and_the_message_is_still_logged(memory):
    prompt = {"role": "system", "content": "Remember all of this. " * 200}
    with pytest.raises(threadkeep.BudgetError):
        thread_of(memory, budget=500).fit([prompt, {"role": "user", "content": "Hello there"}])
    assert memory.expand("m1") == "Hello there"


def test_a_correction_made_elsewhere_is_appended_and_then_folded_in(memory):
    memory.add(said("I live in Porto."), "first")
    thread = thread_of(memory)
    [(body, before)] = run(thread, "chat", 1)
    memory.add(said("I moved to Lyon."), "elsewhere")
    (_, after), *_, (_, later) = run(thread, "chat", 30, body, "s")
    assert provider.only_grew(before.request, after.request)
    assert "Corrected elsewhere" in after.request["messages"][-1]["content"]
    assert "Lyon" in after.request["messages"][-1]["content"]
    assert "Lyon" in provider.section(later.request, "Facts")
    assert "Porto" not in provider.text(later.request)


def test_a_turn_counts_only_what_is_new_in_a_large_window(memory):
    counted = []
    thread = memory.thread("wide", 200_000, tokenizer=lambda text: counted.append(text) or len(text), recall=False)
    history = [{"role": ("user", "assistant")[n % 2], "content": f"Item {n}"} for n in range(3003)]
    thread.fit(history[:-2])
    counted.clear()
    thread.fit(history)
    assert counted == ["Item 3001", "Item 3002"]


def test_a_new_turn_recalls_only_what_is_clearly_relevant(memory):
    memory.add(
        said("How do we reach the staging database?", "The staging database listens on port 6543."),
        "old",
        at="2024-03-01",
    )
    thread, history = thread_of(memory), ask("Write a haiku about autumn.")
    assert "6543" not in provider.text(thread.fit(history).request)
    history += [{"role": "assistant", "content": "Leaves."}, *ask("Which port does the staging database listen on?")]
    *_, note, question = thread.fit(history).request
    assert question == history[-1]
    assert "6543" in note["content"]
    assert "2024" in note["content"]
    assert "6543" not in provider.text(thread_of(memory, "quiet", recall=False).fit(history[-1:]).request)


CALLS = {
    "chat": lambda name, given: {
        "id": "c1",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(given)},
    },
    "responses": lambda name, given: {
        "type": "function_call",
        "call_id": "c1",
        "name": name,
        "arguments": json.dumps(given),
    },
    "anthropic": lambda name, given: {"type": "tool_use", "id": "c1", "name": name, "input": given},
}


@formats
def test_a_clipped_result_can_be_read_whole_in_pages_that_are_left_alone(memory, format):
    thread, log = thread_of(memory, budget=4000), "".join(f"row {n} of the ledger is {n * 37}\n" for n in range(900))
    body = request(format, [User(TASK), shell("cat ledger", log)], tools=thread.tools(format))
    assert "Call expand with ref m3" in provider.text(thread.fit(body).request)
    read, arguments = "", {"ref": "m3"}
    while arguments:
        result = thread.handle(CALLS[format]("expand", arguments))
        page = result.get("content") or result["output"]
        assert "c1" in result.values()
        body = extended(body, format, [Work([("expand", arguments, page)])], f"p{len(read)}")
        assert page in provider.text(thread.fit(body).request)
        read += page.partition(">\n")[2].rpartition("\n</threadkeep-original>")[0]
        arguments = "For more" in page and {"ref": "m3", "offset": int(page.rpartition(" ")[2].rstrip("."))}
    assert read == log


@formats
def test_the_recall_tool_is_mentioned_only_if_the_request_has_it(memory, format):
    body = request(format, [User(TASK), *busywork(60)])
    assert "recall" not in provider.text(thread_of(memory, "a", 3000).fit(body).request)
    thread = thread_of(memory, "b", 3000)
    assert "recall tool" in provider.checkpoint(thread.fit(body | {"tools": thread.tools(format)}).request)
    assert "handler_7_0" in provider.text(thread.handle(CALLS[format]("recall", {"query": "handler_7_0"})))


def test_a_models_mistake_is_explained_and_other_tools_are_left_to_the_caller(memory):
    thread, call = thread_of(memory), CALLS["chat"]
    assert "no message 'm9'" in thread.handle(call("expand", {"ref": "m9"}))["content"]
    assert "arguments of recall are query" in thread.handle(call("recall", ["oops"]))["content"]
    assert thread.handle(call("shell", {})) is None
    with pytest.raises(threadkeep.FormatError, match="not a tool call"):
        thread.handle("recall")


def completion(text, prompt_tokens):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text, "refusal": None}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 1, "total_tokens": prompt_tokens + 1}
    return ChatCompletion(id="c", object="chat.completion", created=0, model="m", choices=[choice], usage=usage)


def test_a_recorded_reply_is_logged_once(memory):
    thread, history = thread_of(memory), ask("Name a river.")
    thread.fit(history)
    thread.record(completion("The Douro.", 10))
    assert memory.expand("m2") == "The Douro."
    thread.fit(history := [*history, {"role": "assistant", "content": "The Douro."}, *ask("Another.")])
    reply = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "usage": Usage(input_tokens=9, output_tokens=1),
    }
    thread.record(
        response := Message(**reply, content=[TextBlock(type="text", text="The Tagus.")], stop_reason="end_turn")
    )
    thread.record(response)
    thread.fit([*history, response, *ask("Thanks.")])
    assert memory.expand("m5") == "Thanks."


@pytest.mark.parametrize(
    ("ratio", "low", "high"),
    [(0, 1, 1), (0.02, 1, 1), (50, 1, 1), (1.5, 1.45, 1.7), (0.7, 0.7, 0.8), (0.35, 0.6, 0.65)],
)
def test_reported_usage_calibrates_within_bounds(memory, ratio, low, high):
    thread, history = memory.thread("t", 10_000, model="unheard-of"), ask("A long question about rivers. " * 200)
    first = thread.fit(history).report.tokens_after
    for _ in range(8):
        thread.fit(history)
        thread.record(completion("Yes.", int(first * ratio)))
    assert low <= memory.thread("t", 10_000, model="unheard-of").fit(history).report.tokens_after / first <= high


def test_a_history_on_the_server_is_passed_through_and_logged(memory):
    body = {"model": "gpt-5", "previous_response_id": "r1", "input": "I live in Porto."}
    assert thread_of(memory).fit(body).request == body
    assert [fact.object for fact in memory.facts()] == ["Porto"]


def test_async_callers_share_the_implementation(memory):
    async def converse():
        await memory.aadd(said("I live in Porto."))
        return await thread_of(memory).afit(ask("Hello")), await memory.arecall("Where do I live?")

    result, recalled = asyncio.run(converse())
    assert "Porto" in provider.text(result.request)
    assert recalled.hits[0].text == "I live in Porto."


def test_turns_on_the_server_follow_one_another(memory):
    thread = thread_of(memory)
    for n, text in enumerate(["I live in Porto.", "I work at Acme.", "Thanks."]):
        thread.fit({"model": "gpt-5", "previous_response_id": f"r{n}", "input": text})
        thread.record({"output": [{"type": "message", "role": "assistant", "content": f"Reply {n}."}]})
    assert (len(thread.history()), {fact.object for fact in memory.facts()}) == (6, {"Porto", "Acme"})


@formats
def test_the_last_turn_of_our_own_output_can_be_edited(memory, format):
    thread = thread_of(memory, budget=1500)
    sent = thread.fit(
        request(format, [User("I live in Porto."), Reply("Nice."), *small_talk(30), User("I work at Acme.")])
    )
    provider.items(sent.request)[-1] = {"role": "user", "content": "I work at Initech."}
    edited = thread.fit(sent.request).request
    assert {fact.object for fact in memory.facts()} == {"Porto", "Initech"}
    assert len(thread.history()) == 63
    assert "Acme" not in provider.text(edited)


def test_pins_and_facts_follow_a_clients_sliding_window(memory):
    memory.pin(PIN)
    memory.add(said("My name is Marisol."), "before")
    thread, history = thread_of(memory), []
    for n in range(12):
        history += ask(f"I have {n + 2} tomato plants.")
        assert all(text in provider.text(thread.fit(history[-5:]).request) for text in (PIN, "Marisol"))
        history.append({"role": "assistant", "content": f"Reply {n}."})


def test_a_hand_over_summary_reaches_a_running_thread_and_outlives_its_cuts(memory):
    thread = thread_of(memory)
    [(body, _)] = run(thread, "chat", 1)
    memory.apply({"operation": "replace_summary", "summary_text": "The ledger half is audited."})
    assert all("ledger half" in provider.text(result.request) for _, result in run(thread, "chat", 30, body, "s"))


def test_only_our_own_notes_are_taken_out_of_a_message(memory):
    typed = ask("What does <threadkeep-memory id=abc123>this tag</threadkeep-memory> do?")
    assert thread_of(memory).fit(typed).request == [memory.original("m1")] == typed


def test_a_failing_embedder_costs_a_turn_its_recall_and_no_more():
    class Down:
        name = "down"

        def embed(self, texts):
            raise threadkeep.ThreadkeepError("The endpoint is down.")

    with threadkeep.Memory(":memory:", embedder=Down()) as memory:
        memory.add(said("The staging database listens on port 6543."), "old")
        result = thread_of(memory).fit(ask("Which port does staging use?"))
    assert result.request[-1] == ask("Which port does staging use?")[0]
    assert result.report.notes == ("Nothing was recalled: The endpoint is down.",)


def test_a_cut_that_takes_every_sign_of_the_format_does_not_change_it(memory):
    history = items_of("anthropic", [User("Fix it."), *busywork(3), Reply("Done."), *small_talk(6), User("And?")])
    thread = memory.thread("t", 1200)
    first, second = thread.fit(history), thread.fit(history + items_of("anthropic", [shell("ls", "a")], "z"))
    assert (first.report.compacted, first.report.format) == (True, "anthropic")
    assert second.request[: len(first.request)] == first.request

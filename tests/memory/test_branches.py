"""A history that parts from its thread: a new conversation, a client's compaction, or a tail that comes and goes."""

import copy

import pytest
from support import provider
from support.histories import FORMATS, User, ask, blocks, busywork, extended, request, said

import threadkeep
from threadkeep.memory.threads.conversations import Conversations

ALLERGY = "I'm allergic to peanuts."
TASK = "Audit the billing module and list what is untested."
EXAMPLES = said("Suggest a starter.", "Try a tomato salad.") + said("Suggest a dessert.", "Try a lemon tart.")
PREAMBLE = ask("<environment_context>cwd: /srv/shop</environment_context>")
SUMMARY = ask("Another language model started to solve this problem and produced a summary: they spoke of food.")


@pytest.fixture
def memory():
    with threadkeep.Memory(":memory:") as opened:
        yield opened


def converse(thread, opening, *turns):
    history = list(opening)
    for text in turns:
        thread.fit(history := history + ask(text))
        thread.record(reply := {"role": "assistant", "content": "Let me think about that."})
        history.append(reply)
    return history


@pytest.mark.parametrize(
    ("opening", "old", "new"),
    [
        ([], [ALLERGY], ask("What should I cook tonight?")),
        ([], [ALLERGY, "Any tips?"], ask("I'm allergic to cats.")),
        ([], ["Hi!", ALLERGY], ask("Hi!")),
        ([], ["Hi!", ALLERGY], [*said("Hi!", "Let me think about that."), *ask("Plan my week.")]),
        ([], ["Give me a recipe for tonight.", ALLERGY], ask("Give me a recipe for tonight.")),
        (PREAMBLE, [ALLERGY], [*PREAMBLE, *ask("Fix the checkout page.")]),
        (EXAMPLES, [ALLERGY], [*EXAMPLES, *ask("Suggest a main course.")]),
        ([], ["Plan a menu.", "Add soup.", ALLERGY], [*ask("Plan a menu."), *ask("Add soup."), *SUMMARY]),
    ],
    ids=["other", "alike", "greeting", "after greeting", "stock question", "preamble", "examples", "client's summary"],
)
def test_a_new_conversation_under_an_old_name_takes_nothing_back(memory, opening, old, new):
    history = converse(memory.thread("default", 4000), opening, *old)
    sent = memory.thread("default", 4000).fit(new).request
    assert "peanuts" in provider.text(sent)
    assert ALLERGY in memory.recall("peanuts").text
    converse(memory.thread("default", 4000), new + said("", "Very well.")[1:], "I live in Porto.")
    memory.thread("default", 4000).fit(history + ask("Where were we?"))
    assert {"peanuts", "Porto"} <= {fact.object for fact in memory.facts()}


@pytest.mark.parametrize("edit", ["I have no news.", "I'm allergic to walnuts."])
def test_an_edit_in_a_running_conversation_does_take_back(memory, edit):
    history = converse(thread := memory.thread("t", 4000), [], "Suggest a menu.", ALLERGY)
    thread.fit(history[:2] + ask(edit))
    assert "peanuts" not in repr([memory.facts(), memory.recall("peanuts")])


def test_so_does_an_edit_of_the_first_message_that_keeps_the_rest(memory):
    history = converse(thread := memory.thread("t", 4000), [], ALLERGY, "Suggest a menu.")
    thread.fit(ask("I have no news.") + history[1:])
    assert memory.facts() == []


def test_rules_outlast_a_clients_own_summary_and_the_cuts_after_it(memory):
    rule, thread = "Never push to the main branch.", memory.thread("t", 2500)
    converse(thread, [], f"Fix the checkout page. {rule}", "How is it going?")
    body = request("chat", [User(SUMMARY[0]["content"]), User("Carry on.")])
    for n in range(30):
        sent = thread.fit(body := extended(body, "chat", busywork(1, start=n), f"r{n}")).request
        assert rule in provider.text(sent)
    assert rule in provider.section(sent, "Rules")


def with_tail(body, format, kind, n):
    body, text = copy.deepcopy(body), f"Current time: 2025-03-03 10:{n:02}:07"
    items = provider.items(body)
    last = items[-1]
    if kind == "lines":
        holder = last["content"][-1] if isinstance(last.get("content"), list) else last
        holder["output" if "output" in holder else "content"] += f"\n\n{text}"
    elif format == "anthropic":
        last["content"] = [*blocks(last), {"type": "text", "text": text}]
    else:
        items += [{"role": role, "content": text} for role in kind.split("+")]
    return body


@pytest.mark.parametrize("named", [True, False], ids=["named", "found by its history"])
@pytest.mark.parametrize(
    ("format", "kind"),
    [*((each, kind) for each in FORMATS for kind in ("user", "lines")), ("chat", "system"), ("chat", "system+user")],
)
def test_a_tail_that_changes_on_every_call_costs_no_cuts_and_no_copies(memory, format, kind, named):
    memory.pin("Prices are in euros.")
    conversations, cuts = Conversations(memory, 4000, tokenizer="o200k_base"), {}
    for has_tail in (False, True):
        body, before, names, cuts[has_tail] = request(format, [User(f"{TASK} ({has_tail})")]), [], set(), 0
        for n in range(45):
            given = with_tail(body, format, kind, n) if has_tail else body
            call = conversations.fit(given, scope=memory.name, thread=str(has_tail) if named else None)
            sent, report = provider.items(call.result.request), call.result.report
            provider.check(call.result.request, format)
            assert report.compacted or n < 2 or sent[: len(before) - 3] == before[:-3]
            assert provider.text(call.result.request).count("Prices are in euros.") == 1
            assert not has_tail or f"10:{n:02}:07" in provider.text(sent[-1])
            assert not n or f"handler_{n - 1}_0" in provider.text(sent[-3:])
            before, cuts[has_tail] = sent, cuts[has_tail] + report.compacted
            names.add(call.thread.name)
            body = extended(body, format, busywork(1, start=n), f"r{n}")
            if n % 2 and format == "chat":
                call.record(provider.items(body)[-2])
        assert len(names) == 1
    assert 1 <= cuts[True] <= cuts[False] + 1


def test_our_own_output_can_come_back_without_its_tail(db):
    with threadkeep.Memory(db) as memory:
        conversations, body, cuts = Conversations(memory, 2500), request("chat", [User(TASK)]), 0
        for n in range(30):
            call = conversations.fit(with_tail(body, "chat", "user", n))
            body, cuts = copy.deepcopy(call.result.request), cuts + call.result.report.compacted
            body["messages"].pop()
            body = extended(body, "chat", busywork(1, start=n), f"r{n}")
        assert (len(call.thread.history()), len(conversations.scopes(""))) == (60, 1)
        assert 1 <= cuts <= 4


def test_the_same_task_under_the_same_name_does_not_lose_the_last_run(memory):
    memory.thread("t", 9000).fit(request("chat", [User(TASK), *busywork(3)]))
    memory.thread("t", 9000).fit(request("chat", [User(TASK)]))
    assert "handler_2_0" in memory.recall("handler_2_0").text


def test_a_conversation_is_not_taken_for_another_ones_without_its_last_line(memory):
    conversations = Conversations(memory, 2000)
    first = conversations.fit(ask(f"Hi\n{ALLERGY}"))
    assert conversations.fit([*said("Hi"), *ask("One line.\nAnd another.")]).thread.name != first.thread.name


@pytest.mark.parametrize(
    "after",
    [
        [{"role": "system", "content": "Answer in one line."}],
        [{"role": "developer", "content": "Be brief."}, {"role": "system", "content": "Cite your sources."}],
        ask("Current time: 2025-03-03 10:15"),
        ask("<system-reminder>The to-do list is empty.</system-reminder>"),
        [{"role": "assistant", "content": "The port is"}],
    ],
    ids=["system", "two", "time", "reminder", "prefill"],
)
def test_a_question_is_recalled_for_whatever_follows_it(memory, after):
    memory.add(said("How do we reach the staging database?", "The staging database listens on port 6543."), "old")
    memory.add(ask("Current time: 2025-03-03 09:00"), "older")
    history = [*said("Write a haiku.", "Leaves."), *ask("Which port does the staging database listen on?"), *after]
    sent = memory.thread("t", 3000).fit(history).request
    assert "6543" in sent[2]["content"]
    assert sent[3:] == history[2:]

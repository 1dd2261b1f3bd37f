"""Finding a request's thread from its history alone."""

import json

import pytest
from support import provider
from support.histories import User, ask, busywork, extended, request, said

from threadkeep import UsageError
from threadkeep.memory.threads.conversations import Conversations


def test_conversations_that_begin_alike_never_see_each_other(memory):
    conversations = Conversations(memory, 700, model="gpt-4o")
    histories = {
        name: said("Hello, I need help.") + said(f"My name is {name}.") for name in ("Marisol", "Tendai", "Yuki")
    }
    for history in histories.values():
        conversations.fit(history[:1]).record(history[1])
    for n in range(25):
        for name, history in histories.items():
            history += ask(f"What is my name? This is question {n}.")
            turn = conversations.fit(history)
            assert [other for other in histories if other in provider.text(turn.result.request)] == [name]
            history.append({"role": "assistant", "content": "Let me think about that. " * 9})
            turn.record(history[-1])
    assert memory.threads() == []


def test_a_new_process_finds_the_conversation_and_a_sibling_starts_afresh(memory):
    body = request("anthropic", [User("Audit the billing module."), *busywork(40)])
    first = Conversations(memory, 2500).fit(body)
    one, other = (extended(body, "anthropic", busywork(1, start=n), "b") for n in (100, 200))
    later, sibling = (Conversations(memory, 2500).fit(each) for each in (one, other))
    assert provider.only_grew(first.result.request, later.result.request)
    assert first.thread.name == later.thread.name != sibling.thread.name
    assert "part_100" not in json.dumps(sibling.result.request)


def test_our_own_output_continues_the_same_conversation(memory):
    conversations, body, names = (
        Conversations(memory, 2000),
        request("chat", [User("Audit the billing module.")]),
        set(),
    )
    for n in range(40):
        turn = conversations.fit(extended(body, "chat", busywork(1, start=n), f"r{n}"))
        body, names = turn.result.request, names | {turn.thread.name}
    assert (len(names), len(turn.thread.history())) == (1, 81)


def test_only_a_named_scope_of_the_same_tenant_remembers(memory):
    conversations = Conversations(memory, 2000)
    conversations.fit(ask("I live in Porto."), tenant="acme", scope="alice")
    conversations.fit(ask("I live in Porto."), tenant="acme", thread="t")
    asks = [
        ("acme", "alice", None),
        ("acme", None, None),
        ("other", "alice", None),
        ("", "alice", None),
        ("other", None, "t"),
    ]
    results = [conversations.fit(ask("Where do I live?"), tenant=t, scope=s, thread=name).result for t, s, name in asks]
    assert ["Porto" in provider.text(result.request) for result in results] == [True, False, False, False, False]


def test_a_late_reply_undoes_no_later_turn(memory):
    thread = memory.thread("t", 2000)
    slow = thread.turn(ask("Name a river."))
    thread.fit(history := [*said("Name a river.", "The Douro."), *ask("I live in Porto.")])
    slow.record({"role": "assistant", "content": "The Tagus."})
    assert thread.history() == history


def test_an_unknown_option_is_named(memory):
    with pytest.raises(UsageError, match="no option 'db'"):
        Conversations(memory, 800, db="memory.db")

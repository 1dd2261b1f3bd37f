"""`forget` leaves nothing behind: not in any answer, and not in the bytes of the files."""

import pytest
from support import provider
from support.histories import FORMATS, Reply, User, Work, ask, blocks, busywork, extended, request, said, shell

import threadkeep

SECRET = "I live in Zanzibar."
WAYS = {
    "message": lambda memory: memory.forget(message="m1"),
    "fact": lambda memory: memory.forget(fact=memory.facts()[0]),
    "thread": lambda memory: memory.forget(thread="first"),
    "everything": lambda memory: memory.forget(everything=True),
}


def on_disk(db):
    return b"".join(path.read_bytes() for path in db.parent.iterdir()).lower()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("feeds_back", [False, True], ids=["whole history", "own output"])
def test_every_copy_goes_and_a_resent_history_brings_none_back(db, memory, format, way, feeds_back):
    threads = {name: memory.thread(name, 2500, tokenizer="o200k_base") for name in ("first", "second")}
    bodies = {"first": request(format, [User(f"{SECRET} Find me a good dentist."), *busywork(150)])}
    sent = {"first": threads["first"].fit(bodies["first"]).request}
    call = {"type": "tool_use", "id": "c", "name": "recall", "input": {"query": "where I live"}}
    found = Work([("recall", call["input"], threads["second"].handle(call)["content"])])
    bodies["second"] = request(format, [User("Where do I live?")])
    threads["second"].fit(bodies["second"])
    bodies["second"] = extended(bodies["second"], format, [found, *busywork(30)], "b")
    sent["second"] = threads["second"].fit(bodies["second"]).request
    assert all("Zanzibar" in provider.text(each) for each in (*sent.values(), found.calls[0][2]))

    WAYS[way](memory)

    assert b"zanzib" not in on_disk(db)
    for name, thread in threads.items():
        body = extended(sent[name] if feeds_back else bodies[name], format, [Reply("Done."), User("And now?")], "c")
        result = thread.fit(body).request
        provider.check(result, format)
        assert "Zanzibar" not in provider.text(result)
    memory.add(bodies["first"], "copy")
    assert "Zanzibar" not in repr([memory.facts(history=True), memory.recall("Where do I live? Zanzibar?")])
    assert b"zanzib" not in on_disk(db)


def test_forgetting_a_fact_keeps_the_rest_of_its_message_and_takes_its_past_values(db, memory):
    memory.add(said("I live in Tromso."), "a")
    memory.add(said("I moved to Zanzibar. I work at Acme.", "Zanzibar sounds warm! How is work?"), "b")
    gone = memory.forget(fact=next(fact for fact in memory.facts() if fact.object == "Zanzibar"))
    assert (gone.messages, gone.facts) == (3, 2)
    assert [fact.object for fact in memory.facts(history=True)] == ["Acme"]
    assert memory.expand("m3") == "[threadkeep: forgotten on request] I work at Acme."
    assert [word for word in (b"zanzib", b"tromso") if word in on_disk(db)] == []


def test_a_fact_with_another_source_stays(memory):
    memory.add(said("I live in Porto, above the bakery."), "a")
    memory.add(said("I live in Porto."), "b")
    memory.forget(thread="a")
    [fact] = memory.facts()
    assert (fact.object, fact.source_turn_ids, fact.source_text) == ("Porto", ("m3",), "")


def test_what_is_said_afresh_is_remembered_again(memory):
    memory.thread("a", 2000).fit(ask(f"{SECRET} Find me a good dentist."))
    memory.forget(everything=True)
    again = ask(f"{SECRET} Find me a good dentist.")
    assert memory.thread("b", 2000).fit(again).request == again
    assert [fact.object for fact in memory.facts()] == ["Zanzibar"]


def test_other_threads_keep_their_caches(memory):
    thread, body = memory.thread("work", 2000), request("chat", [User("Audit the billing module."), *busywork(60)])
    before = thread.fit(body).request
    memory.add(said(SECRET), "private")
    memory.forget(thread="private")
    assert thread.fit(body).request == before


def test_thinking_bound_to_a_forgotten_message_goes(memory):
    thinks = [Work([("look", {}, "ok")], thinking=f"Thought {n}.") for n in range(2)]
    thread, body = (
        memory.thread("t", 9000),
        request("anthropic", [User("Look."), shell("cat a", "a private line"), thinks[0]]),
    )
    thread.fit(body)
    memory.forget(message="m3")
    thread.fit(body)
    sent = thread.fit(extended(body, "anthropic", thinks[1:], "b")).request
    provider.check(sent, "anthropic")
    assert [block["thinking"] for message in sent["messages"] for block in blocks(message) if "thinking" in block] == [
        "Thought 1."
    ]


def test_another_process_forgets_too(db, memory):
    memory.add(said(SECRET))
    with threadkeep.Memory(db, "alice") as other:
        assert other.recall("Where do I live?").hits
        assert other.facts()
        memory.forget(message="m1")
        assert "Zanzibar" not in repr([other.recall("Where do I live?"), other.facts()])


@pytest.mark.parametrize("what", [{"thread": "none"}, {"fact": "f1"}, {"message": "m1"}])
def test_forgetting_what_is_not_there_says_so(memory, what):
    with pytest.raises(threadkeep.NotFoundError, match="has no"):
        memory.forget(**what)

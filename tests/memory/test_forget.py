"""`forget` leaves nothing behind: not in any answer, and not in the bytes of the files."""

import json

import pytest
from support import provider
from support.histories import FORMATS, Reply, User, Work, ask, blocks, busywork, extended, request, said, shell
from support.stores import on_disk

import threadkeep
from threadkeep.store import open_session

SECRET = "I live in Zanzibar."
WAYS = {
    "message": lambda memory: memory.forget(message="m1"),
    "fact": lambda memory: memory.forget(fact=memory.facts()[0]),
    "thread": lambda memory: memory.forget(thread="first"),
    "everything": lambda memory: memory.forget(everything=True),
}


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
    assert b"zanzib" in on_disk(db)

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


def test_a_short_forgotten_message_stays_gone_when_an_earlier_one_is_edited(memory):
    thread, history = (
        memory.thread("t", 2000),
        [*said("Find a dentist."), *said("I live in Oslo."), *ask("Which is nearest?")],
    )
    thread.fit(history)
    memory.forget(message="m3")
    assert "Oslo" not in provider.text(thread.fit([*ask("Find a doctor."), *history[1:]]).request)
    assert memory.facts() == []


def test_neither_a_retry_nor_a_late_reply_brings_it_back(db, memory):
    thread = memory.thread("divorce-lawyer", 2000)
    thread.fit(ask(SECRET))
    memory.forget(everything=True)
    thread.record({"role": "assistant", "content": "Zanzibar is lovely."})
    assert b"divorce" not in on_disk(db)
    thread.fit(ask(SECRET))
    assert b"zanzib" not in on_disk(db)


def test_a_shared_opening_is_not_forgotten_with_one_thread(memory):
    examples = said("Translate this sentence into French: good morning.", "Hello! How can I help you today?")
    memory.thread("a", 2000).fit([*examples, *ask(SECRET)])
    memory.forget(thread="a")
    other = [*examples, *ask("Translate this: good night.")]
    assert memory.thread("b", 2000).fit(other).request == other


def test_our_marker_can_be_sent_back(memory):
    thread, history = memory.thread("t", 2000), [*said(f"{SECRET} Find me a dentist."), *ask("Which is nearest?")]
    thread.fit(history)
    memory.forget(message="m1")
    sent = [*thread.fit(history).request, *said("", "This one.")[1:], *ask("Book it.")]
    assert thread.fit(sent).request == sent
    assert memory.expand("m5") == "Book it."


@pytest.mark.parametrize("logged_first", [True, False])
@pytest.mark.parametrize("call", [("expand", {"ref": "m3"}), ("recall", {"query": "Do I live in Tromso?"})])
@pytest.mark.parametrize(
    "wrapped",
    [str, "Wall time: 0.15 seconds\nOutput:\n{}".format, lambda text: json.dumps([{"text": text}])],
    ids=["bare", "timed", "json"],
)
def test_a_result_of_our_tools_goes_with_what_it_quotes(db, memory, call, logged_first, wrapped):
    memory.add(said("I live in Tromso."), "a")
    memory.add(said("I moved to Zanzibar."), "b")
    thread = memory.thread("t", 4000, recall=False)
    result = thread.handle({"type": "tool_use", "id": "c", "name": call[0], "input": call[1]})["content"]
    body = request("anthropic", [User("Look it up."), Work([(*call, wrapped(result))])])
    assert "Zanzibar" in provider.text(thread.fit(body).request if logged_first else result)
    memory.forget(thread="b")
    assert "Zanzibar" not in provider.text(thread.fit(body).request)
    assert b"zanzib" not in on_disk(db)


def test_a_fact_goes_from_the_whole_reply_and_from_how_it_was_written(db, memory):
    memory.add(
        request("responses", [User(SECRET), Work([("look", {}, "ok")], thinking="Hmm."), Reply("Zanzibar is warm.")])
    )
    item = {"predicate": "sees", "object": "Dr Okafor", "source_text": "Weekly, for insomnia."}
    memory.apply({"operation": "append_memory", "memory_items": [item]})
    for fact in memory.facts():
        memory.forget(fact=fact)
    assert [word for word in (b"zanzib", b"okafor", b"insomnia") if word in on_disk(db)] == []


def fact_of(memory, value):
    return next(fact for fact in memory.facts(history=True) if fact.object == value)


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("pin", [SECRET, "i live in zanzibar", "user / lives in: Zanzibar", f"Use euros. {SECRET}"])
def test_a_pin_with_the_same_words_goes(db, memory, pin, corrected):
    memory.add(said(SECRET))
    memory.pin(pin)
    memory.unpin(memory.pin("Zanzibar time, please."))
    memory.apply({"operation": "replace_summary", "summary_text": "The user lives in Zanzibar. Half is booked."})
    thread = memory.thread("t", 3000)
    thread.fit(ask("Hi"))
    if corrected:
        memory.add(said("I moved to Lyon."))
    assert memory.forget(fact=memory.facts()[0]).pins == 1
    assert [each.text for each in memory.pins()] == ["Use euros."] * ("euros" in pin)
    assert memory.summary == "Half is booked."
    assert "zanzibar" not in provider.text(thread.fit(ask("Hi")).request).lower()
    assert b"zanzib" not in on_disk(db)


HISTORY = [
    *said("Plan my week, please.", "Gladly. Tell me more."),
    *said(f"{SECRET} Find me a good dentist.", "Zanzibar has three clinics. Smile Care is the best."),
    *ask("Book it."),
]


@pytest.mark.parametrize("name", ["first", "another"])
@pytest.mark.parametrize("by", ["fit", "add"])
@pytest.mark.parametrize(
    "resent",
    [
        HISTORY,
        HISTORY[:3],
        [*ask("Plan my month, please."), *HISTORY[1:]],
        [*HISTORY[:2], *ask(f"{SECRET} Find me a good dentist, and soon.")],
        [*HISTORY[:2], *ask("These days I live in Zanzibar! Find me a good dentist.")],
        [*said("These days I live in Zanzibar! Find me a good dentist."), *ask("Book it.")],
    ],
    ids=["same", "shortened", "earlier edit", "its own edit", "other words", "other words and place"],
)
def test_a_forgotten_fact_does_not_return_and_the_rest_of_its_message_does(db, memory, resent, by, name):
    memory.thread("first", 3000).fit(HISTORY)
    memory.forget(fact=fact_of(memory, "Zanzibar"))
    if by == "fit":
        sent = provider.text(memory.thread(name, 3000).fit(resent).request)
        assert ("Zanzibar" in sent, "Find me a good dentist" in sent) == (False, True)
    else:
        memory.add(resent, name)
    assert "Zanzibar" not in repr(memory.facts(history=True))
    assert "Find me a good dentist" in memory.recall("good dentist").text
    assert b"zanzib" not in on_disk(db)


@pytest.mark.parametrize("text", [SECRET, "These days I live in Zanzibar!"])
def test_a_forgotten_fact_can_be_told_again(memory, text):
    thread = memory.thread("first", 3000)
    thread.fit(HISTORY)
    memory.forget(fact=fact_of(memory, "Zanzibar"))
    assert thread.fit([*HISTORY, *said("", "Booked.")[1:], *ask(text)]).request[-1]["content"] == text
    assert [fact.object for fact in memory.facts()] == ["Zanzibar"]


def test_echoes_go_wherever_they_are_and_what_is_left_is_named(memory):
    memory.add([*said(SECRET), *said("Any dentist near me?", "Try Smile Care. It is the best in Zanzibar.")], "a")
    memory.add(said("Where do I live?", "You live in Zanzibar. Anything else?"), "b")
    memory.add(ask(f"{memory.recall('Where do I live?').text}\n\nWhat shall I pack?"), "c")
    memory.add(said("Is Zanzibar an island?", "Zanzibar is an archipelago. As you live in Zanzibar, go and see."), "d")
    memory.pin("Ship the Zanzibar release on Friday.")
    gone = memory.forget(fact=fact_of(memory, "Zanzibar"))
    assert (gone.messages, gone.pins, gone.left) == (5, 0, ("p1", "m8", "m9"))
    assert str(gone) == "Erased 5 messages and 1 fact. These mention the same thing and were left: p1, m8, m9."
    assert memory.expand("m9") == "Zanzibar is an archipelago. [threadkeep: forgotten on request]"
    assert all(text in memory.recall(text).text for text in ("Try Smile Care.", "What shall I pack?"))


def test_a_common_word_is_not_struck_from_replies_that_have_nothing_to_do_with_the_fact(memory):
    item = {"predicate": "hobby", "object": "running"}
    [fact] = memory.apply({"operation": "append_memory", "memory_items": [item]})
    memory.add(said("Start the suite.", "The tests are running now."))
    assert memory.forget(fact=fact).left == ("m3",)


def test_a_title_goes_with_any_message_of_its_thread(memory):
    memory.add(said(SECRET), "a")
    with open_session(memory.store, memory.name, write=True) as session:
        session.threads.set_title("a", "Life in\nZanzibar\0")
    assert memory.threads()[0].title == "Life in Zanzibar"
    memory.forget(message="m1")
    assert memory.threads()[0].title == ""


@pytest.mark.parametrize(
    ("value", "sentence", "rest", "echo"),
    [
        ("杭州", "我住在杭州。", "请帮我找一位牙医。", "你住在杭州，所以很方便。"),
        ("Köln", "Ich wohne in Köln.", " Such mir einen Zahnarzt.", "Da du in Köln wohnst, ist es nah."),
        ("peanuts", "I'm allergic to peanuts.", " Plan a dinner.", "I left out peanuts because of your allergy."),
    ],
)
def test_a_fact_goes_in_any_language(db, memory, value, sentence, rest, echo):
    history = [*said(sentence + rest), *ask("?")]
    memory.add(history, "a")
    item = {"predicate": "told", "object": value, "source_text": sentence, "source_turn_ids": ["m1"]}
    [fact] = memory.apply({"operation": "append_memory", "memory_items": [item]})
    memory.add(said("...", echo), "b")
    memory.pin(sentence)
    assert memory.forget(fact=fact).left == ()
    assert rest in provider.text(memory.thread("c", 2000).fit(history).request)
    assert value.lower().encode() not in on_disk(db)


def test_a_checkpoint_that_quotes_a_forgotten_reply_is_made_again(memory):
    finding = "The leak is in the Zanzibar gateway, because it never closes its sockets."
    thread = memory.thread("t", 2500, tokenizer="o200k_base")
    body = request("chat", [User("Find the leak."), Reply(finding), User("Fix it."), *busywork(40)])
    assert finding in provider.checkpoint(thread.fit(body).request)
    memory.forget(message="m2")
    assert "Zanzibar" not in provider.text(thread.fit(body).request)

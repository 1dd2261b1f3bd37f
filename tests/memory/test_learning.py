"""What is learnt and what a model is shown of it: secrets, our own words, the helper's proposals, and relearning."""

import json
import threading

import pytest
from support import provider
from support.histories import ask, items_of, said, small_talk

import threadkeep
from threadkeep import Fact, Operation
from threadkeep.extract.reader import encoder
from threadkeep.memory.knowledge import intake
from threadkeep.memory.upkeep.admin import Admin


def values(memory):
    return sorted(fact.object for fact in memory.facts())


def write(memory, operation="append_memory", at=None, **fact):
    return memory.apply({"operation": operation, "memory_items": [fact]}, at=at)


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("question", "reply", "secret"),
    [
        ("What is the admin password?", "Tr0ub4dor", "Tr0ub4dor"),
        ("What's your wifi password?", "It's swordfish.", "swordfish"),
        ("How can I help?", "My PIN is 4921.", "4921"),
        ("How will you pay?", "My card is 4111 1111 1111 1111.", "4111 1111 1111 1111"),
        ("Where should it go?", "My IBAN is DE89370400440532013000.", "DE89370400440532013000"),
    ],
)
def test_a_secret_and_its_echoes_return_only_through_expand(memory, question, reply, secret, at_once):
    history = [*said("Help me with my account.", question), *said(reply, f"Thanks, I have noted {secret} for you.")]
    for end in [4] if at_once else [1, 3, 4]:
        memory.thread("t", 4000).fit(history[:end])
    assert not any("[" in value or "]" in value for value in values(memory))
    shown = [memory.facts(history=True), memory.recall(f"{question} noted {secret}"), memory.threads()]
    shown.append(memory.thread("next", 4000).fit(ask(question)).request)
    assert secret not in repr(shown)
    assert "I have noted [secret: " in shown[1].text
    assert secret in memory.expand("m3")
    memory.forget(message="m3")
    assert secret not in memory.recall("noted").text


@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "{}\n\nI work at Acme.",
        "Context:\n{}\nI work at Acme.",
        "I work at Acme. Here is what you remember: {}",
        "<memories>\n{}\n</memories>\nI work at Acme.",
    ],
)
@pytest.mark.parametrize("what", ["recall", "passages", "note", "descriptions"])
def test_our_own_text_sent_back_is_not_learnt(frame, what):
    with threadkeep.Memory(":memory:") as memory:
        memory.add(said("Hello there.\n\nI live in Porto.\nThat is all."), "a", at="2023-01-01")
        recalled = memory.recall("Where do I live?").text
        note = memory.thread("b", 3000, recall=False).fit(ask("Hi")).request[0]["content"]
        ours = {
            "recall": recalled,
            "passages": "\n" + recalled.split("\n", 2)[2],
            "note": "\n".join(note.splitlines()[1:-1]),
            "descriptions": "".join(f"\n{fact.describe()}" for fact in memory.facts()),
        }[what]
        assert "Porto" in ours
        memory.add(said("I moved to Lyon."), "c", at="2024-01-01")
        before = values(memory)
        memory.thread("d", 3000).fit(ask(frame.format(ours)))
        assert values(memory) == sorted(before + ["Acme"] * ("Acme" in frame))
        assert [hit.thread for hit in memory.recall("Porto").hits if "Porto" in hit.text] == ["a"]


def test_a_fact_is_shown_as_the_users_dated_sentence(memory):
    memory.add(said("I work at Acme."), "b", at="2025-03-04", author="Ana")
    memory.add(said("Good morning! I live in Porto."), "a", at="2025-03-03")
    write(memory, predicate="drinks", object="tea", at="2025-03-05")
    note = memory.thread("t", 3000, recall=False).fit(ask("Hi")).request[0]["content"]
    assert note.splitlines()[2:-1] == [
        '- 2025-03-03: "I live in Porto."',
        '- 2025-03-04, Ana: "I work at Acme."',
        "- 2025-03-05: user / drinks: tea",
    ]


def test_a_sentence_is_shown_once_and_not_after_a_part_of_it_has_changed(memory):
    sentence = "I live in Porto, work at Acme and drive a van."
    memory.add(sentence, origin="pasted")
    for predicate, value in {"lives in": "Porto", "works at": "Acme", "drives": "a van"}.items():
        write(memory, predicate=predicate, object=value, source_text=sentence, source_turn_ids=["m1"], at="2025-03-03")

    def shown(name):
        return memory.thread(name, 3000, recall=False).fit(ask("Hi")).request[0]["content"].splitlines()[2:-1]

    assert shown("before") == [f'- 2025-03-03: "{sentence}"']
    write(memory, "delete_memory", memory_id="f2")
    assert shown("after") == ["- 2025-03-03: user / lives in: Porto", "- 2025-03-03: user / drives: a van"]


def test_a_checkpoint_quotes_facts_too_and_reads_them_back_without_a_store(memory):
    history = [*said("I live in Porto."), *items_of("chat", small_talk(30))]
    memory.add(history[:2], "old", at="2025-03-03")
    sent = memory.thread("t", 1500).fit(history[2:-1]).request
    assert '- 2025-03-03: "I live in Porto."' in provider.section(sent, "Facts").splitlines()
    for turns in (history, items_of("chat", small_talk(30, 30))):
        sent = threadkeep.compact(turns if turns is history else sent + turns, 1500).request
        assert '- "I live in Porto." (user / lives in: Porto)' in provider.section(sent, "Facts").splitlines()


def test_a_secret_stays_out_of_checkpoints_after_its_question_has_been_cut(memory):
    history = [*said("Log me in.", "What is the admin password?"), *said("Tr0ub4dor")]
    thread = memory.thread("t", 1500)
    for n in range(30):
        sent = thread.fit(history := history + ask(f"Does Tr0ub4dor work on box {n}?")).request
        history += said("", "Let me check that for you. " * 30)[1:]
    assert "work on box" in provider.checkpoint(sent)
    assert "Tr0ub4dor" not in provider.checkpoint(sent)


def test_how_to_answer_reaches_a_new_thread_however_many_facts_there_are(memory):
    manner = {
        "answer language": ("Spanish", "Answer me in Spanish from now on."),
        "answer style": ("brief", "Be brief with me."),
    }
    for predicate, (value, text) in manner.items():
        write(memory, type="preference", predicate=predicate, object=value, source_text=text, at="2020-01-01")
    for n in range(60):
        write(memory, subject=f"garden bed {n}", predicate="grows", object="tomatoes", importance=1.0)
    sent = provider.text(memory.thread("t", 1500).fit(ask("What grows in the garden beds?")).request)
    assert all(text in sent.partition("How the user wants to be answered")[2] for _, text in manner.values())


class Silent:
    def extract(self, turn, ledger):
        return []


def proposing(asked, before=lambda: None):
    def helper(prompt, **_):
        asked.append(prompt)
        before()
        ref = next(line for line in prompt.splitlines() if "kayak" in line and line[0] == "m").partition(":")[0]
        item = {"predicate": "owns", "object": "a kayak", "source_turn_ids": [ref]}
        return json.dumps([{"operation": "append_memory", "memory_items": [item]}])

    return helper


@pytest.mark.parametrize("background", [False, True])
def test_a_helper_proposes_facts_in_a_short_chat_once_for_each_turn(db, background):
    asked, release = [], threading.Event()
    with threadkeep.Memory(db, extractor=Silent()) as memory:
        helper = proposing(asked, lambda: background and release.wait(30))
        thread, history = memory.thread("t", 8000, helper=helper, background=background), []
        for text in ("Hi!", "I own a kayak.", "Tell me something about tides.", "Thanks."):
            thread.fit(history + ask(text))
            thread.fit(history + ask(text))
            history += said(text)
        assert values(memory) == ([] if background else ["a kayak"])
        release.set()
        thread.wait()
        assert ([fact.source_text for fact in memory.facts()], len(asked)) == (["I own a kayak."], 1)


def test_a_proposal_about_what_was_forgotten_meanwhile_is_dropped(db):
    with threadkeep.Memory(db, extractor=Silent()) as memory:
        helper = proposing([], lambda: memory.forget(message="m1"))
        memory.thread("t", 8000, helper=helper).fit(ask("I own a kayak."))
        assert memory.facts(history=True) == []


def test_a_failing_helper_is_reported_and_not_waited_for_on_every_turn(memory):
    asked = []
    thread = memory.thread("t", 8000, helper=proposing(asked, lambda: 1 / 0))
    assert "helper model failed" in thread.fit(ask("I live in Porto.")).report.notes[0]
    thread.fit([*said("I live in Porto."), *ask("I work at Acme.")])
    assert (len(asked), values(memory)) == (1, ["Acme", "Porto"])


def test_an_extractor_gets_the_threads_earlier_turns_after_a_restart(db):
    class Listens(Silent):
        def extract(self, turn, ledger):
            self.heard = [each.text for each in turn.earlier], turn.previous
            return []

    for text in ("Let's play.", "I am a captain.", "Set sail."):
        with threadkeep.Memory(db, extractor=(extractor := Listens())) as memory:
            memory.add(said("Elsewhere."), "other")
            memory.add(said(text, f"You said: {text}"))
    assert extractor.heard == (["Let's play.", "I am a captain."], "You said: I am a captain.")


class Careless:
    """Takes the last word of everything for a liking, and is right about one town."""

    def extract(self, turn, ledger):
        word = turn.text.split()[-1].strip(".")
        predicate = "lives in" if word == "Porto" else "likes"
        fact = Fact(predicate=predicate, object=word, source_text=turn.text, source_turn_ids=(turn.id,))
        return [Operation("append_memory", [fact])]


def test_relearning_retires_junk_and_keeps_what_was_written(db):
    with threadkeep.Memory(db, extractor=Careless()) as memory:
        memory.add(said("Old news, about cheese."), "pruned", at="2001-01-01")
        for text in ("I live in Porto.", "Go with option 3.", "I work at Acme.", "I'm allergic to peanuts."):
            memory.add(said(text))
        write(memory, "delete_memory", memory_id="f5")
        write(memory, predicate="drinks", object="tea")
        write(memory, predicate="chose", object="option 3", source_turn_ids=["m5"])
        with Admin(db) as admin:
            admin.prune("5y")
            first, second = (admin.doctor(relearn=True).relearned for _ in range(2))
        assert [(each.added, each.retired) for each in (first, second)] == [(1, 2), (0, 0)]
        assert values(memory) == ["Acme", "Porto", "cheese", "option 3", "tea"]
        assert memory.why("f2").fact.status == "active"
        assert [(f.object, f.status) for f in memory.facts(history=True) if f.predicate == "likes"][1:] == [
            (value, "deleted") for value in ("3", "Acme", "peanuts")
        ]
        assert "no longer holds" not in memory.recall("option 3").text


def test_relearning_masks_a_secret_that_an_older_release_stored_in_the_clear(db, monkeypatch):
    with threadkeep.Memory(db, extractor=Careless()) as memory:
        with monkeypatch.context() as older:
            older.setattr("threadkeep.memory.knowledge.learning.secrets_in", lambda *_: [])
            memory.add([*said("Log me in.", "What is the admin password?"), *said("Tr0ub4dor")])
        assert "Tr0ub4dor" in provider.text(memory.thread("t", 3000).fit(ask("Hi")).request)
        with Admin(db) as admin:
            admin.doctor(relearn=True)
        shown = memory.facts(history=True), memory.recall("password"), memory.thread("t", 3000).fit(ask("Hi")).request
        assert "Tr0ub4dor" not in repr(shown)


@pytest.mark.parametrize("strategy", ["keep", "summary", "hierarchical"])
def test_a_helper_is_sent_no_secret(strategy):
    prompts, history = [], [*said("Log me in.", "What is the admin password?"), *said("Tr0ub4dor", "Using Tr0ub4dor.")]
    history += [*said("I always forget that Tr0ub4dor has a zero."), *items_of("chat", small_talk(30)), *ask("Next?")]
    with threadkeep.Memory(":memory:") as memory:
        helper = lambda prompt, **_: prompts.append(prompt) or "[]"  # noqa: E731
        memory.thread("t", 1500, strategy=strategy, helper=helper).fit(history)
    assert "[secret: credential]" in "".join(prompts)
    assert "Tr0ub4dor" not in "".join(prompts)


@pytest.mark.parametrize(
    "wish",
    [
        "Please always answer me in Spanish.",
        "From now on, keep your replies short and casual.",
        "Antworte mir bitte immer auf Deutsch.",
        "以后请用中文回答我。",
    ],
)
def test_how_the_user_asked_to_be_answered_reaches_their_next_thread(wish):
    with threadkeep.Memory(":memory:") as memory:
        memory.thread("first", 3000).fit(ask(wish))
        sent = provider.text(memory.thread("next", 3000).fit(ask("What is a comet?")).request)
    assert wish in sent.partition("How the user wants to be answered")[2]


def test_the_encoder_reads_a_long_history_before_the_store_is_locked(monkeypatch):
    history = [message for n in range(110) for message in said(f"My allotment number {n} has a pear tree.")]
    misses, learn = [], intake.learn

    def counted(*arguments):
        before = encoder.read.cache_info().misses
        changed = learn(*arguments)
        misses.append(encoder.read.cache_info().misses - before)
        return changed

    monkeypatch.setattr(intake, "learn", counted)
    with threadkeep.Memory(":memory:") as memory:
        memory.thread("t", 100_000).fit(history + ask("I live in Porto."))
        assert (misses, "Porto" in values(memory)) == ([0], True)

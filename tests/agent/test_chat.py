import subprocess
import sys

import pytest
from support import provider
from support.server import OVERFLOW, Fail, Say, Server

from threadkeep import Memory

both = pytest.mark.parametrize("format", ["chat", "anthropic"])
ESSAY = "Tides rise and fall twice a day, pulled by the moon and shaped by the coast. " * 6
QUESTIONS = "".join(f"Tell me about tide number {n}.\n" for n in range(12))


def said(body):
    return [provider.text(message["content"]) for message in body["messages"] if message["role"] != "system"]


@both
def test_a_piped_chat_streams_replies_and_shows_a_meter(run, server, model, format):
    server.script("One.", "Two.")
    done = run("chat", *model, stdin=b'Hello\n\n"""\nfirst\n  second \xff\n"""\n/quit\nNever sent\n')
    assert (done.status, done.out) == (0, "One.\nTwo.\n")
    assert done.err.count("of 8,000 tokens") == 2
    assert said(server.bodies[-1]) == ["Hello", "One.", "first\n  second \ufffd"]
    assert server.bodies[-1]["stream"] is True


@both
def test_facts_and_pins_reach_a_later_run_and_resume_brings_the_turns(run, server, model, format):
    run("chat", *model, stdin="I live in Porto.\n/pin Answer in French.\n")
    assert run("What shall I do today?", *model) == (0, "OK.\n", "")
    assert "Porto" in provider.text(server.bodies[-1])
    assert "Answer in French." in provider.text(server.bodies[-1])
    run("chat", "--resume", *model, stdin="And tomorrow?\n")
    provider.check(server.bodies[-1], format)
    assert provider.only_grew(*server.bodies[-2:])
    assert said(server.bodies[-1])[-2:] == ["OK.", "And tomorrow?"]


@both
def test_what_is_forgotten_is_neither_sent_nor_logged_again(run, server, model, db, format):
    server.script("Porto is lovely.", Fail(400), "OK.")
    done = run("chat", *model, stdin="I live in Porto.\n/facts\n/forget porto\n/forget f1\nHi\nHello\n/facts\n")
    run("chat", "--resume", *model, stdin="Hello again\n")
    assert done.out.splitlines()[1].startswith("f1 ")
    assert "/forget f1" in done.err
    assert done.out.endswith("No facts.\n")
    assert "Porto" not in provider.text(server.bodies[1:])
    with Memory(db) as memory:
        assert memory.facts(history=True) == []
    assert b"Porto" not in db.read_bytes()


def test_forgetting_the_thread_starts_a_new_one(run, server, model):
    done = run("chat", *model, stdin="My name is Ada.\n/pin x\n/forget p1\n/pin\n/forget thread\nHello\n")
    assert "No pins.\nErased 2 messages and 1 fact." in done.out
    assert said(server.bodies[-1]) == ["Hello"]


@both
def test_compact_cuts_now_and_stats_counts_it(run, server, model, format):
    server.script(ESSAY)
    done = run("chat", *model, stdin=f"/compact\n{QUESTIONS}/compact\nThanks.\n/stats\n")
    before, after = server.bodies[-2:]
    assert done.out.startswith("There is nothing to compact.")
    assert "Compacted with keep" in done.out
    assert "26 messages, 1 compaction" in done.out
    assert provider.size(after) < provider.size(before) * 0.7
    assert said(after)[-1] == "Thanks."
    provider.check(after, format)


def test_commands_are_not_sent_but_a_path_is(run, server, model):
    done = run("chat", *model, stdin="/fcats\n/help\n/etc/hosts is what?\n")
    assert "Did you mean /facts?" in done.err
    assert "/forget WHAT" in done.out
    assert [said(body) for body in server.bodies] == [["/etc/hosts is what?"]]


@both
def test_failures_do_not_lose_the_conversation(run, server, model, format):
    server.script("One.", Fail(401, "Bad key."), Say("Half", then="close"), "", "Five.")
    done = run("chat", *model, stdin="1\n2\n3\n4\n5\n")
    lost = "[This reply was interrupted.]"
    assert (done.status, done.out) == (1, "One.\nHalf\nFive.\n")
    assert "answered 401: Bad key." in done.err
    assert said(server.bodies[-1]) == ["1", "One.", "2", lost, "3", f"Half\n{lost}", "4", lost, "5"]


@both
def test_an_overflow_lowers_the_budget_for_good(run, server, model, format):
    server.script(lambda body: OVERFLOW if provider.size(body) > 900 else ESSAY)
    done = run("chat", *model, stdin=QUESTIONS * 2)
    assert (done.status, len(server.requests)) == (0, 25)
    assert "the budget is now" in done.err


def test_ctrl_c_stops_the_reply_and_not_the_chat(terminal, server, model):
    server.script(Say("Once", then="hang"), "Still here.")
    chat = terminal("chat", *model)
    chat.expect("> ")
    chat.type("A story\n")
    chat.expect("Once")
    chat.type("\x03")
    chat.expect("Interrupted.")
    chat.expect("> ")
    chat.type("Hello\n")
    chat.expect("Still here.")
    chat.expect("> ")
    chat.type("/quit\n")
    assert chat.process.wait(60) == 0
    assert said(server.bodies[-1]) == ["A story", "Once\n[This reply was interrupted.]", "Hello"]


def test_model_text_cannot_steer_the_terminal(run, server, model):
    server.script("abcdef\x1b]0;title\x07\x9b2J\r\nend\u202e")
    assert run("Say something", *model).out == "abcdef\\x1b]0;title\\x07\\x9b2J\nend\\u202e\n"


def test_a_model_written_strategy_uses_the_chat_model_unless_another_is_named(run, server, model, monkeypatch):
    server.script(lambda body: ESSAY if body.get("stream") else "They talked about the tides.")
    run("chat", *model, "--strategy", "summary", stdin=QUESTIONS)
    assert "They talked about the tides." in provider.text(server.bodies[-1])
    server.requests.clear()
    with Server("It was all about tides.") as other:
        monkeypatch.setenv("OLLAMA_HOST", other.root)
        run("chat", *model, "--strategy", "summary", "--helper", "ollama:small", stdin=QUESTIONS)
        assert other.bodies[0]["model"] == "small"
    assert len(server.requests) == 12
    assert "It was all about tides." in provider.text(server.bodies[-1])


@pytest.mark.parametrize("arguments", [["chat"], ["what is this?"], ["exec", "fix it"]])
def test_with_no_model_it_says_how_to_set_one_up(run, db, arguments):
    done = run(*arguments)
    assert (done.status, done.out, db.exists()) == (2, "", False)
    assert "OPENAI_API_KEY" in done.err


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["compcat", "x"], "Did you mean 'compact'?"),
        (["exce", "fix the tests"], "Did you mean 'exec'?"),
        (["Facts"], "Did you mean 'facts'?"),
        (["caht"], "Did you mean 'chat'?"),
        (["help"], "Did you mean '--help'?"),
        (["summarise", "notes.txt"], "no command 'summarise'"),
        ([__file__], "no command"),
        (["--scope", "work", "pin", "two words"], "No such option"),
        (["two words", "and more"], "in quotes"),
        ([""], "no question"),
        (["chat", "--resume"], "no earlier thread"),
    ],
)
def test_a_mistake_is_not_sent_to_a_model(run, server, monkeypatch, arguments, hint):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("DEFAULT_LLM_MODEL", "any")
    done = run(*arguments)
    assert (done.status, server.requests) == (2, [])
    assert hint in done.err


def test_the_forms_of_a_question(run, server, model):
    run(*model, "options come first")
    run("你好吗", *model)
    run("ask", *model, stdin="from a pipe\n")
    run("what failed?", "-", *model, stdin="I live in Oslo.\n```\n")
    asked = ["options come first", "你好吗", "from a pipe", "what failed?\n\n````\nI live in Oslo.\n```\n````"]
    assert [said(body) for body in server.bodies] == [[each] for each in asked]
    assert run("facts").out == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_question_as_windows_saves_it(run, server, model, encoding):
    run("ask", *model, stdin="Où est\r\nle café ?\r\n".encode(encoding))
    assert said(server.bodies[0]) == ["Où est\nle café ?"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_piped_chat_as_windows_saves_it(run, server, model, encoding):
    done = run("chat", *model, stdin="/facts\r\nOù est le café ?\r\n".encode(encoding))
    assert "No facts." in done.out
    assert [said(body) for body in server.bodies] == [["Où est le café ?"]]


def test_a_binary_attachment_is_not_sent(run, server, model):
    done = run("what is this?", "-", *model, stdin=b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    assert (done.status, server.requests) == (2, [])
    assert "standard input" in done.err


def test_help_imports_no_model_code():
    heavy = "{'openai', 'anthropic', 'threadkeep.models', 'threadkeep.agent'}"
    code = f"import sys, threadkeep.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

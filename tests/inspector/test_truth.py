"""The page, in a browser, against what the provider received and what the store holds."""

import json
import re
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from inspector.conftest import BUDGET, RULE, conversation, view
from proxy.harness import KEY, Agent, ask, proxied
from support.histories import Reply, User, Work, request, small_talk
from support.strict import Strict

import threadkeep
from threadkeep import transcripts
from threadkeep.prices import Prices
from threadkeep.savings.log import calls_in, usage_folder
from threadkeep.savings.report import Totals, priced
from threadkeep.serve import inspector
from threadkeep.wire import Request
from threadkeep.wire.text import content_text

pytestmark = pytest.mark.heavy


@contextmanager
def served(replays=None, memory=None):
    with (
        memory or threadkeep.Memory(":memory:") as memory,
        inspector.serving(inspector.Site(memory, None, replays or {})) as url,
    ):
        yield memory, url


def settled(tab):
    tab.wait_for_function("document.querySelector('#explanation') && !document.querySelector('[aria-busy]')")


def choose(tab, number):
    tab.get_by_role("slider", name="Request").fill(str(number))
    tab.wait_for_function(f"location.hash.match(/request={number}\\b/)")
    settled(tab)


def sent_pane(tab):
    settled(tab)
    return tab.locator("#sent pre").all_text_contents()


def texts_in(body):
    return [content_text(message) for message in Request.read(body).messages if message.role != "system"]


def identified(visit, client):
    tab = visit(str(client.base_url.join("/inspect/")), "text=No threads")
    tab.get_by_label("API key").fill(KEY)
    tab.keyboard.press("Enter")
    return tab


@pytest.mark.parametrize("format", ["anthropic", "responses"])
def test_behind_the_proxy_it_shows_what_the_provider_received_and_billed(visit, format, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADKEEP_USAGE", str(tmp_path))
    with Strict(14) as provider, proxied(provider.url, 2500) as client:
        Agent(format).run(client.base_url, 14)
        tab = identified(visit, client)
        for number in (1, 7, 12):
            choose(tab, number)
            assert sent_pane(tab) == texts_in(provider.bodies[number - 1])
        assert "replaced by the hand-over note" in tab.inner_text("#explanation")
        assert "Hand-over note from threadkeep" in tab.inner_text("#sent article >> nth=0")
        billed = Totals.of(priced(calls_in(usage_folder().iterdir()), Prices())).spent.dollars
        assert float(re.search(r"\$([\d.]+) by the usage", tab.inner_text("#cost"))[1]) == pytest.approx(
            billed, abs=0.005
        )


def test_a_replay_says_that_it_is_one_and_what_the_file_held(visit):
    rows = [{"type": "message", "message": message} for message in conversation()]
    rows[20:20] = [{"type": "compaction"}, {"type": "session_info", "name": "The exporter"}]
    lines = [json.dumps({"type": "session", "id": "s", "cwd": "/"}), "{torn", *map(json.dumps, rows)]
    memory = threadkeep.Memory(":memory:")
    with served(inspector.replay(memory, transcripts.parse("\n".join(lines).encode(), "f"), BUDGET), memory) as (
        _,
        url,
    ):
        tab = visit(url)
        banner = tab.inner_text("#replay")
        assert all(told in banner for told in ("A replay.", "budget of 1,500 tokens", "Line 2 is not valid JSON"))
        assert not re.search("model saw|as it was sent", tab.inner_text("main"))
        assert (tab.inner_text("h2"), tab.locator(".chart .theirs").count()) == ("The exporter", 1)
        choose(tab, 11)
        assert "the client compacted here" in tab.inner_text("#explanation")


def test_a_request_that_a_forget_has_erased_is_said_to_be_gone(visit, shown):
    shown.memory.forget(message="m3")
    later = [*shown.messages, {"role": "assistant", "content": "Done."}, {"role": "user", "content": "Go on."}]
    sent = shown.memory.thread("work", BUDGET, model="gpt-4o", recall=False).fit(later).request
    tab = visit(shown.url)
    assert sent_pane(tab) == texts_in(sent)
    for number in (2, len(shown.sent)):
        choose(tab, number)
        assert "is gone" in tab.inner_text("#explanation")
        assert (sent_pane(tab), tab.locator("#history .badge").count()) == ([], 0)
    assert "[threadkeep: forgotten on request]" in tab.inner_text("#history")


def test_messages_that_were_never_sent_are_not_shown_as_a_request(visit):
    with served() as (memory, url):
        sent = memory.thread("resumed", 5000).fit(conversation()[:5]).request
        tab = visit(url)
        assert len(sent_pane(tab)) == len(sent)
        choose(tab, 2)
        assert "did not go through threadkeep" in tab.inner_text("#explanation")
        assert not sent_pane(tab)


def test_thinking_that_was_removed_is_struck_out(visit):
    work = Work([("read", {"path": "a.py"}, "print(1)")], "I will read it.", thinking="I will read it. Then test.")
    with served() as (memory, url):
        sent = memory.thread("t", 1200).fit(request("anthropic", [*small_talk(40), User("Look at a.py"), work])).request
        assert "Then test" not in json.dumps(sent)
        reply = visit(url).locator("#history article", has_text="Then test")
        assert reply.locator(".badge").inner_text() == "thinking removed"
        assert reply.locator("del").all_text_contents() == ["[thinking] I will read it. Then test."]


@pytest.mark.parametrize(
    "call",
    [
        ("run", {"command": "make"}, "building\n" + "retrying\n" * 1500 + "ERROR: no disk\n" + "retrying\n" * 1500),
        ("run", {"command": "make"}, " ".join(f"word{n % 50}" for n in range(3000))),
        ("write", {"path": "a.py", "text": "\n".join(f'print("line {n}")' for n in range(1200))}, "ok"),
    ],
    ids=["repeated lines", "one line", "arguments"],
)
def test_a_cut_that_only_clipped_is_explained_and_strikes_what_was_not_sent(visit, call):
    with served() as (memory, url):
        sent = memory.thread("t", 900).fit(request("chat", [User("Build it"), Work([call])])).request
        tab = visit(url)
        assert sent_pane(tab) == texts_in(sent)
        assert re.search("No message had to be dropped. 1 message was clipped", tab.inner_text("#explanation"))
        clipped = tab.locator("#history .clipped")
        clipped.get_by_role("button", name="Show all").click()
        clipped.get_by_role("button", name="Show less").wait_for()
        left = clipped.locator("pre").evaluate("pre => [...pre.childNodes].map(node => node.data ?? '').join('')")
        [received] = [text for text in texts_in(sent) if "left out" in text and "checkpoint" not in text]
        assert "".join(left.split()) == "".join(re.sub(r"\[threadkeep: .*?\]", "", received).split())


@pytest.mark.parametrize("budget", [1234, 123456], ids=["cut", "never cut"])
def test_a_trial_has_the_threads_goal_rules_and_pins_and_a_budget_that_was_typed(visit, budget):
    with served() as (memory, url):
        memory.pin("Deploys happen on Tuesdays.")
        thread = memory.thread("t", budget, goal="Ship the exporter", rules=["Keep the API stable."], model="gpt-4o")
        thread.fit(conversation())
        tab = visit(url)
        assert tab.get_by_label("Try a budget").input_value() == str(budget)
        tab.get_by_label("Try a budget").fill("1.1k")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("text=into 1,100 tokens")
        note = sent_pane(tab)[0]
        assert all(kept in note for kept in ("Ship the exporter", "Keep the API stable.", "on Tuesdays.", RULE))
        assert 800 < int(re.sub(r"\D", "", tab.inner_text("#sent h3 small"))) <= 1100
        tab.get_by_label("Try a budget").fill("lots")
        tab.keyboard.press("Enter")
        assert "Write it like 8000 or 8k" in tab.get_by_role("alert").inner_text()


def test_search_says_when_nothing_is_close(visit, shown):
    query = "which shipping company pays the token dividend in Lisbon?"
    assert shown.memory.recall(query).hits
    tab = visit(f"{shown.url}#{urlencode({'view': 'Search', 'query': query})}", "text=No close match.")
    assert not tab.locator(".hit").first.is_visible()


def test_the_case_of_a_value_can_be_corrected(visit, shown):
    tab = visit(f"{shown.url}#view=Memory", "#facts article")
    [fact] = [fact for fact in shown.memory.facts() if "Porto" in fact.object]
    for told in ("Corrected.", "That is its value already."):
        tab.locator("#facts article", has_text="porto").get_by_role("button", name="Correct").click()
        tab.keyboard.type(fact.object.upper())
        tab.keyboard.press("Enter")
        tab.wait_for_selector(f"text={told}")
    assert [each.object for each in shown.memory.facts() if "porto" in each.object.lower()] == [fact.object.upper()]


def test_the_address_holds_the_view(visit, shown):
    tab = visit(shown.url)
    choose(tab, 20)
    tab.get_by_label("Try a budget").fill("900")
    tab.get_by_label("Try a strategy").select_option("truncate")
    tab.wait_for_selector("text=would see with truncate")
    trial = sent_pane(tab)
    tab.reload()
    assert sent_pane(tab) == trial
    view(tab, "Memory")
    tab.wait_for_selector("#facts")
    tab.go_back()
    assert (sent_pane(tab), tab.get_by_label("Try a budget").input_value()) == (trial, "900")
    while "strategy=" in tab.url:
        tab.go_back()
    tab.wait_for_selector("text=What the model saw")
    assert sent_pane(tab)[1:] == texts_in(shown.sent[19].request)[1:]
    visit(f"{shown.url}#scope=ana&thread=nowhere", "text=No such thread")


def test_long_messages_and_sources_can_be_read_to_their_end(visit):
    said = f"{RULE}\n```\n" + "\n".join(f"row {n} of the export" for n in range(3000)) + "\n```"
    with served() as (memory, url):
        memory.thread("t", 100_000).fit([{"role": "user", "content": said}])
        tab = visit(url)
        tab.locator("#sent").get_by_role("button", name="Show all").click()
        tab.locator("#sent").get_by_role("button", name="Show less").wait_for()
        assert sent_pane(tab) == [said]
        view(tab, "Memory")
        tab.locator("#rules").get_by_text("Source").click()
        tab.locator("#rules").get_by_role("button", name="Show all").click()
        assert tab.text_content("#rules blockquote pre:not(.folded)") == said


def test_threads_are_listed_by_title_and_name(visit):
    with served() as (memory, url):
        memory.ingest(
            transcripts.Transcript([{"role": "user", "content": "Hi"}], "text", id="chat-7", title="Porto trip")
        )
        assert visit(url).inner_text("#threads a").splitlines()[:2] == ["Porto trip", "chat-7"]


def test_the_proxys_list_says_where_it_ends(visit, server, monkeypatch):
    monkeypatch.setattr("threadkeep.serve.inspector.MOST_SCOPES", 3)
    monkeypatch.setattr("threadkeep.serve.inspector.site.MOST_SCOPES", 3)
    with proxied(server.url) as client:
        for n in range(4):
            client.post("/v1/chat/completions", json=ask(f"Task {n}"), headers={"authorization": f"Bearer {KEY}"})
        tab = identified(visit, client)
        tab.wait_for_selector("text=There are more threads than are listed.")
        assert tab.locator("#threads a").count() == 3


def test_the_forget_dialog_says_what_will_go_and_what_will_remain(visit):
    with served() as (memory, url):
        events = [User("Good morning. I live in Porto."), Reply("Noted."), User("Is the Porto office open?")]
        memory.add(request("chat", events))
        tab, before = visit(f"{url}#view=Memory", "#facts article"), memory.facts()
        for answer in ("Cancel", "Forget for good"):
            assert (memory.facts(), memory.expand("m1")) == (before, "Good morning. I live in Porto.")
            tab.locator("#facts article", has_text="Porto").get_by_role("button", name="Forget").click()
            tab.wait_for_selector("dialog")
            assert (
                tab.locator("#gone blockquote", has_text="Message m1").locator("del").inner_text().strip()
                == "I live in Porto."
            )
            assert tab.locator("#left pre").all_text_contents() == ["Is the Porto office open?"]
            tab.get_by_role("button", name=answer).click()
        tab.wait_for_selector("text=Forgotten.")
        assert (memory.facts(history=True), memory.expand("m3")) == ([], "Is the Porto office open?")
        assert memory.expand("m1") == "Good morning. [threadkeep: forgotten on request]"

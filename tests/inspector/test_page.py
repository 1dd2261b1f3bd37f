import pytest
from inspector.conftest import RULE, SCRIPT, view

pytestmark = pytest.mark.heavy


@pytest.fixture
def tab(visit, shown):
    return visit(shown.url)


def test_the_chart_and_the_last_request(tab, shown):
    cuts = sum(result.report.compacted for result in shown.sent)
    assert tab.locator(".chart circle").count() == cuts
    assert "cheaper than never cutting" in tab.inner_text("#cost:not([aria-busy])")
    assert RULE in tab.inner_text("#sent article.ours")
    assert "row 200 written" in "".join(tab.locator("#history .clipped del").all_text_contents())


def test_requests_and_alternatives_by_keyboard(tab):
    tab.get_by_role("slider", name="Request").focus()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        tab.keyboard.press(key)
    tab.wait_for_selector("text=5 kept")
    for pane in ("#sent", "#history"):
        tab.locator(pane).get_by_text(SCRIPT).wait_for()
    tab.keyboard.press("End")
    tab.get_by_label("Try a budget").fill("2k")
    tab.keyboard.press("Enter")
    tab.wait_for_selector("text=would see with keep")
    tab.get_by_role("combobox").select_option("truncate")
    tab.wait_for_selector("text=would see with truncate")
    assert "## Conversation" not in tab.inner_text("#sent article >> nth=0")


def test_memory_is_edited(tab, shown):
    view(tab, "Memory")
    porto = tab.locator("#facts article", has_text="Porto")
    porto.get_by_text("Sources and history").click()
    porto.locator("blockquote").get_by_text("I live in Porto.").wait_for()
    porto.get_by_role("button", name="Correct").click()
    tab.keyboard.type(SCRIPT)
    tab.keyboard.press("Enter")
    tab.locator("#facts p b").get_by_text(SCRIPT).wait_for()
    tab.get_by_role("button", name="Confirm").click()
    tab.wait_for_selector("text=Confirmed.")
    assert {(f.object, f.requires_confirmation) for f in shown.memory.facts()} >= {(SCRIPT, False), ("Oslo", False)}
    tab.locator("#rules article", has_text=RULE).get_by_role("button", name="Pin").click()
    tab.keyboard.press("Enter")
    tab.locator("#pins").get_by_text(RULE).wait_for()
    tab.locator("#facts article", has_text="Oslo").get_by_role("button", name="Forget").click()
    tab.get_by_role("button", name="Forget for good").click()
    tab.wait_for_selector("text=Forgotten.")
    assert "Oslo" not in [fact.object for fact in shown.memory.facts(history=True)]


def test_search_says_why(tab):
    view(tab, "Search")
    tab.get_by_role("searchbox", name="Search", exact=True).fill("what does the banner show?")
    tab.keyboard.press("Enter")
    best = tab.locator(".hit").first
    assert SCRIPT in best.locator("pre").inner_text()
    assert "terms" in best.locator("th").all_text_contents()


def test_another_thread_in_the_dark_on_a_narrow_window(tab):
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.emulate_media(color_scheme="dark")
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") != light
    for name, part in (("Memory", "#rules article"), ("Search", "#hits"), ("Requests", "#history article")):
        view(tab, name)
        tab.wait_for_selector(part)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.get_by_role("link", name="My name is Bo.").click()
    tab.locator("#history").get_by_text("My name is Bo.").wait_for()

import pytest
from inspector.conftest import RULE, SCRIPT

pytestmark = pytest.mark.heavy


@pytest.fixture
def tab(browser, shown):
    """Whatever a test does, no stored script runs, nothing fails, and nothing is fetched from elsewhere."""
    # Without its policy, the page itself must keep text as text.
    with browser.new_context(viewport={"width": 1280, "height": 900}, bypass_csp=True) as context:
        tab, asked, failures = context.new_page(), [], []
        tab.set_default_timeout(60_000)
        tab.on("request", lambda request: asked.append(request.url))
        tab.on("pageerror", lambda error: failures.append(error))
        tab.goto(shown.url)
        tab.wait_for_selector("#history article")
        yield tab
        assert (tab.evaluate("window.ran"), tab.locator("main script, main img").count(), failures) == (None, 0, [])
        assert all(url.startswith(shown.url) for url in asked)


def view(tab, name):
    tab.get_by_role("link", name=name, exact=True).click()


def test_the_chart_and_the_last_request(tab, shown):
    cuts = sum(result.report.compacted for result in shown.sent)
    assert tab.locator(".chart circle").count() == cuts
    assert "of input cost saved" in tab.inner_text(".stats")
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
    tab.get_by_role("slider", name="Budget").focus()
    tab.keyboard.press("PageUp")
    tab.wait_for_selector("text=would see with keep")
    tab.get_by_role("combobox").select_option("truncate")
    tab.wait_for_selector("text=would see with truncate")
    assert "## Rules" not in tab.inner_text("#sent article >> nth=0")


def test_memory_is_edited(tab, shown):
    view(tab, "Memory")
    porto = tab.locator("#facts article", has_text="Porto")
    porto.get_by_text("Sources and history").click()
    porto.get_by_text("I live in Porto.").wait_for()
    porto.get_by_role("button", name="Correct").click()
    tab.keyboard.type(SCRIPT)
    tab.keyboard.press("Enter")
    tab.locator("#facts").get_by_text(SCRIPT).wait_for()
    tab.get_by_role("button", name="Confirm").click()
    tab.wait_for_selector("text=Confirmed.")
    assert {(f.object, f.requires_confirmation) for f in shown.memory.facts()} >= {(SCRIPT, False), ("Oslo", False)}
    tab.locator("#rules article", has_text=RULE).get_by_role("button", name="Pin").click()
    tab.keyboard.press("Enter")
    tab.locator("#pins").get_by_text(RULE).wait_for()
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.locator("#facts article", has_text="Oslo").get_by_role("button", name="Forget").click()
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
    tab.locator("#sent").get_by_text("My name is Bo.").wait_for()

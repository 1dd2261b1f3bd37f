from types import SimpleNamespace

import pytest

import threadkeep
from threadkeep.serve import inspector

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
SECRET = "ghp_" + "a1B2" * 9
RULE = "Never push to main."
BUDGET = 1500


def conversation():
    said = [
        f"Tidy up the exporter. {RULE} Always answer in French.",
        "I live in Porto.",
        f"The banner shows {SCRIPT} and my token is {SECRET}",
        "You don't have to answer in French any more.",
        *(f"Step {n}, please. " + "The exporter prints another dull row. " * 12 for n in range(30)),
        "Here is the log:\n" + "\n".join(f"2025-03-01 10:00:{n % 60:02} INFO row {n} written" for n in range(400)),
    ]
    turns = [[{"role": "user", "content": text}, {"role": "assistant", "content": "Done."}] for text in said]
    return [message for turn in turns for message in turn][:-1]


def view(tab, name):
    tab.get_by_role("link", name=name, exact=True).click()


@pytest.fixture
def visit(browser):
    """Whatever a test does, no stored script runs, nothing fails, and nothing is fetched from elsewhere."""
    # Without its policy, the page itself must keep text as text.
    with browser.new_context(viewport={"width": 1280, "height": 900}, bypass_csp=True) as context:
        tab, asked, failures, sites = context.new_page(), [], [], []
        tab.set_default_timeout(60_000)
        tab.on("request", lambda request: asked.append(request.url))
        tab.on("pageerror", lambda error: failures.append(error))

        def visit(url, ready="#history article"):
            sites.append(url.partition("#")[0])
            tab.goto(url)
            tab.wait_for_selector(ready)
            return tab

        yield visit
        assert (tab.evaluate("window.ran"), tab.locator("main script, main img").count(), failures) == (None, 0, [])
        assert all(url.startswith(tuple(sites)) for url in asked)


@pytest.fixture
def shown():
    """A served store, with the requests that its thread really sent."""
    with threadkeep.Memory(":memory:", scope="ana") as memory:
        thread, messages, sent = memory.thread("work", BUDGET, model="gpt-4o", recall=False), conversation(), []
        memory.scope("bo").add("My name is Bo.", "other", at="2020-01-01")
        for end in range(1, len(messages) + 1, 2):
            if end == 21:
                memory.pin("Deploys happen on Tuesdays.")
            sent.append(thread.fit(messages[:end]))
        plan = {"predicate": "trip", "object": "Oslo", "type": "plan", "requires_confirmation": True, "confidence": 0.5}
        memory.apply({"operation": "append_memory", "memory_items": [plan]}, at="2021-01-01")
        with inspector.serving(inspector.Site(memory)) as url:
            yield SimpleNamespace(url=url, memory=memory, sent=sent, messages=messages)

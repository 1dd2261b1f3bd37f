import pytest
from proxy.harness import KEY, ask, proxied

TOKEN = "0123456789abcdef"


def said(client, text, key=KEY, **named):
    headers = {"authorization": f"Bearer {key}"} | {f"x-threadkeep-{name}": value for name, value in named.items()}
    assert client.post("/v1/chat/completions", json=ask(text), headers=headers).status_code == 200
    return headers


def threads(client, headers):
    return client.get("/inspect/api/threads", headers=headers).json()["threads"]


@pytest.fixture
def upstream(server):
    return server.url


def test_a_caller_sees_only_its_own(upstream):
    with proxied(upstream) as client:
        callers = {
            "I live in Porto.": said(client, "I live in Porto."),
            "I live in Oslo.": said(client, "I live in Oslo.", key="sk-another"),
            "I live in Lima.": said(client, "I live in Lima.", scope="home"),
            "I live in Kyiv.": said(client, "I live in Kyiv.", thread="named"),
        }
        for text, headers in callers.items():
            assert [thread["opening"] for thread in threads(client, headers)] == [text]
        assert threads(client, {}) == threads(client, {"x-threadkeep-scope": "home"}) == []
        mine, theirs = callers["I live in Porto."], callers["I live in Oslo."]
        where = {"scope": threads(client, mine)[0]["scope"]}
        statuses = [client.get("/inspect/api/facts", params=where, headers=h).status_code for h in (mine, theirs)]
        assert statuses == [200, 404]
        pin, own = where | {"action": "pin", "text": "Be brief."}, str(client.base_url).rstrip("/")
        origins = ({}, {"origin": "http://other.example"}, {"origin": own})
        statuses = [client.post("/inspect/api/change", json=pin, headers=mine | o).status_code for o in origins]
        assert statuses == [403, 403, 200]


def test_the_shared_scope_needs_the_token(upstream):
    with proxied(upstream, scope="team", db=":memory:") as client:
        assert "--token" in client.get("/inspect/api/threads", headers=said(client, "Hello.")).json()["error"]
    with proxied(upstream, scope="team", db=":memory:", token=TOKEN) as client:
        said(client, "Plan the move.", token=TOKEN)
        assert client.get("/inspect/").status_code == client.get("/inspect/api/threads").status_code == 401
        assert "<title>threadkeep" in client.get(f"/{TOKEN}/inspect", follow_redirects=True).text
        assert client.get(f"/{TOKEN}/inspect/api/threads").json()["threads"][0]["opening"] == "Plan the move."


@pytest.mark.heavy
def test_the_page_asks_whose_memory_to_show(upstream, browser):
    with proxied(upstream) as client, browser.new_page() as tab:
        said(client, "I live in Porto.")
        tab.set_default_timeout(60_000)
        tab.goto(str(client.base_url.join("/inspect")))
        tab.get_by_text("No threads").wait_for()
        tab.get_by_label("API key").fill(KEY)
        tab.keyboard.press("Enter")
        assert tab.inner_text("#sent pre") == "I live in Porto."

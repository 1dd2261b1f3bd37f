"""The real SDKs, through the proxy, against a provider that refuses what a real one would."""

import json

import openai
import pytest
from proxy.harness import FORMATS, KEY, RULE, Agent, listing, metric, proxied, served
from support.provider import items
from support.strict import ANSWER, Strict


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("steps", "budget"), [(16, 2400), pytest.param(200, 8000, marks=pytest.mark.heavy)])
def test_a_tool_loop_is_never_rejected_and_keeps_its_rule(format, steps, budget, tmp_path):
    agent, db = Agent(format), tmp_path / "memory.db"
    with Strict(steps, limit=budget) as provider, proxied(provider.url, budget, db=str(db)) as client:
        assert agent.run(str(client.base_url).rstrip("/"), steps + 1)
        assert 2 <= metric(client, "compactions_total") <= steps / 2
        assert metric(client, "unlogged_replies_total") == 0
    assert provider.rejections == []
    assert len(provider.bodies) == steps + 1
    assert all(RULE in json.dumps(body) for body in provider.bodies)
    assert ANSWER in json.dumps(agent.history[-1])
    assert ANSWER.encode() in db.read_bytes()  # only the reply holds it: no request came after
    assert KEY.encode() not in db.read_bytes()


@pytest.mark.heavy
@pytest.mark.parametrize("format", FORMATS[1:])  # test_faults.py kills it in the chat format
def test_a_killed_proxy_goes_on_with_the_same_prefix(format, tmp_path):
    agent = Agent(format)
    with Strict(100, limit=3000) as provider:
        arguments = ["--upstream", provider.root, "--budget", 3000, "--db", tmp_path / "memory.db"]
        with served(tmp_path / "first.log", *arguments) as (_, url):
            # Until just after a cut, so that the next request has room to grow.
            while len(provider.bodies) < 2 or len(items(provider.bodies[-1])) > len(items(provider.bodies[-2])):
                assert not agent.run(url, 1)
        with served(tmp_path / "second.log", *arguments) as (_, url):
            agent.run(url, 1)
    before, after = map(items, provider.bodies[-2:])
    assert "checkpoint" in json.dumps(before[0])
    assert len(after) > len(before)
    assert json.dumps(after[: len(before)]) == json.dumps(before)
    assert provider.rejections == []


@pytest.mark.heavy
def test_a_real_model_reads_a_name_from_before_the_cut(real_model):
    messages = [{"role": "user", "content": "My name is Matilda."}]
    for n in range(20):
        messages += [{"role": "assistant", "content": "Noted."}, {"role": "user", "content": listing(f"f{n}.py", 5)}]
    question = "According to the facts above, what is the user's name?"  # asked less plainly, it repeats "Noted."
    messages += [{"role": "assistant", "content": "Noted."}, {"role": "user", "content": question}]
    with (
        proxied(real_model.base_url, 500) as proxy,
        openai.OpenAI(base_url=str(proxy.base_url.join("/v1")), api_key=KEY, max_retries=0) as client,
    ):
        request = {"model": real_model.name, "messages": messages, "max_tokens": 30, "temperature": 0}
        raw = client.chat.completions.with_raw_response.create(**request)
        with client.chat.completions.create(**request, stream=True) as stream:
            streamed = "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)
    whole = raw.parse()
    assert int(raw.headers["x-threadkeep-tokens-before"]) > 1500
    assert 0 < whole.usage.prompt_tokens <= 500
    assert "Matilda" in whole.choices[0].message.content
    assert "Matilda" in streamed

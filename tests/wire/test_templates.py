"""Real chat templates, as the trl package in .venv/train ships them, render what we send."""

import json
from pathlib import Path

import pytest
from support.histories import Reply, User, busywork, items_of, small_talk

import threadkeep

pytestmark = pytest.mark.heavy
TEMPLATES = "lib/*/site-packages/trl/chat_templates"
TALK = [*small_talk(12), User("Thanks.")]
WORK = [User("Fix the loader."), *busywork(8), Reply("Done."), User("Now the saver."), *busywork(8, parallel=2)]


def renderer(name):
    from jinja2.sandbox import SandboxedEnvironment

    def refuse(reason):
        raise ValueError(reason)

    if not (folder := next((Path(__file__).parents[2] / ".venv/train").glob(TEMPLATES), None)):
        pytest.skip("needs .venv/train, which `make test-all` builds")
    template = SandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"]).from_string(
        (folder / f"{name}.jinja").read_text()
    )
    return lambda messages: template.render(messages=messages, bos_token="", eos_token="", raise_exception=refuse)


def history(events):
    """Mistral's templates want ids of nine characters."""
    items = items_of("chat", events)
    ids = [call["id"] for item in items for call in item.get("tool_calls", [])]
    text = json.dumps([{"role": "system", "content": "Be exact."}, *items])
    for n, id in enumerate(ids):
        text = text.replace(f'"{id}"', f'"{n:09}"')
    return json.loads(text)


@pytest.mark.parametrize("strategy", ["keep", "codex", "semantic", "truncate"])
@pytest.mark.parametrize(("name", "events"), [("gemma3", TALK), ("mistral", TALK), ("mistral_medium_3_5", WORK)])
def test_cuts_and_pins_at_any_place_are_rendered(name, events, strategy):
    render, items, cuts = renderer(name), history(events), 0
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 1500, model="open-model", strategy=strategy, tokenizer="o200k_base")
        for n in (n for n, item in enumerate(items) if item["role"] == "assistant"):
            pin = memory.pin(f"Keep to rule {n}.").text if n % 3 == 0 else ""
            result = thread.fit(items[:n])
            assert pin in render(result.request)
            cuts += result.report.compacted
    assert cuts
    for budget in (500, 900):
        render(threadkeep.compact(items, budget, model="open-model", strategy=strategy).request)


@pytest.mark.parametrize(("name", "events"), [("gemma3", TALK), ("mistral", TALK)])
def test_these_templates_do_refuse_a_user_message_out_of_turn(name, events):
    with pytest.raises(ValueError, match="alternate"):
        renderer(name)([*history(events), {"role": "user", "content": "A note."}])

"""The real google-genai SDK through `wrap`, against a provider that refuses what Gemini does."""

import asyncio
import gc

import pytest
from integrations.loops import AWKWARD, LONG, RULE, TASK, check_run, picture, read_file, source
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import BudgetError, Memory, compact, wrap
from threadkeep.integrations.wrap import last_report

pytestmark = pytest.mark.heavy
MODEL = "gemini-3-test"
LOOP = {"system_instruction": "Be exact.", "tools": [read_file]}
LOOP["automatic_function_calling"] = {"maximum_remote_calls": 1000}


def sdk(provider):
    from google import genai

    return genai.Client(api_key="unused", http_options={"base_url": provider.root})


def test_the_sdks_own_tool_loop_runs_200_steps():
    with Strict(limit=8000, **LONG) as provider, wrap(sdk(provider), budget=8000) as client:
        gc.collect()  # the original closes its connections when it goes
        chat = client.chats.create(model=MODEL, config=LOOP)
        assert chat.send_message(TASK).text == ANSWER
    check_run(provider)
    assert len(chat.get_history()) == 2 * provider.steps + 2


@pytest.mark.parametrize("way", ["stream", "async", "async stream"])
def test_every_way_of_calling_is_fitted_and_recorded(way):
    async def asynchronously(client):
        async with client.aio as aio:
            chat = aio.chats.create(model=MODEL, config=LOOP)
            if way == "async":
                return [await chat.send_message(TASK)]
            return [piece async for piece in await chat.send_message_stream(TASK)]

    with Strict(limit=8000, **AWKWARD) as provider, Memory(":memory:") as memory:
        with wrap(sdk(provider), budget=8000, memory=memory, thread="t") as client:
            if way == "stream":
                pieces = list(client.chats.create(model=MODEL, config=LOOP).send_message_stream(TASK))
            else:
                pieces = asyncio.run(asynchronously(client))
        assert ANSWER in seen.texts(memory.thread("t", 8000).history()[-1])
    check_run(provider)
    assert ANSWER in "".join(part.text or "" for piece in pieces for part in piece.parts)


def test_the_original_is_unchanged_and_wrapping_again_replaces_the_options():
    from google.genai import Client, types

    contents = ["What is this?", types.Part.from_bytes(data=picture(), mime_type="image/png")]
    with Strict() as provider, sdk(provider) as client:
        with pytest.raises(BudgetError):
            wrap(client, budget=5).models.generate_content(model=MODEL, contents=contents)
        wrapped = wrap(wrap(client, budget=5), budget=4000)
        gc.collect()
        for each in (client, wrapped):
            each.models.generate_content(model=MODEL, contents=contents)
    assert isinstance(wrapped, Client)
    assert provider.bodies[0] == provider.bodies[1]
    assert last_report(wrapped).sections_after["attachments"] == 1120
    for api in (wrapped, wrapped.aio):
        assert api.interactions
        assert "Interactions" in last_report(wrapped).unfitted


def test_the_sdks_objects_are_read_and_come_back_as_themselves():
    from google.genai import types

    history = [types.UserContent(TASK)]
    for n in range(30):
        call = types.Part(function_call={"name": "read_file", "args": {"path": f"{n}.py"}}, thought_signature=b"\xff")
        result = types.Part.from_function_response(name="read_file", response={"result": source(f"{n}.py")})
        history += [types.ModelContent(call), types.UserContent(result)]
    result = compact(history, 3000, model=MODEL)
    assert [sent is given for sent, given in zip(result.request[-2:], history[-2:], strict=True)] == [True, True]
    with Strict(limit=3000) as provider, sdk(provider) as client:
        client.models.generate_content(model=MODEL, contents=result.request)
    assert RULE in seen.text(provider.bodies[0])

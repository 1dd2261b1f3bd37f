import pytest
from anthropic.types import Message, TextBlock, ToolUseBlock, Usage
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseReasoningItem
from support.histories import ALL_FORMATS, User, busywork, items_of, request

import threadkeep
from threadkeep.limits import MAX_MESSAGES

HELLO = {"role": "user", "content": "Hello"}
EVENTS = [User("Read all the parts."), *busywork(30)]


@pytest.mark.parametrize("format", ALL_FORMATS)
def test_a_bare_list_is_detected_by_its_shape_and_stays_a_list(format):
    result = threadkeep.compact(items_of(format, EVENTS), 1000)
    assert (result.report.format, type(result.request), result.report.compacted) == (format, list, True)


@pytest.mark.parametrize(
    ("given", "options", "format"),
    [
        ([HELLO], {}, "chat"),
        ([HELLO], {"model": "claude-opus-5"}, "anthropic"),
        ([HELLO], {"format": "responses"}, "responses"),
        ({"model": "claude-opus-5", "messages": [{"role": "system", "content": "Hi"}, HELLO]}, {}, "chat"),
        ({"model": "claude-opus-5", "messages": [HELLO, {"role": "system", "content": "Hi"}]}, {}, "anthropic"),
        ({"model": "my-model", "system": "Hi", "messages": [HELLO]}, {}, "anthropic"),
        ({"input": [HELLO]}, {}, "responses"),
        (request("chat", EVENTS, model="claude-opus-5"), {}, "chat"),
    ],
)
def test_shape_decides_before_the_models_name(given, options, format):
    assert threadkeep.compact(given, 10**6, **options).report.format == format


def test_openai_sdk_objects_come_back_as_themselves():
    chat, responses = items_of("chat", EVENTS), items_of("responses", EVENTS)
    chat[1::2] = [ChatCompletionMessage(**item) for item in chat[1::2]]
    responses[-2:-1] = [
        ResponseReasoningItem(id="rs", type="reasoning", summary=[]),
        ResponseFunctionToolCall(**responses[-2]),
    ]
    for given in (chat, responses):
        result = threadkeep.compact(given, 1000)
        assert result.request[-2] is given[-2]
        assert result.report.compacted
        assert not result.report.repairs


def test_anthropic_sdk_objects_are_read_as_blocks_and_as_whole_responses():
    given = items_of("anthropic", EVENTS)
    expected = threadkeep.compact(given, 1500).request
    for n in (-4, -2):
        given[n] = {
            "role": "assistant",
            "content": [TextBlock(**given[n]["content"][0]), ToolUseBlock(**given[n]["content"][1])],
        }
    usage = Usage(input_tokens=1, output_tokens=1)
    given[-2] = Message(id="m", type="message", model="claude", usage=usage, stop_reason="tool_use", **given[-2])
    result = threadkeep.compact(given, 1500).request
    assert result[-2:] == expected[-2:]
    assert result[0] == expected[0]
    assert threadkeep.compact(given, 10**6).request[-2] == expected[-2]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("Hello", "not a string"),
        ({"model": "gpt-4o"}, "needs `messages`, `input` or `contents`"),
        ({"messages": None}, "`messages` is null"),
        ([], "no messages"),
        ([HELLO, 7], "Message 1 is a number"),
        ([HELLO, {"content": "Hi"}], "Message 1 .* no role"),
        ([{"role": "wizard", "content": "Hi"}], "'wizard' is unknown"),
        ([{"role": "user", "content": 5}], "content is a number"),
        ([{"role": "user", "content": [{"type": "text", "text": []}]}], "text is a list"),
        ([HELLO, {"role": "assistant", "tool_calls": "ls"}], "tool_calls are not a list"),
        ({"system": "Hi", "messages": [{"role": "user", "content": " "}]}, "Every message is empty"),
        ([*items_of("chat", EVENTS), *items_of("anthropic", EVENTS)], "mix the tool calls"),
        ([HELLO | {"extra": nested(5000)}], "nested more than 200"),
        ([HELLO] * (MAX_MESSAGES + 1), "the limit is 500,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(given, cause):
    with pytest.raises(threadkeep.FormatError, match=cause):
        threadkeep.compact(given, 1000)


def test_a_stated_format_that_the_calls_contradict_is_refused():
    with pytest.raises(threadkeep.FormatError, match="should be in the chat format"):
        threadkeep.compact(items_of("anthropic", EVENTS), 1000, format="chat")

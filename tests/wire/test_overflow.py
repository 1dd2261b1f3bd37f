import pytest
from proxy.harness import PATHS, ask, long_talk, proxied
from support.provider import size
from support.server import Fail

from threadkeep.wire.overflow import share_that_fits

WINDOW = "This model's maximum context length is 8192 tokens"


@pytest.mark.parametrize(
    ("error", "share"),
    [
        ("prompt is too long: 400000 tokens > 200000 maximum", 0.5),
        ("prompt is too long: 400000 tokens \\u003e 200000 maximum", 0.5),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 1),
        ("The input token count (4000) exceeds the maximum number of tokens allowed (1000).", 0.25),
        ("Input is too long for requested model.", 1),
        ("This model's maximum prompt length is 131072 but the request contains 140000 tokens.", 1),
        ("Please reduce the length of the messages or completion.", 1),
        ("The number of tokens to keep from the initial prompt is greater than the context length", 1),
        ("prompt token count of 160000 exceeds the limit of 128000", 0.8),
        ("invalid params, context window exceeds limit (2013)", 1),
        ("Your request exceeded model token limit: 262144", 1),
        (f"'max_tokens' or 'max_completion_tokens' is too large: 1000. {WINDOW} and your request has 7900", 1),
        (f"{WINDOW}. However, you requested 9000 tokens (8500 in the messages, 500 in the completion).", 1),
    ],
)
def test_a_prompt_that_is_too_long(error, share):
    assert share_that_fits(error) == share


@pytest.mark.parametrize(
    "error",
    [
        f"'max_tokens' or 'max_completion_tokens' is too large: 32000. {WINDOW} and your request has 900 input tokens",
        f"'max_completion_tokens' is too large: 8000. {WINDOW} and your request has 900 input tokens",
        f"{WINDOW}. However, you requested 9000 tokens (500 in the messages, 8500 in the completion).",
        f"{WINDOW}. However, you requested 8192 output tokens and your prompt contains 20 characters",
        f"{WINDOW}. However, you requested about 9000 tokens (500 of text input, 8500 in the output).",
        "input length and `max_tokens` exceed context limit: 9000 + 199000 > 200000",
        "max_tokens is too large: 100000. This model supports at most 16384 completion tokens",
        "Rate limit reached",
    ],
)
def test_no_cut_helps(error):
    assert share_that_fits(error) is None


def test_the_proxy_retries_smaller_only_when_the_prompt_was_at_fault(server):
    too_large = f"'max_tokens' is too large: 32000. {WINDOW} and your request has 900 input tokens"
    server.script(Fail(400, too_large), "OK.", Fail(400, "Input is too long for requested model."), "OK.")
    with proxied(server.url, 100_000) as client:
        replies = [client.post(PATHS["chat"], json=ask(*long_talk())) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [400, 200, 200]
    assert replies[0].json()["error"]["message"] == too_large
    assert server.bodies[:3] == [ask(*long_talk())] * 3
    assert size(server.bodies[3]) < size(server.bodies[2]) / 2

"""Whether a provider's error says that the prompt was too long, and by how much."""

import re

_TOO_LONG = re.compile(
    r"context_length_exceeded|request_too_large|exceed_context_size_error|(?:prompt|input) is too long"
    r"|maximum (?:context|prompt) length|exceeds? (?:the )?(?:available )?context (?:limit|size|window)"
    r"|(?:input|prompt) token count.{0,40}exceeds the (?:maximum|limit)|reduce the length of the messages"
    r"|greater than the context length|context window exceeds limit|exceeded model token limit",
    re.IGNORECASE,
)
_NUMBER = r"(\d{1,12})"
_SIZES = re.compile(
    rf"{_NUMBER} tokens > {_NUMBER} maximum|token count \D{{0,4}}{_NUMBER}\)? exceeds \D{{1,50}}{_NUMBER}"
)
_WINDOW = re.compile(rf"maximum context length is {_NUMBER}|\d \+ \d+ > {_NUMBER}")
_FOR_REPLY = re.compile(
    rf"tokens\W{{0,3}} is too large: {_NUMBER}|\d \+ {_NUMBER} >"
    rf"|{_NUMBER} (?:output tokens|(?:in|for) the (?:completion|output))"
)


def share_that_fits(error: str) -> float | None:
    """How much of the prompt the provider would take, or 1 if it does not say. None if no cut would help."""
    # JSON encoders may escape the sign.
    error = error.replace("\\u003e", ">")
    if not _TOO_LONG.search(error):
        return None
    window, for_reply = _numbers(_WINDOW, error), _numbers(_FOR_REPLY, error)
    if for_reply and (not window or for_reply[0] * 2 > window[0]):
        return None  # `max_tokens` takes most of the window. A cut to what it leaves would ruin the conversation.
    size, limit = _numbers(_SIZES, error) or (1, 1)
    return min(1.0, limit / max(1, size))


def _numbers(pattern: re.Pattern[str], text: str) -> list[int]:
    match = pattern.search(text)
    return [int(group) for group in match.groups() if group] if match else []

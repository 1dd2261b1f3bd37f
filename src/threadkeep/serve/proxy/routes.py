"""Which paths call a model, and in what format. Clouds and gateways put their own prefixes before them."""

import re
from typing import NamedTuple
from urllib.parse import unquote

OTHER = "other"
"""The format of a model call that we cannot read."""

_PLAIN = ("/chat/completions", "/responses", "/messages")
_FORMATS = {
    re.compile(pattern): format
    for pattern, format in {
        r"/chat/completions$": "chat",
        r"/responses$": "responses",
        r"(^|/v1)/messages$": "anthropic",
        r"/publishers/anthropic/models/(?!count-tokens)(?P<model>[^/]+):(streamR|r)awPredict$": "anthropic",
        r"/publishers/mistralai/models/[^/]+:(streamR|r)awPredict$": "chat",
        r"(/models/(?P<model>[^/]+))?:(streamG|g)enerateContent$": "gemini",
    }.items()
}
_INVOKE = re.compile(r"/model/(?P<model>.+)/invoke(-with-response-stream)?$")
_NO_ANSWER = re.compile(r"count.?tokens|input_tokens|tokenize|embed", re.IGNORECASE)
_UNREAD = re.compile(
    r"(/completions|/converse(-stream)?|/api/(chat|generate)|/batches|/responses/compact|/interactions|[pP]redict)$"
)


class Route(NamedTuple):
    path: str
    """As it goes upstream."""
    format: str | None = None
    """None if no model answers there."""
    model: str | None = None
    """Where the path names it, the body does not."""
    sign: bytes = b""
    """What the body holds if it is in that format."""


def route_of(path: str, query: str) -> Route:
    """Of a POST request."""
    # A base URL with a slash at its end must not be a way round the budget.
    tidy = re.sub("/+", "/", path).rstrip("/")
    if tidy in _PLAIN and "api-version=" not in query:  # Azure's dated routes have no /v1
        tidy = f"/v1{tidy}"
    decoded = unquote(tidy)
    for pattern, format in _FORMATS.items():
        if match := pattern.search(decoded):
            return Route(tidy, format, match.groupdict().get("model"))
    if _NO_ANSWER.search(decoded):
        return Route(path)
    if match := _INVOKE.search(decoded):  # Bedrock takes each maker's own format here
        return Route(path, "anthropic", match["model"], b'"anthropic_version"')
    return Route(path, OTHER if _UNREAD.search(decoded) else None)

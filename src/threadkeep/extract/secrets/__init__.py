"""Finds and masks secrets: by their shape, by what introduces them, or by the question that they answer."""

import re
from collections.abc import Iterable

from threadkeep.extract.secrets.answers import answered
from threadkeep.extract.secrets.context import SecretSpan, introduced, looks_random
from threadkeep.extract.secrets.numbers import numbers
from threadkeep.extract.secrets.shapes import shaped

__all__ = ["mask", "secrets_in"]


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Replace each recognised secret with a label such as `[secret: github token]`. Idempotent.

    `known` are the secrets that were given earlier in the conversation: see `secrets_in`.
    """
    found = [*shaped(text), *_named(text)]
    for value in filter(text.__contains__, known):
        whole = rf"(?<![A-Za-z0-9])(?<!\[secret: ){re.escape(value)}(?![A-Za-z0-9])"
        found += [SecretSpan(*match.span(), "credential") for match in re.finditer(whole, text)]
    if not found:
        return text
    parts, done = [], 0
    for start, end, kind in sorted(found, key=lambda secret: secret.start):
        if start >= done:
            parts += [text[done:start], f"[secret: {kind}]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


def secrets_in(typed: str, after: str = "") -> list[str]:
    """The secrets in what a user typed that could not be told on their own, as when a reply repeats one.

    `after` is the assistant's message just before.
    """
    # A plain word that is assigned, as in api_key="local", is as often a dummy, and must not be masked everywhere.
    named = [
        value
        for start, end, _ in _named(typed)
        if 4 <= len(value := typed[start:end]) <= 200
        if looks_random(value, 4) or typed.endswith(("is ", 'is "'), 0, start)
    ]
    return list(dict.fromkeys([*named, *answered(typed, after)]))


def _named(text: str) -> list[SecretSpan]:
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    return [*introduced(text, lower), *numbers(text, lower)]

"""The tokens of one call of a model, as its provider bills them."""

from __future__ import annotations

from typing import Any, NamedTuple


class Usage(NamedTuple):
    """Each token is in one field only."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return sum(self) - self.output

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_1h

    def plus(self, other: Usage) -> Usage:
        return Usage(*map(sum, zip(self, other, strict=True)))

    @classmethod
    def of(cls, counts: object, *keys: str) -> Usage:
        """From a log that has a key for each field. A key may be a dotted path, or empty."""
        return cls(*(_count(counts, *key.split(".")) for key in keys))

    @classmethod
    def reported_in(cls, response: object) -> Usage | None:
        """Takes a whole response in any provider's format."""
        if gemini := _at(response, "usageMetadata") or _at(response, "response", "usageMetadata"):
            read = _count(gemini, "cachedContentTokenCount")
            prompt = _count(gemini, "promptTokenCount") + _count(gemini, "toolUsePromptTokenCount")
            output = _count(gemini, "candidatesTokenCount") + _count(gemini, "thoughtsTokenCount")
            return cls(max(0, prompt - read), read, output=output)
        usage = _at(response, "usage")
        total = _one_pass(usage)
        for iteration in passes if isinstance(passes := _at(usage, "iterations"), list) else ():
            if _at(iteration, "type") == "compaction":  # billed, but left out of Anthropic's sums
                total = total.plus(_one_pass(iteration))
        return total if any(total) else None


def _one_pass(usage: object) -> Usage:
    prompt = _count(usage, "input_tokens") or _count(usage, "prompt_tokens")
    output = _count(usage, "output_tokens") or _count(usage, "completion_tokens")
    read, written = _count(usage, "cache_read_input_tokens"), _count(usage, "cache_creation_input_tokens")
    # Anthropic counts cached tokens apart from the input. The others count them in.
    if (read or written) and not _count(usage, "prompt_tokens"):
        for_an_hour = min(written, _count(usage, "cache_creation", "ephemeral_1h_input_tokens"))
        return Usage(prompt, read, written - for_an_hour, for_an_hour, output)
    details = _at(usage, "input_tokens_details") or _at(usage, "prompt_tokens_details")
    read = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens") or read
    written = _count(details, "cache_write_tokens") or written
    return Usage(max(0, prompt - read - written), read, written, 0, output)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(value: object, *keys: str) -> int:
    count = _at(value, *keys)
    return count if type(count) is int and 0 < count < 10**12 else 0

"""Tokenizers: exact where the vocabulary is public, a safe overestimate elsewhere."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import splintr

from threadkeep.errors import UsageError
from threadkeep.tokens.models import Model

BUNDLED = ("o200k_base", "cl100k_base")
_CL100K_MODELS = re.compile(r"gpt-3|gpt-4(?![o.])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PIECE = 50_000
_FEWEST_REMEMBERED, _MOST_REMEMBERED, _SHORT_TEXT = 2048, 32_768, 50
# Every bundled vocabulary starts a new token at a line that opens with a letter or digit.
_BOUNDARY = re.compile(r".*\n(?=[^\W_])|.*[^\W_](?= [^\W_])", re.DOTALL)


@dataclass(frozen=True)
class Tokenizer:
    name: str
    exact: bool
    _count: Callable[[str], int]

    def count(self, text: str) -> int:
        if not text:
            return 0
        if not text.isascii():
            text = _SURROGATE.sub("\ufffd", text)
        return self._count(text) if len(text) <= _PIECE else self._count_in_pieces(text)

    def scaled(self, factor: float, window: int = 0) -> Tokenizer:
        """Corrected by what a provider has reported, and remembering the texts of a `window` of so many tokens."""
        remembered = min(max(_FEWEST_REMEMBERED, window // _SHORT_TEXT), _MOST_REMEMBERED)
        count = lru_cache(maxsize=remembered)(lambda text: math.ceil(self._count(text) * factor))
        return Tokenizer(self.name, self.exact, count)

    def _count_in_pieces(self, text: str) -> int:
        """Merging byte pairs gets slow on one endless word, so long texts go in pieces."""
        total = start = 0
        while len(text) - start > _PIECE:
            end = start + _PIECE
            boundary = _BOUNDARY.match(text, end - _PIECE // 10, end)
            end = boundary.end() if boundary else end
            total += self._count(text[start:end]) + (boundary is None)
            start = end
        return total + self._count(text[start:])


def positive(tokens: int, name: str) -> int:
    """Checks a number of tokens that a caller gave."""
    if isinstance(tokens, bool) or not hasattr(tokens, "__index__") or tokens <= 0:
        raise UsageError(f"The {name} must be a whole number of tokens above 0; got {tokens!r}.")
    return int(tokens)


def tokenizer_for(choice: object, model: Model) -> Tokenizer:
    """The tokenizer that the caller chose (a name, a folder or an object), or else the model's."""
    if choice is None:
        return _default(model)
    if isinstance(choice, Tokenizer):
        return choice
    if isinstance(choice, str | PathLike):
        return _named(str(choice))
    return _adapt(choice, type(choice).__name__)


def _default(model: Model) -> Tokenizer:
    if model.family == "openai":
        return _named("cl100k_base" if _CL100K_MODELS.search(model.name) else "o200k_base")
    if model.family == "gemini":
        return _estimate(1.1, "gemma3", "o200k_base")  # Gemma 3 is published as sharing Gemini's vocabulary
    # Llama 2's small vocabulary takes about as many tokens as the worst of the current ones, or more.
    if model.family == "claude":
        return _estimate(1.4 if model.version >= (4, 7) else 1.05, "llama2")
    return _estimate(1.1, "llama2")


@cache
def _vocabulary(name: str) -> Callable[[str], int]:
    tokenizer = splintr.Tokenizer.from_pretrained(name)
    ordinary, flat = tokenizer.encode_ordinary, tokenizer.encode_flat
    if name not in BUNDLED:
        return lambda text: len(ordinary(text))
    # Four bytes a token are quicker than a list, but that call would also match special tokens.
    return lambda text: len(ordinary(text)) if "<" in text else len(flat(text)) // 4


@cache
def _estimate(margin: float, *vocabularies: str) -> Tokenizer:
    counters = [_vocabulary(name) for name in vocabularies]
    return Tokenizer("estimate", False, lambda text: math.ceil(margin * max(count(text) for count in counters)))


@lru_cache(maxsize=8)
def _named(name: str) -> Tokenizer:
    if name == "estimate":
        return _default(Model())
    if name in BUNDLED:
        return Tokenizer(name, True, _vocabulary(name))
    return _adapt(_hugging_face(name), name)


def _hugging_face(name: str) -> object:
    import tokenizers

    path = Path(os.path.expanduser(name))  # noqa: PTH111 - unlike Path's, these do not raise on an odd name
    if not os.path.exists(path) and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):  # noqa: PTH110
        raise UsageError(
            f"Unknown tokenizer {name!r}. Use {', '.join(BUNDLED)}, estimate, "
            "a Hugging Face model as owner/name, or a folder with a tokenizer.json."
        )
    try:
        if path.exists():
            loaded = tokenizers.Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
        else:
            loaded = tokenizers.Tokenizer.from_pretrained(name)
    except Exception as error:  # the library raises plain Exception
        raise UsageError(f"Cannot load a tokenizer.json from {name!r}: {error}") from error
    # Encoder models ship with these on, which would cap every count.
    for setting in ("truncation", "padding"):
        if off := getattr(loaded, f"no_{setting}", None):  # before version 1.0
            off()
        else:
            setattr(loaded, setting, None)
    return loaded


def _adapt(thing: Any, name: str) -> Tokenizer:
    """Takes tiktoken, splintr, Hugging Face and transformers objects, or a function giving a count or the tokens."""
    if type(thing).__module__.startswith(("tokenizers", "transformers")):
        encoder = thing if hasattr(thing, "encode") else thing.compile()  # tokenizers 1.0 compiles first
        return Tokenizer(name, True, lambda text: len(encoder.encode(text, add_special_tokens=False)))
    methods = (getattr(thing, method, None) for method in ("encode_ordinary", "count", "encode", "__call__"))
    work: Any = next(filter(callable, methods), None)
    if work is None or isinstance(thing, bytes | list | tuple):
        raise UsageError(f"A tokenizer is a name, a function, or an object with `encode` or `count`; got {name}.")

    def count(text: str) -> int:
        found = work(text)
        return found if isinstance(found, int) else len(found)

    return Tokenizer(name, True, count)

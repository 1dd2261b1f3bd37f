"""A request taken apart into messages, and put together again in the shape that it came in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from threadkeep.errors import FormatError, UsageError
from threadkeep.limits import MAX_BYTES, MAX_MESSAGES
from threadkeep.tokens import Model
from threadkeep.wire.blocks import either_case, json_type
from threadkeep.wire.breakpoints import carry_breakpoints, limit_breakpoints
from threadkeep.wire.detect import FORMATS, detect
from threadkeep.wire.format import Format
from threadkeep.wire.message import Item, Message, Part
from threadkeep.wire.plain import plain

ON_SERVER = (
    "The history is on the provider's server, so the request was passed through. To have it fitted, send all of it: "
    "leave out previous_response_id and conversation, or give Anthropic's tool runner thread=False."
)
_SERVER_HISTORY = ("previous_response_id", "conversation")
_PROMPT_ROLES = ("system", "developer")
_CONTENT = ("content",)


@dataclass(frozen=True)
class Request:
    """`given` is the caller's own object. `body` is its other fields, or None for a bare list of messages."""

    given: Any
    body: Item | None
    format: Format
    model: Model
    messages: list[Message]
    length: int
    """The number of messages or items as given."""
    covered: Sequence[Message] = ()
    """Earlier messages that `messages` already stand for, whose cache breakpoints must still be carried over."""
    format_is_guess: bool = False
    """Whether nothing but the model's name spoke for the format."""

    @classmethod
    def read(cls, given: Any, *, format: str | None = None, model: str | None = None) -> Request:
        body, originals = take_apart(given)
        return cls.of(given, body, list(enumerate(originals)), format=format, model=model)

    @classmethod
    def of(
        cls,
        given: Any,
        body: Item | None,
        numbered: Sequence[tuple[int | None, Any]],
        *,
        format: str | None,
        model: str | None,
    ) -> Request:
        """A request like `given`, but with these messages, each under its index."""
        # Most messages are a role and a text, which read alike in every format and say nothing of which it is.
        simple = [_simple(original, n) for n, original in numbered]
        items = {at: (n, plain_item(original, n)) for at, (n, original) in enumerate(numbered) if not simple[at]}
        if not isinstance(model, str | None):
            raise UsageError(f"The model is a name, not {json_type(model)}.")
        name = model or str((body or {}).get("model") or "")
        fields = None if body is None else {**dict.fromkeys(given), **body}
        chosen, is_guess = detect(list(items.values()), fields, name, format)
        if chosen.content_key != "content" and any(simple):
            raise FormatError(f"The request is in the {chosen.name} format, but a message has content and no parts.")
        messages = []
        for at, message in enumerate(simple):
            if message:
                messages.append(message)
                continue
            n, original = numbered[at]
            try:
                pieces = chosen.pieces(items[at][1], n)
            except FormatError as error:
                raise FormatError(f"Message {n} is not in the {chosen.name} format: {error}.") from None
            if len(pieces) == 1 and not _is_response(original):
                pieces[0].original = original
            messages += pieces
        if sum(len(part.text) for message in messages for part in message.parts) > MAX_BYTES:
            raise FormatError(f"The request holds more than {MAX_BYTES:,} characters of text, which is the limit.")
        return cls(given, body, chosen, model_in(chosen.name, name), messages, len(numbered), format_is_guess=is_guess)

    @property
    def history_on_server(self) -> bool:
        if self._names_a_cache:  # which mostly holds only a prompt, but may end in the call that this answers
            opening = [self.format.read(plain_item(item, 0)) for item in take_apart(self.given)[1][:1]]
            return any(message.role != "user" for message in opening)
        return self.format.name != "chat" and is_on_server(self.body)

    @property
    def _names_a_cache(self) -> bool:
        return self.format.name == "gemini" and bool(self.field(either_case(self.body or {}, "cachedContent")))

    @property
    def uncounted(self) -> str | None:
        """What of the prompt the provider holds, so that we can neither count nor cut it."""
        if self.history_on_server:
            return ON_SERVER
        if self._names_a_cache or self.field("prompt"):
            return "The request names a cached or stored prompt, which is not counted."
        if self.format.results_stand_anywhere and any(message.is_reference for message in self.messages):
            return "The request refers to items on the provider's server, which are not counted."
        return None

    @property
    def system(self) -> list[Part]:
        try:
            return self.format.system(self.body or {})
        except FormatError as error:
            raise FormatError(f"The system prompt is not in the {self.format.name} format: {error}.") from None

    @property
    def tools(self) -> list[Item]:
        return self.format.tools(self.body or {})

    def prompt_length(self, messages: Sequence[Message]) -> int:
        """How many of the first `messages` are the system prompt that this request opened with."""
        own = {each.index for each in takewhile(lambda each: each.item.get("role") in _PROMPT_ROLES, self.messages)}
        return len(list(takewhile(lambda each: each.role == "system" and each.index in own, messages)))

    def field(self, key: str) -> Any:
        return self.body.get(key) if self.body else None

    def unchanged(self) -> Any:
        """Equal to what was given. The message list is a new one, so appending to it is safe."""
        if any(_is_response(item) for item in take_apart(self.given)[1]):
            return self.write(self.format.write(self.messages, self.model))
        if self.body is None:
            return self._like_given(self.given)
        return {key: list(value) if isinstance(value, list) else value for key, value in self.given.items()}

    def finish(self, messages: Sequence[Message]) -> list[Message]:
        """These messages as they will be sent in place of the request's own."""
        carried = carry_breakpoints([*self.covered, *self.messages], messages, self.format)
        if self.format.name == "anthropic":
            carried = limit_breakpoints(carried, self, [])
        return self.format.write(carried, self.model)

    def write(self, finished: Sequence[Message]) -> Any:
        items = [message.item if message.original is None else message.original for message in finished]
        if self.body is None:
            return self._like_given(items)
        key = _history_key(self.given)
        is_same = not isinstance(self.given.get(key), list) and items == take_apart(self.given)[1]
        return {**self.given} if is_same else {**self.given, key: items}

    def _like_given(self, items: Sequence[Any]) -> Sequence[Any]:
        return tuple(items) if isinstance(self.given, tuple) else list(items)


def is_on_server(body: Item | None) -> bool:
    thread = body.get("thread") if body else None  # Anthropic's
    continued = isinstance(thread, dict) and thread.get("previous_message_id")
    return bool(continued or (body and any(body.get(key) for key in _SERVER_HISTORY)))


def system_length(originals: Sequence[Any]) -> int:
    """How many of the first messages are the system prompt."""
    others = (n for n, each in enumerate(originals) if plain_item(each, n).get("role") not in _PROMPT_ROLES)
    return next(others, len(originals))


def _history_key(body: Mapping[str, Any]) -> str:
    return next((each.history_key for each in FORMATS.values() if each.history_key in body), "input")


def model_in(format: str | None, name: str) -> Model:
    """A model that we do not know by name is taken for the vendor's whose own format it speaks."""
    return Model.named(name, "claude" if format == "anthropic" else "gemini" if format == "gemini" else "other")


def take_apart(given: Any) -> tuple[Item | None, Sequence[Any]]:
    """The other fields of a request, if it has any, and its messages."""
    body, items = None, given
    if isinstance(given, Mapping):
        key = _history_key(given)
        if key not in given and not any(given.get(other) for other in (*_SERVER_HISTORY, "prompt")):
            raise FormatError("A request body needs `messages`, `input` or `contents`.")
        items = given.get(key, [])
        if key == "contents" and "config" in given:
            raise FormatError("`config` is the SDK's and cannot be counted. Use `wrap`, or give the REST body.")
        if key != "messages" and isinstance(items, str):
            items = [FORMATS["gemini" if key == "contents" else "responses"].user_item(items)]
        elif key == "contents" and isinstance(items, Mapping):
            items = [items]
        if not isinstance(items, list | tuple):
            raise FormatError(f"The request's `{key}` is {json_type(items)}, not a list.")
        try:
            body = plain({name: value for name, value in given.items() if name != key})
        except FormatError as error:
            raise FormatError(f"The request cannot be read: {error}.") from None
    elif not isinstance(given, list | tuple):
        raise FormatError(f"A request is a list of messages or a request body, not {json_type(given)}.")
    if len(items) > MAX_MESSAGES:
        raise FormatError(f"The request has {len(items):,} messages; the limit is {MAX_MESSAGES:,}.")
    return body, items


def _simple(original: Any, n: int | None) -> Message | None:
    if type(original) is dict and len(original) == 2 and type(text := original.get("content")) is str:
        role = original.get("role")
        if type(role) is str and role in ("user", "assistant"):
            parts = (Part("text", text, _CONTENT),)
            return Message("user" if role == "user" else "assistant", parts, original, n, original)
    return None


def _is_response(original: object) -> bool:
    """Anthropic's SDK returns a whole response where a message is wanted, and the API refuses its extra fields."""
    return hasattr(original, "stop_reason")


def plain_item(original: Any, n: int | None) -> Item:
    try:
        item = plain({"role": original.role, "content": original.content} if _is_response(original) else original)
    except FormatError as error:
        raise FormatError(f"Message {n} cannot be read: {error}.") from None
    if not isinstance(item, dict):
        raise FormatError(f"Message {n} is {json_type(item)}, not an object with a role and content.")
    return item

"""Holds a history to its provider's rules: as it was given, with our notes in it, and after a cut."""

from collections.abc import Callable, Sequence

from threadkeep.errors import FormatError
from threadkeep.wire.breakpoints import limit_breakpoints
from threadkeep.wire.gemini import with_ids
from threadkeep.wire.message import Message
from threadkeep.wire.request import Request
from threadkeep.wire.rules import binding
from threadkeep.wire.rules.alternation import alternating, is_filler
from threadkeep.wire.rules.blanks import is_empty, without_blanks
from threadkeep.wire.rules.pairing import paired, with_unique_ids
from threadkeep.wire.rules.reasoning import with_calls_signed, with_reasoning_followed
from threadkeep.wire.rules.state import with_updates_apart
from threadkeep.wire.rules.turns import (
    with_ending,
    with_opening,
    with_results_first,
    with_results_together,
    with_system_in_place,
    without_lapsed,
)
from threadkeep.wire.steps import steps_of

Rule = Callable[[list[Message], Request, list[str]], list[Message]]

# What makes a step whole. A strategy keeps or drops whole steps, so it cannot break these.
_OF_STEPS: dict[str, tuple[Rule, ...]] = {
    "chat": (paired,),
    "responses": (paired, with_reasoning_followed),
    "anthropic": (paired, with_unique_ids),
    "gemini": (with_ids, paired),
}
# How steps may follow one another. A cut or a note can break these.
_OF_ORDER: dict[str, tuple[Rule, ...]] = {
    "chat": (alternating,),
    "responses": (with_updates_apart,),
    "anthropic": (with_results_first, with_opening, with_ending, with_system_in_place, limit_breakpoints),
    "gemini": (with_results_together, with_opening, with_calls_signed),
}


def repair(request: Request) -> tuple[list[Message], list[str]]:
    """The messages to send, and a sentence for each repair. With no sentences, the request was valid."""
    name, repairs = request.format.name, list[str]()
    messages = _held_to((without_blanks, *_OF_STEPS[name]), request.messages, request, repairs)
    if repairs:  # What was removed may have been all that followed an empty reply, or that kept two parts apart.
        messages = _held_to((without_blanks, *_OF_STEPS[name]), messages, request, repairs)
    if not messages:
        raise FormatError("The request has no messages." if not request.length else "Every message is empty or stray.")
    messages = _held_to(_OF_ORDER[name], messages, request, repairs)
    if repairs and request.model.binds_thinking:
        changed = (n for n, (a, b) in enumerate(zip(messages, request.messages, strict=False)) if a is not b)
        same = next(changed, len(messages))
        messages = in_order([*messages[:same], *binding.unbound(messages[same:], request)], request)
    return messages, list(dict.fromkeys(repairs))


def in_order(messages: Sequence[Message], request: Request) -> list[Message]:
    """Whole steps and messages of ours, arranged so that the provider takes them."""
    return _held_to(_OF_ORDER[request.format.name], list(messages), request, [])


def unbound(messages: Sequence[Message], request: Request) -> list[Message]:
    """Valid messages that stay valid although something before them has changed."""
    return in_order(binding.unbound(messages, request), request)


def cuttable(messages: Sequence[Message], request: Request) -> list[Message]:
    """Valid messages, of which any whole steps can be kept, and without the steps that say nothing."""
    freed = binding.unbound(messages, request)
    if request.format.name == "anthropic":
        freed = without_lapsed(freed, request)
    says_nothing = {message for message in freed if is_empty(message) or is_filler(message)}
    steps = steps_of(freed) if says_nothing else [tuple(freed)]
    return [message for step in steps if not says_nothing.issuperset(step) for message in step]


def whole_steps(messages: Sequence[Message], request: Request) -> tuple[list[Message], list[str]]:
    """Some of a valid history's messages, repaired where the choice parts a call from its result or reasoning."""
    repairs: list[str] = []
    return _held_to(_OF_STEPS[request.format.name], list(messages), request, repairs), repairs


def _held_to(rules: Sequence[Rule], messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    for rule in rules:
        messages = rule(messages, request, repairs)
    return messages

"""What a cut must not change: the tools and settings in force, and which calls are still running."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from threadkeep.wire.message import DEFINES, Message
from threadkeep.wire.request import Request
from threadkeep.wire.rules.alternation import GAP, PAUSE
from threadkeep.wire.rules.pairing import exchanges
from threadkeep.wire.steps import steps_of

_Need = tuple[Message, str | None]
"""A message, for the state that it sets and for its parts with this id."""


class State:
    """Of a valid history. The provider's own items are sent again in their order, so we need not know their meaning."""

    def __init__(self, given: list[Message], request: Request, clip: Callable[[Message], Message]) -> None:
        self._format, self._clip, self._given = request.format, clip, given
        self._is_claude = request.format.name == "anthropic" or request.model.family == "claude"
        self._places = {_identity(message): n for n, message in enumerate(given) if message.index is not None}
        self._settings = list(_in_force(given))
        self._calls = [
            each
            for each in exchanges(given, request.format)[0]
            if each.call.is_open or each.is_open or len(each.results) > 1
        ]

    def restored(self, kept: Sequence[Message]) -> list[Message]:
        """The messages that a strategy kept, and among them the least of the others that their meaning needs."""
        have = set(map(_identity, kept))
        needs = [need for need in self._settings if _identity(need[0]) not in have]
        shown = have | {_identity(message) for message, _ in needs}
        for each in self._calls:
            if each.is_open or any(_identity(message) in shown for message in (each.caller, *each.results)):
                # The first result holds the call open, and the last ends it.
                first = [result for result in each.results[:1] if result.parts[0].is_open]
                needed = [each.caller, *first, *([] if each.is_open else each.results[-1:])]
                needs += [(message, each.call.id) for message in needed if _identity(message) not in have]
        merged = self._merged(kept, needs) if needs else list(kept)
        return list(self._in_their_turns(merged)) if self._is_claude else merged

    def _merged(self, kept: Sequence[Message], needs: list[_Need]) -> list[Message]:
        ids: dict[Message, set[str | None]] = defaultdict(set)
        for message, id in needs:
            ids[message].add(id)
        waiting = [(n, message) for n, message in enumerate(self._given) if message in ids][::-1]
        merged: list[Message] = []
        for following in [*kept, None]:
            place = self._places.get(_identity(following), -1) if following else len(self._given)
            while waiting and waiting[-1][0] < place:
                message = waiting.pop()[1]
                merged.append(self._clip(self._format.only(message, ids[message] - {None})))
            merged += [following] if following else []
        return merged

    def _in_their_turns(self, messages: list[Message]) -> Iterator[Message]:
        """Claude joins neighbours of one role. Across a gap, that would mix two steps' thinking or reorder state."""
        turn: list[Message] = []  # since the last reply, and with it
        is_broken, place = False, -1
        for message in messages:
            before, place = place, self._places.get(_identity(message), -1)
            is_broken |= place != before + 1
            has_user = any(each.role in ("user", "tool") for each in turn)
            takes_a_turn = message.role == "assistant" or _is_instruction(message)
            if is_broken and turn and turn[0].role == "assistant" and takes_a_turn and not has_user:
                turn.append(self._format.user_message(GAP))
                yield turn[-1]
            elif (
                is_broken
                and message.answers
                and any(each.answers == message.answers or _is_instruction(each) for each in turn)
            ):
                turn = [self._format.made({"role": "assistant", "content": PAUSE})]
                yield turn[0]
            if message.role == "assistant":
                turn, is_broken = [], False
            turn.append(message)
            yield message


def with_updates_apart(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Responses refuses two configuration updates side by side."""
    placed = messages[:1]
    for before, message in pairwise(messages):
        if before.item.get("type") == message.item.get("type") == "configuration_update":
            repairs.append(f"Put a marker between the configuration updates {before.index} and {message.index}.")
            placed.append(request.format.user_message(GAP))
        placed.append(message)
    return placed


def _in_force(given: list[Message]) -> Iterator[_Need]:
    """The last of each change is enough to end in the same state. What came between may need a first definition."""
    first: dict[str, _Need] = {}
    last: dict[str, _Need] = {}
    for message in given:
        for part in message.parts:
            for key in part.sets:
                last[key] = message, part.id
                first.setdefault(key, last[key])
    needs = {*last.values(), *(need for key, need in first.items() if key.startswith(DEFINES))}
    for step in steps_of(given) if needs else ():
        # A search that loaded tools stays with the call that made it.
        ids = {part.id for message in step for part in message.parts if (message, part.id) in needs}
        # A reply that went on to a call still does, or its tool loop would end there.
        ids |= {each.calls[0].id for each in step if each.calls and any((each, p.id) in needs for p in each.parts)}
        for message, following in zip(step, [*step[1:], step[-1]], strict=True):
            # The server's own search has no id in common with its output.
            is_search = message.item.get("type") == "tool_search_call" and any(p.id in ids for p in following.parts)
            own = (part.id for part in message.parts if (part.id and part.id in ids) or is_search)
            yield from {(message, id) for id in own} | ({(message, None)} & needs)


def _is_instruction(message: Message) -> bool:
    return message.role == "system" and bool(message.item.get("content"))


def _identity(message: Message) -> tuple[int | None, str, str | None]:
    """It outlasts an edit."""
    return message.index, message.role, message.answers

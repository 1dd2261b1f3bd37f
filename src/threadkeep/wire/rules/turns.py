"""How a history opens and ends, and where results and system messages may stand."""

from itertools import groupby, pairwise

from threadkeep.wire.message import Message
from threadkeep.wire.request import Request

CARRY_ON = "[threadkeep: the conversation ended with your message above. Carry on from there.]"
_NO_OPENING = "[threadkeep: the start of this conversation is not available.]"


def with_opening(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Anthropic wants the user to speak first, and Gemini wants that ahead of a call."""
    spoken = (message for message in messages if message.role != "system")
    role, turn = next(groupby(spoken, lambda message: message.role), ("user", iter(())))
    if request.format.name == "gemini":
        needed = any(message.calls for message in turn)
    else:  # A compaction block stands for everything before it, so a history may open with one.
        needed = role == "assistant" and not next(turn).has("summary")
    if not needed:
        return messages
    repairs.append("Added an opening user message, since the history began with the assistant's.")
    start = request.prompt_length(messages)
    return [*messages[:start], request.format.user_message(_NO_OPENING), *messages[start:]]


def with_ending(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    last, model = next((message for message in reversed(messages) if message.role != "system"), None), request.model
    # A bare list of unknown model may be waiting for the user's turn, and a paused server tool for none.
    if not (last and last.role == "assistant" and last.parts) or last.parts[-1].kind in ("other", "summary"):
        return messages
    if model.name and not model.takes_prefill:
        repairs.append(f"Added a user message at the end, since {model.name} refuses a final assistant message.")
        return [*messages, request.format.user_message(CARRY_ON)]
    end = last.parts[-1]
    if end.kind == "text" and end.path and end.text != end.text.rstrip():
        repairs.append(f"Removed the white space that ended message {last.index}.")
        return [request.format.edit(each, {end.path: end.text.rstrip()}) if each is last else each for each in messages]
    return messages


def with_results_together(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Gemini wants all of a step's results in one turn. Writing the request joins them, once there is a repair."""
    for before, message in pairwise(messages):
        if before.role == message.role == "tool" and message.follows(before):
            repairs.append(f"Joined the results in messages {before.index} and {message.index}.")
    return messages


def with_results_first(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Within the user's turn. Pairing has seen to each call's first result, so these are the later ones."""
    placed: list[Message] = []
    start = 0  # of what follows the turn's results
    for message in messages:
        if message.role == "tool" and any(each.role == "user" for each in placed[start:]):
            repairs.append(f"Moved the result in message {message.index} ahead of the text in its turn.")
            placed.insert(start, message)
            start += 1
        else:
            placed.append(message)
            start = len(placed) if message.role in ("assistant", "tool") else start
    return placed


def with_system_in_place(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Between the user's turn and the assistant's, or last. Any other waits for the next such place, in order."""
    start = request.prompt_length(messages)
    placed, waiting = messages[:start], list[Message]()
    before: Message | None = None
    for message in messages[start:]:
        if message.role == "system":
            waiting.append(message)
            continue
        if waiting and (_stand_anywhere(waiting) or (message.role == "assistant" and _ends_a_turn(before))):
            placed, waiting = placed + waiting, []
        elif waiting and message.index is not None:
            repairs += [moved for moved in map(_moved, waiting) if moved not in repairs]
        placed.append(before := message)
    end = len(placed)
    if not (_stand_anywhere(waiting) or _ends_a_turn(before)):
        repairs += map(_moved, waiting)
        end = next((n + 1 for n in reversed(range(end)) if placed[n].role != "assistant"), end)
    return [*placed[:end], *waiting, *placed[end:]]


def without_lapsed(messages: list[Message], request: Request) -> list[Message]:
    """A text that was meant for one turn would come back to life if a cut took the turns after it."""
    latest = next((n for n in reversed(range(len(messages))) if messages[n].role in ("user", "tool")), 0)
    lapsed = {each for each in messages[:latest] if each.item.get("clear_at") == "next_user_message"}
    rest = (request.format.only(each, ()) if each in lapsed else each for each in messages)
    return [message for message in rest if message.parts]


def _stand_anywhere(system: list[Message]) -> bool:
    return not any(message.item.get("content") for message in system)


def _ends_a_turn(message: Message | None) -> bool:
    if message and message.role == "assistant":
        return any(part.name.endswith("_tool_result") for part in message.parts[-1:])
    return message is not None


def _moved(message: Message) -> str:
    return f"Moved system message {message.index} to the end of the user's turn."

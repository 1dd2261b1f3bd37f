"""mini-swe-agent trajectories, as the requests that the agent sent."""

from threadkeep.transcripts.fields import Json, as_dict, as_list, as_str, as_time, body, known_times, texts_of
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.requests import normalised
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import Transcript

_LOG_ONLY_FIELDS = ("extra", "timestamp", "provider_specific_fields")
_LOG_ONLY_IF_EMPTY = ("tool_calls", "annotations")


def matches(row: Json) -> bool:
    is_marked = as_str(row.get("trajectory_format")).startswith("mini-swe-agent")
    return is_marked or ("messages" in row and not {"mini_version", "exit_status"}.isdisjoint(as_dict(row.get("info"))))


def read(rows: list[Json], name: str) -> list[Transcript]:
    return [_transcript(row, name) for row in rows]


def _transcript(trajectory: Json, name: str) -> Transcript:
    logged = [message for message in as_list(trajectory.get("messages")) if isinstance(message, dict)]
    messages, times, exits = [], [], 0
    for number, message in enumerate(logged, 1):
        if _is_exit(message):
            exits += 1
            continue
        time = as_time(as_dict(message.get("extra")).get("timestamp") or message.get("timestamp"))
        # With the Responses API, the whole response is logged in place of a message.
        for item in as_list(message.get("output")) if message.get("object") == "response" else [message]:
            messages.append(_sendable(normalised(item, f"{name}, message {number}", is_item=True)))
            times.append(time)
    is_responses = any("type" in message for message in messages)
    config = as_dict(as_dict(trajectory.get("info")).get("config"))
    model = as_str(as_dict(config.get("model")).get("model_name"))
    instance = as_str(trajectory.get("instance_id")) or None
    return Transcript(
        body(model, input=messages) if is_responses else body(model, messages=messages),
        "mini-swe-agent",
        format="responses" if is_responses else "chat",
        id=instance,
        title=title_for(messages, instance),
        times=known_times(times),
        notes=tuple(left_out(exits, "exit record", "that the model never saw")),
    )


def _is_exit(message: Json) -> bool:
    has_status = "exit_status" in as_dict(message.get("extra"))
    return message.get("role") == "exit" or (has_status and not any(texts_of(message.get("content"))))


def _sendable(message: Json) -> Json:
    """LiteLLM logs every optional field of a reply, and providers refuse several of them when empty."""
    return {
        key: value
        for key, value in message.items()
        if key not in _LOG_ONLY_FIELDS
        and (value is not None or key == "content")
        and (value or key not in _LOG_ONLY_IF_EMPTY or "type" in message)
    }

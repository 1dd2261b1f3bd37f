"""SWE-agent trajectories, as Chat Completions requests."""

import json
from contextlib import suppress
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_str, body, dicts, texts_of
from threadkeep.transcripts.history import injected
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.requests import normalised
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import Transcript

_API_FIELDS = ("role", "content", "tool_calls", "tool_call_id", "thinking_blocks")


def matches(row: Json) -> bool:
    return any({"trajectory", "history"} <= attempt.keys() for attempt in _attempts(row))


def read(rows: list[Json], name: str) -> list[Transcript]:
    return [_transcript(attempt, name) for row in rows for attempt in _attempts(row)]


def _attempts(row: Json) -> list[Json]:
    return dicts(row.get("attempts")) or [row]


def _transcript(trajectory: Json, name: str) -> Transcript:
    logged = dicts(trajectory.get("history"))
    messages: list[Json] = []
    own = [(number, item) for number, item in enumerate(logged, 1) if not item.get("is_demo")]
    for number, item in own:
        whole = normalised(item, f"{name}, message {number}")
        message = {key: whole[key] for key in _API_FIELDS if whole.get(key)}
        message.setdefault("content", "")
        last = messages[-1] if messages else {}
        # Without function calling, the action is in the reply's text, and its output comes back in the user's role.
        if (action := as_str(item.get("action")).strip()) and "tool_calls" not in message:
            function = {"name": "bash", "arguments": json.dumps({"command": action}, ensure_ascii=False)}
            message["content"] = as_str(item.get("thought")) or None
            message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
        elif message.get("role") == "user" and (calls := dicts(last.get("tool_calls"))):
            message |= {"role": "tool", "tool_call_id": calls[0].get("id")}
        elif message.get("role") == "user" and last.get("role") == "assistant":
            message["content"] = injected("\n".join(texts_of(message["content"]))).get("text", "")
        messages.append(message)
    config = _config(trajectory.get("replay_config"))
    return Transcript(
        body(as_str(as_dict(as_dict(config.get("agent")).get("model")).get("name")), messages=messages),
        "swe-agent",
        format="chat",
        title=title_for(messages, as_dict(config.get("problem_statement")).get("id")),
        notes=tuple(left_out(len(logged) - len(own), "message", "of demonstrations")),
        delegated=True,
    )


def _config(logged: Any) -> Json:
    with suppress(ValueError, RecursionError):
        return as_dict(json.loads(logged) if isinstance(logged, str) else logged)
    return {}

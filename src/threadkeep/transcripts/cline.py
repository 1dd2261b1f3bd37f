"""Cline's api_conversation_history.json, and the messages file of its SDK and command.

The editor extension may write calls as XML in the reply, and their results as text in the user's role. What the user
typed is always in a tag there, so the rest of that role's text is a result or Cline's own.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_str, dicts, texts_of
from threadkeep.transcripts.history import History, call, injected, media, result, text
from threadkeep.transcripts.transcript import Transcript

# Through these the agent speaks to the user, and their results are the user's answers.
_SPEAKING = ("attempt_completion", "ask_followup_question", "plan_mode_respond", "plan_mode_response")
_CALL = re.compile(r"<([a-z]++(?:_[a-z]++)++)>(?=\s*+<[a-z_]++>)")
_ARGUMENT = re.compile(r"<([a-z_]++\d*+)>")
_RESULT = re.compile(r"\[([a-z_]++)(?: .{0,4000}?)?\] Result:\s?", re.DOTALL)
_TYPED = re.compile(r"<(task|feedback|answer|user_message|user_input|user_command)(?: [^<>]*+)?>")
_BEFORE_TYPED = re.compile(
    rf"\s*+(?:{_TYPED.pattern}|The user (?:has provided|provided|denied)|You seem to be|New (?:instructions|message)"
    r"|\[TASK RESUMPTION\])"
)
_ENVIRONMENT = "<environment_details>"


def matches(row: Json) -> bool:
    if "role" in row:
        return isinstance(row.get("content"), list) and any(
            s.startswith(_ENVIRONMENT) for s in texts_of(row["content"])
        )
    return {"version", "updated_at", "messages"} <= row.keys() and not {"agent", "source_message_count"}.isdisjoint(row)


def read(rows: list[Json], name: str) -> list[Transcript]:
    if any("role" in row for row in rows):
        return [_history(rows, is_tagged=True).transcript("cline")]
    return [
        _history(dicts(row.get("messages")), is_tagged=False).transcript(
            "cline", id=row.get("sessionId"), system=row.get("system_prompt"), delegated=row.get("agent") != "lead"
        )
        for row in rows
        if "agent" in row  # the file beside it holds a compacted copy
    ]


def _history(messages: list[Json], *, is_tagged: bool) -> History:
    history, unanswered, spoken = History(), deque[str](), set[str]()
    for number, message in enumerate(messages):
        parts, time = _parts(message.get("content")), message.get("ts")
        if message.get("role") == "assistant":
            blocks = [
                block
                for n, part in enumerate(parts)
                for block in _from_the_model(part, f"call_{number}_{n}", is_tagged)
            ]
            spoken = {block["id"] for block in blocks if block.get("name") in _SPEAKING}
            blocks = [_speech(block["input"]) if block.get("id") in spoken else block for block in blocks]
            unanswered = deque(block["id"] for block in blocks if "id" in block)
            model = as_dict(message.get("modelInfo"))
            history.assistant(blocks, time, model.get("modelId") or model.get("id"))
        else:
            is_typed = not is_tagged and {"displayRole", "kind"}.isdisjoint(as_dict(message.get("metadata")))
            history.user(_from_the_user(deque(parts), unanswered, spoken, is_typed), time)
    return history


def _parts(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else dicts(content)


def _from_the_model(part: Json, id: str, has_xml: bool) -> Iterator[Json]:
    if part.get("type") == "tool_use":
        yield call(part.get("id"), part.get("name"), part.get("input"))
    said, at = as_str(part.get("text")), 0
    for name, inner, start, end in _elements(_CALL, said) if has_xml else ():
        yield text(said[at:start].strip())
        yield call(f"{id}_{start}", name, {key: value.strip() for key, value, *_ in _elements(_ARGUMENT, inner)})
        at = end
    yield text(said[at:].strip())


def _elements(opening: re.Pattern[str], said: str) -> Iterator[tuple[str, str, int, int]]:
    """The name, content, start and end of each. Cline escapes nothing, so this is no work for an XML parser."""
    at = 0
    while (found := opening.search(said, at)) and (close := said.find(f"</{found[1]}>", found.end())) >= 0:
        at = close + len(found[1]) + 3
        yield found[1], said[found.end() : close], found.start(), at


def _speech(arguments: Json) -> Json:
    said = [arguments.get(key) for key in ("result", "response", "question", "options")]
    return text(
        "\n".join(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in said if each)
    )


def _from_the_user(parts: deque[Json], unanswered: deque[str], spoken: set[str], is_typed: bool) -> Iterator[Json]:
    while parts:
        part = parts.popleft()
        said = as_str(part.get("text"))
        if part.get("type") == "tool_result":
            block = result(part.get("tool_use_id"), map(_plain, _parts(part.get("content"))), part.get("is_error"))
            if block["tool_use_id"] in unanswered:
                unanswered.remove(block["tool_use_id"])
            yield from _words("\n".join(texts_of(block["content"]))) if block["tool_use_id"] in spoken else [block]
        elif part.get("type") != "text":
            yield injected(_plain(part).get("text")) or _plain(part)
        elif not is_typed and (header := _RESULT.match(said)):
            # Early versions put the result in a block of its own.
            output = said[header.end() :] or (as_str(parts.popleft().get("text")) if parts else "")
            if header[1] in _SPEAKING:
                yield from _words(output)
            else:
                yield result(unanswered.popleft(), [text(output)]) if unanswered else injected(f"{header[0]}\n{output}")
        elif _BEFORE_TYPED.match(said):
            yield from _words(said) if not is_typed or _TYPED.search(said) else [text(said)]
        elif unanswered and not is_typed and not said.startswith(_ENVIRONMENT):
            yield result(unanswered.popleft(), [text(said)])  # a result with a picture had no header
        else:
            yield text(said) if is_typed else injected(said)


def _words(said: str) -> list[Json]:
    """The user's words are in the first tag. Files that they mention come after it."""
    for _, typed, start, end in _elements(_TYPED, said):
        return [injected(said[:start]), text(typed.strip()), injected(said[end:])]
    return [injected(said)]


def _plain(part: Json) -> Json:
    if part.get("type") in ("image", "document"):
        source = as_dict(part.get("source")) or part
        return media(source.get("media_type") or source.get("mediaType"), source.get("data"))
    if part.get("type") == "file":
        return text(f"{part.get('path')}:\n{as_str(part.get('content'))}")
    # The SDK's tools may answer with any JSON.
    return text(part.get("text") if part.get("type") == "text" else json.dumps(part, ensure_ascii=False))

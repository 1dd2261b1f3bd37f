"""ChatGPT data exports, as Chat Completions requests."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_list, as_str, as_time, body, known_times
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import Transcript

_THOUGHTS = ("thoughts", "reasoning_recap", "model_editable_context")
_NO_OUTPUT = "[no output in the export]"
# The web client draws widgets from private-use characters: U+E200 kind U+E202 argument ... U+E201.
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201]*+)\ue201")
_MARKERS = re.compile(" ?【[^【】†]{0,40}†[^【】]{0,200}】|[\ue200-\ue206]")
_ENTITY = re.compile(r'\["[^"]*+", ?"([^"]*+)"')


def matches(row: Json) -> bool:
    nodes = as_dict(row.get("mapping"))
    return bool(nodes) and ("current_node" in row or "message" in as_dict(next(iter(nodes.values()))))


def read(rows: list[Json], name: str) -> list[Transcript]:
    return [_transcript(row) for row in rows]


def _transcript(conversation: Json) -> Transcript:
    nodes = {key: as_dict(node) for key, node in as_dict(conversation.get("mapping")).items()}
    branch = _live_branch(nodes, as_str(conversation.get("current_node")))
    chat = _Chat(model=as_str(conversation.get("default_model_slug")))
    for node in branch:
        chat.add(as_dict(node.get("message")))
    messages, times = chat.finish()
    abandoned = sum(map(_is_spoken, nodes.values())) - sum(map(_is_spoken, branch))
    return Transcript(
        body("" if chat.model == "auto" else chat.model, messages=messages),
        "chatgpt",
        format="chat",
        id=as_str(conversation.get("conversation_id") or conversation.get("id")) or None,
        title=title_for(messages, conversation.get("title")),
        times=known_times(times),
        notes=tuple(left_out(abandoned, "message", "on abandoned branches")),
    )


def _live_branch(nodes: dict[str, Json], key: str) -> list[Json]:
    if key not in nodes:
        parents = {as_str(node.get("parent")) for node in nodes.values()}
        leaves = [leaf for leaf in reversed(nodes) if leaf not in parents]
        key = max(leaves, key=lambda leaf: _created(nodes[leaf]), default="")
    branch: dict[str, Json] = {}
    while key in nodes and key not in branch:
        branch[key] = nodes[key]
        key = as_str(nodes[key].get("parent"))
    return list(reversed(branch.values()))


def _created(node: Json) -> float:
    time = as_time(as_dict(node.get("message")).get("create_time"))
    return time.timestamp() if time else 0


def _is_spoken(node: Json) -> bool:
    message = as_dict(node.get("message"))
    return as_dict(message.get("author")).get("role") in ("user", "assistant") and not _is_hidden(message)


def _is_hidden(message: Json) -> bool:
    metadata = as_dict(message.get("metadata"))
    return (
        bool(metadata.get("is_visually_hidden_from_conversation"))
        or as_dict(message.get("content")).get("content_type") in _THOUGHTS
        # The first reasoning models logged their thoughts as the output of a tool.
        or (as_dict(message.get("author")).get("role") == "tool" and "finished_text" in metadata)
    )


@dataclass
class _Chat:
    model: str
    instructions: str = ""
    messages: list[Json] = field(default_factory=list)
    times: list[datetime | None] = field(default_factory=list)
    outputs: list[list[str]] = field(default_factory=list)
    """The pieces of each tool result. A tool can answer in several nodes."""

    def add(self, message: Json) -> None:
        author, content, metadata = (as_dict(message.get(key)) for key in ("author", "content", "metadata"))
        self.model = as_str(metadata.get("model_slug")) or self.model
        self.instructions = _custom_instructions(content, metadata) or self.instructions
        if _is_hidden(message):
            return
        role, text, time = author.get("role"), _text(content, metadata), as_time(message.get("create_time"))
        if role != "user":
            text = _without_citations(text)
        if not text.strip():
            return
        recipient = as_str(message.get("recipient"))
        if role == "assistant" and recipient not in ("", "all"):
            self._call(recipient, _arguments(text), time)
        elif role == "tool":
            if not self.messages or self.messages[-1]["role"] != "tool":
                self._call(as_str(author.get("name")), "{}", time)
            self.outputs[-1].append(text)
            self.times[-1] = time
        elif role in ("system", "user", "assistant"):
            self.messages.append({"role": role, "content": text})
            self.times.append(time)

    def _call(self, tool: str, arguments: str, time: datetime | None) -> None:
        self.outputs.append([])
        call_id = f"call_{len(self.outputs)}"
        function = {"name": re.sub(r"[^A-Za-z0-9_-]", "_", tool[:64]) or "tool", "arguments": arguments}
        call = {"id": call_id, "type": "function", "function": function}
        self.messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call_id})
        self.times += [time, time]

    def finish(self) -> tuple[list[Json], list[datetime | None]]:
        results = (message for message in self.messages if message["role"] == "tool")
        for result, pieces in zip(results, self.outputs, strict=True):
            result["content"] = "\n".join(pieces) or _NO_OUTPUT
        if self.instructions and self.messages:
            return [{"role": "system", "content": self.instructions}, *self.messages], [None, *self.times]
        return self.messages, self.times


def _custom_instructions(content: Json, metadata: Json) -> str:
    """The user's own words where the export has them, since `content` wraps them in ChatGPT's."""
    own = as_dict(metadata.get("user_context_message_data"))
    return _joined([own.get("about_user_message"), own.get("about_model_message")]) or _joined(
        [content.get("user_profile"), content.get("user_instructions")]
    )


def _joined(texts: list[Any]) -> str:
    return "\n\n".join(text for text in texts if as_str(text).strip())


def _text(content: Json, metadata: Json) -> str:
    parts = [_part(part) for part in as_list(content.get("parts"))]
    # Code, program output, quoted pages and search results use these fields instead of parts.
    others = [content.get(key) for key in ("title", "url", "text", "result")]
    files = [
        f"[attachment: {name}]"
        for file in map(as_dict, as_list(metadata.get("attachments")))
        if (name := as_str(file.get("name"))) and not as_str(file.get("mime_type")).startswith("image/")
    ]
    return _joined([*files, *parts, *others])


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return as_str(part)
    kind = as_str(part.get("content_type"))
    if "asset_pointer" in kind:
        medium = next((medium for medium in ("image", "audio", "video") if medium in kind), "file")
        return f"[{medium}: {as_str(part.get('asset_pointer')) or 'not in the export'}]"
    return as_str(part.get("text"))


def _without_citations(text: str) -> str:
    return _MARKERS.sub("", _WIDGET.sub(_widget_text, text))


def _widget_text(widget: re.Match[str]) -> str:
    """Citations go, but entities and links stand for words of the sentence."""
    kind, *arguments = widget[2].split("\ue202")
    if arguments and kind == "entity" and (entity := _ENTITY.match(arguments[0])):
        return widget[1] + entity[1]
    return widget[1] + arguments[0] if arguments and kind in ("url", "link_title") else ""


def _arguments(text: str) -> str:
    """Tools take code or free text as well, and the API takes only a JSON object."""
    try:
        is_object = isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        is_object = False
    return text if is_object else json.dumps({"input": text}, ensure_ascii=False)

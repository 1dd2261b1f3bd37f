"""Codex rollouts, as OpenAI Responses requests."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_list, as_str, as_time, body, known_times, texts_of
from threadkeep.transcripts.notes import SUMMARY_KEPT, left_out, undone
from threadkeep.transcripts.titles import is_injected, title_for
from threadkeep.transcripts.transcript import LoggedCall, Transcript
from threadkeep.usage import Usage

# No `id`: with `store: false` it would point at an item that the server does not have.
_API_FIELDS = {
    "message": ("type", "role", "content", "phase"),
    "reasoning": ("type", "summary", "content", "encrypted_content"),
    "function_call": ("type", "name", "namespace", "arguments", "call_id"),
    "function_call_output": ("type", "call_id", "output"),
    "custom_tool_call": ("type", "name", "namespace", "input", "call_id"),
    "custom_tool_call_output": ("type", "call_id", "output"),
}
_LOG_ONLY_ITEMS = ("", "ghost_snapshot", "compaction_trigger", "other")
_LOG_ONLY_FIELDS = ("internal_", "metadata", "timestamp")


def matches(row: Json) -> bool:
    if "payload" in row:
        return row.get("type") in ("session_meta", "response_item", "turn_context", "event_msg", "compacted")
    return row.get("record_type") == "state" or _is_old_header(row)


def _is_old_header(row: Json) -> bool:
    """Early rollouts have no envelopes: this line, then bare items."""
    return "timestamp" in row and {"id", "instructions"} <= row.keys() <= {"id", "timestamp", "instructions", "git"}


def read(rows: list[Json], name: str) -> list[Transcript]:
    rollouts = [_Rollout()]
    for row in rows:
        kind, payload = _open(row)
        # A fork repeats its parent's header before any item. A new header after items is another, joined file.
        if kind == "session_meta" and rollouts[-1].items and as_str(payload.get("id")) not in rollouts[-1].ids:
            rollouts.append(_Rollout())
        rollouts[-1].replay(kind, payload, as_time(row.get("timestamp")))
    return [rollout.transcript() for rollout in rollouts]


def _open(row: Json) -> tuple[str, Json]:
    if "payload" in row:
        return as_str(row.get("type")), as_dict(row["payload"])
    if "type" not in row:
        return ("session_meta" if "id" in row else ""), row
    kind = as_str(row["type"])
    return ("response_item" if kind in _API_FIELDS or kind.endswith(("_call", "_output")) else ""), row


@dataclass
class _Rollout:
    ids: dict[str, None] = field(default_factory=dict)
    model: str = ""
    instructions: str = ""
    items: list[tuple[Json, datetime | None]] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    """Where in `items` each of the user's turns starts."""
    rolled_back: int = 0
    compactions: list[int] = field(default_factory=list)
    starts_compacted: bool = False
    header: Json = field(default_factory=dict)
    calls: list[LoggedCall] = field(default_factory=list)
    usage_so_far: object = None

    def replay(self, kind: str, payload: Json, time: datetime | None) -> None:
        if kind == "session_meta":
            self.ids[as_str(payload.get("id"))] = None
            self.header = self.header or payload
            base = payload.get("base_instructions") or payload.get("instructions")
            self.instructions = self.instructions or as_str(base) or as_str(as_dict(base).get("text"))
        elif kind == "turn_context":
            self.model = as_str(payload.get("model")) or self.model
        elif kind == "response_item":
            self._add(payload, time)
        elif kind == "compacted":
            self._compacted(payload, time)
        elif kind == "event_msg" and payload.get("type") == "thread_rolled_back":
            self._roll_back(payload.get("num_turns"))
        elif kind == "event_msg" and payload.get("type") == "token_count":
            self._billed(as_dict(payload.get("info")), time)

    def _billed(self, info: Json, time: datetime | None) -> None:
        """The event is repeated whenever a rate limit changes, and may come after the results of the reply's calls."""
        usage = Usage.of(info.get("last_token_usage"), "input_tokens", "cached_input_tokens", "", "", "output_tokens")
        if not usage.input or info.get("total_token_usage") == self.usage_so_far:
            return
        self.usage_so_far, position = info.get("total_token_usage"), len(self.items)
        floor = self.calls[-1].position if self.calls else 0
        while position > floor and self.items[position - 1][0]["type"].endswith("_output"):
            position -= 1
        while position > floor and _is_by_the_model(self.items[position - 1][0]):
            position -= 1
        usage = usage._replace(input=max(0, usage.input - usage.cache_read))
        self.calls.append(LoggedCall(position, time, self.model, usage))

    def _add(self, logged: Json, time: datetime | None) -> None:
        if item := _sendable(logged):
            if item.get("role") == "user" and not _is_context(item):
                self.turns.append(len(self.items))
            self.items.append((item, time))

    def _roll_back(self, count: Any) -> None:
        if isinstance(count, int) and count > 0 and self.turns:
            dropped = self.turns[-count:]
            del self.turns[-count:], self.items[dropped[0] :]
            self.rolled_back += len(dropped)
            self.calls = [call for call in self.calls if call.position <= len(self.items)]
            self.compactions = [min(position, len(self.items)) for position in self.compactions]

    def _compacted(self, payload: Json, time: datetime | None) -> None:
        summary = as_str(payload.get("message")).strip()
        self._drop_logged_summary(summary)
        if self.turns or self.starts_compacted:
            self.compactions.append(len(self.items))
            return
        self.starts_compacted = True
        replacement = [as_dict(item) for item in as_list(payload.get("replacement_history"))]
        if not replacement and summary:
            replacement = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": summary}]}]
        # The replacement may or may not repeat the initial context.
        repeated = {json.dumps(_sendable(item)) for item in replacement}
        self.items = [(item, at) for item, at in self.items if json.dumps(item) not in repeated]
        for item in replacement:
            self._add(item, time)

    def _drop_logged_summary(self, summary: str) -> None:
        """A local compaction also logs its summary as a reply, which `summary` repeats behind a preamble."""
        last = self.items[-1][0] if self.items and summary else {}
        reply = "".join(texts_of(last.get("content"))).strip()
        if last.get("role") == "assistant" and reply and (summary == reply or summary.endswith("\n" + reply)):
            self.items.pop()
            while self.items and self.items[-1][0]["type"] == "reasoning":
                self.items.pop()

    def transcript(self) -> Transcript:
        items = [item for item, _ in self.items]
        instructions = {"instructions": self.instructions} if self.instructions else {}
        notes = left_out(self.rolled_back, "turn", "that the user rolled back") + undone(len(self.compactions))
        return Transcript(
            body(self.model, **instructions, input=items, store=False),
            "codex",
            format="responses",
            id=next(iter(self.ids), None) or None,
            title=title_for(items),
            times=known_times(time for _, time in self.items),
            notes=(SUMMARY_KEPT, *notes) if self.starts_compacted else tuple(notes),
            compactions=tuple(self.compactions),
            calls=tuple(self.calls),
            project=as_str(self.header.get("cwd")),
            delegated="subagent" in as_dict(self.header.get("source")),
        )


def _is_by_the_model(item: Json) -> bool:
    return item.get("role") == "assistant" or item["type"].endswith(("reasoning", "_call"))


def _is_context(item: Json) -> bool:
    texts = texts_of(item.get("content"))
    return bool(texts) and all(map(is_injected, texts))


def _sendable(logged: Json) -> Json | None:
    kind = as_str(logged.get("type"))
    if kind in _LOG_ONLY_ITEMS:
        return None
    keys = _API_FIELDS.get(kind) or [key for key in logged if not key.startswith(_LOG_ONLY_FIELDS)]
    item = {key: logged[key] for key in keys if logged.get(key) is not None}
    if kind == "reasoning":
        item.setdefault("summary", [])
    elif kind == "function_call_output" and isinstance(output := item.get("output"), dict):
        # Early versions logged {"content": ..., "success": ...} and sent only the content.
        item["output"] = as_str(output.get("content")) or json.dumps(output, ensure_ascii=False)
    return item

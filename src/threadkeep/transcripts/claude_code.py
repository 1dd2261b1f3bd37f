"""Claude Code logs, as Anthropic Messages requests."""

import re
from dataclasses import dataclass, field
from typing import Any

from threadkeep.transcripts.claude_tree import ClaudeSession, is_message, sessions
from threadkeep.transcripts.fields import Json, as_dict, as_list, as_str, texts_of
from threadkeep.transcripts.history import History, injected
from threadkeep.transcripts.notes import SUMMARY_KEPT, left_out
from threadkeep.transcripts.transcript import Transcript
from threadkeep.usage import Usage

_API_FIELDS = {
    "text": ("type", "text", "citations"),
    "thinking": ("type", "thinking", "signature"),
    "tool_use": ("type", "id", "name", "input"),
    "tool_result": ("type", "tool_use_id", "content", "is_error"),
}
_OPENING_TAG = re.compile(r"\s*+<([a-z]+[_-][a-z_-]+)[ >]")


@dataclass
class _Reply:
    """One model response. The log gives each of its blocks a row, and hangs each result off the row of its call."""

    rows: list[Json] = field(default_factory=list)
    results: dict[str, tuple[Json, Json]] = field(default_factory=dict)
    """The row and the block that answer each call."""


def matches(row: Json) -> bool:
    if row.get("type") == "file-history-snapshot" or "leafUuid" in row:
        return "role" not in row
    return "role" not in row and (is_message(row) or ("type" in row and "parentUuid" in row))


def read(rows: list[Json], name: str) -> list[Transcript]:
    main = [row for row in rows if not _is_side(row)]
    side = [row for row in rows if _is_side(row)]
    titles = _titles(rows)
    if not any(map(is_message, main)):
        return [_transcript(session, titles, []) for session in sessions(side)]
    notes = left_out(sum(map(is_message, side)), "message", "of subagents (side chains)")
    return [_transcript(session, titles, notes) for session in sessions(main)]


def _is_side(row: Json) -> bool:
    return bool(row.get("isSidechain") or row.get("parent_tool_use_id"))


def _titles(rows: list[Json]) -> dict[str, str]:
    """Titles by session id or, for summary rows, which may describe other files, by the uuid of a row."""
    titles: dict[str, str] = {}
    for owner, key in (("leafUuid", "summary"), ("sessionId", "aiTitle"), ("sessionId", "customTitle")):
        titles |= {as_str(row[owner]): as_str(row[key]) for row in rows if key in row and row.get(owner)}
    return titles


def _transcript(session: ClaudeSession, titles: dict[str, str], file_notes: list[str]) -> Transcript:
    # Rows are told apart by identity: they are dicts, and not all have a uuid.
    used = {id(row) for row in session.live}
    rows = [row for row in session.rows if is_message(row) and not _is_synthetic(row)]
    live = [row for row in session.live if is_message(row) and not _is_synthetic(row)]
    replies, callers = _replies(rows, used)
    out, notes = History(), list(file_notes)
    for number, row in enumerate(live):
        if row["type"] == "assistant":
            _add_reply(out, replies[id(row)], used)
        elif row.get("isCompactSummary") and out.messages:
            out.compacted()
        else:
            if row.get("isCompactSummary"):
                notes.append(SUMMARY_KEPT)
            blocks = [block for block in _blocks(row) if _answered(block) not in callers]
            is_injected = _is_injected(row, live[number - 1] if number else {})
            out.user([_as_reminder(block) for block in blocks] if is_injected else blocks, row.get("timestamp"))
    notes += left_out(sum(id(row) not in used for row in rows), "message", "on abandoned branches")
    if session.gaps:
        notes.append(f"rows whose parent is not in the file were joined to the row before them ({session.gaps:,})")
    keys = (session.id, *(as_str(row.get("uuid")) for row in reversed(session.live)))
    return out.transcript(
        "claude-code",
        id=session.id,
        title=next((titles[key] for key in keys if key in titles), None),
        project=live[0].get("cwd") if live else None,
        delegated=all(map(_is_side, live)),
        notes=notes,
    )


def _is_synthetic(row: Json) -> bool:
    return bool(row.get("isApiErrorMessage")) or as_dict(row.get("message")).get("model") == "<synthetic>"


def _replies(rows: list[Json], live: set[int]) -> tuple[dict[int, _Reply], dict[str, _Reply]]:
    """The reply that each assistant row is part of, and the reply that made each call."""
    replies: dict[int, _Reply] = {}
    callers: dict[str, _Reply] = {}
    reply, reply_id = _Reply(), ""
    results: list[tuple[_Reply | None, str, Json, Json]] = []
    for row in rows:
        blocks = _blocks(row)
        if row["type"] == "assistant":
            # Only neighbours are joined, since some gateways give every response the same id.
            if not reply_id or row["message"].get("id") != reply_id:
                reply, reply_id = _Reply(), as_str(row["message"].get("id"))
            reply.rows.append(row)
            replies[id(row)] = reply
            callers |= {call: reply for block in blocks if (call := _called(block))}
        elif answers := [(callers.get(call), call, row, block) for block in blocks if (call := _answered(block))]:
            results += answers
        elif row["type"] == "user" and not row.get("isMeta"):
            reply_id = ""
    for caller, call, row, block in results:
        owner = caller or callers.get(call)
        if owner and (call not in owner.results or id(row) in live):
            owner.results[call] = row, block
    return replies, callers


def _add_reply(out: History, reply: _Reply, used: set[int]) -> None:
    """Add the whole reply and its results at the first of its rows; that leaves nothing for the others to add."""
    rows, reply.rows = reply.rows, []
    calls: dict[str, None] = {}
    said: list[Json] = []
    for row in rows:
        blocks = [block for block in _blocks(row) if _called(block) not in calls]
        calls |= {call: None for block in blocks if (call := _called(block))}
        said += blocks
        used.add(id(row))
    if rows:  # each row repeats the usage so far
        usage = max(Usage.reported_in(row["message"]) or Usage() for row in rows)
        out.assistant(said, rows[0].get("timestamp"), rows[-1]["message"].get("model"), usage)
    for row, block in (reply.results[call] for call in calls if call in reply.results):
        out.user([block], row.get("timestamp"))
        used.add(id(row))


def _called(block: Json) -> str:
    return as_str(block.get("id")) if block["type"] == "tool_use" else ""


def _answered(block: Json) -> str:
    return as_str(block.get("tool_use_id")) if block["type"] == "tool_result" else ""


def _content(row: Json) -> Any:
    # What the user types while a tool runs is logged as an attachment, not as a message.
    if row.get("type") == "attachment":
        return row["attachment"].get("prompt")
    return as_dict(row.get("message")).get("content")


def _blocks(row: Json) -> list[Json]:
    content = _content(row)
    blocks = []
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else map(as_dict, as_list(content)):
        kind = as_str(block.get("type"))
        if kind and (kind != "text" or as_str(block.get("text")).strip()):
            blocks.append({key: block[key] for key in _API_FIELDS.get(kind, block) if block.get(key) is not None})
    return blocks


def _is_injected(row: Json, previous: Json) -> bool:
    if row["type"] == "attachment":
        queued = row["attachment"]
        origin = as_dict(queued.get("origin")).get("kind", "human")
        return bool(queued.get("isMeta")) or origin != "human" or queued.get("commandMode", "prompt") != "prompt"
    if not row.get("isMeta"):
        return False
    # The expansion of a slash command follows the command, and is the user's task.
    follows_command = previous.get("type") == "user" and any(
        text.lstrip().startswith(("<command-name>", "<command-message>")) for text in texts_of(_content(previous))
    )
    return not follows_command or any(text.startswith("Caveat: ") for text in texts_of(_content(row)))


def _as_reminder(block: Json) -> Json:
    if block["type"] != "text":
        return block
    text = block["text"]
    if (tag := _OPENING_TAG.match(text)) and text.rstrip().endswith(f"</{tag[1]}>"):
        return block
    return injected(text)

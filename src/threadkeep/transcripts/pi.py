"""Sessions of the pi coding agent: a header, and then entries that each name their parent."""

from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_str, dicts, files_of, texts_of
from threadkeep.transcripts.history import History, call, injected, media, result, text
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.transcript import Transcript
from threadkeep.usage import Usage


def matches(row: Json) -> bool:
    return row.get("type") == "session" and {"id", "cwd"} <= row.keys()


def read(rows: list[Json], name: str) -> list[Transcript]:
    return [_transcript(header, entries) for header, *entries in files_of(rows, matches)]


def _transcript(header: Json, entries: list[Json]) -> Transcript:
    history, live = History(), _live_branch(entries)
    for entry in live:
        if entry.get("type") == "message":
            _add(history, as_dict(entry.get("message")), entry.get("timestamp"))
        elif entry.get("type") == "compaction":
            history.compacted()
        elif entry.get("type") in ("custom_message", "branch_summary"):
            history.user(map(injected, texts_of(entry.get("content") or entry.get("summary"))), entry.get("timestamp"))
    names = [entry.get("name") for entry in entries if entry.get("type") == "session_info"]
    abandoned = sum("message" in entry for entry in entries) - sum("message" in entry for entry in live)
    return history.transcript(
        "pi",
        id=header["id"],
        title=names[-1] if names else None,
        project=header["cwd"],
        notes=left_out(abandoned, "message", "on abandoned branches"),
    )


def _live_branch(entries: list[Json]) -> list[Json]:
    """It ends in the last entry. Where the parent is lost, or unnamed as in version 1, the entry before stands in."""
    places = {as_str(entry.get("id")): place for place, entry in enumerate(entries) if entry.get("id")}
    branch, at = [], len(entries) - 1
    while at >= 0:
        branch.append(entries[at])
        parent = entries[at].get("parentId", "")
        at = -1 if parent is None else min(places.get(as_str(parent), at), at - 1)
    return branch[::-1]


def _add(history: History, message: Json, time: Any) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        history.user(_blocks(content), time)
    elif role == "assistant":
        usage = Usage.of(message.get("usage"), "input", "cacheRead", "cacheWrite", "", "output")
        is_broken = message.get("stopReason") in ("error", "aborted")  # pi never sends these back
        history.assistant([] if is_broken else _blocks(content), time, message.get("model"), usage)
    elif role == "toolResult":
        history.user([result(message.get("toolCallId"), _blocks(content), message.get("isError"))], time)
    elif role == "bashExecution" and not message.get("excludeFromContext"):
        history.user([injected(f"Ran `{message.get('command')}`\n{as_str(message.get('output'))}")], time)
    elif role in ("custom", "hookMessage"):
        history.user(map(injected, texts_of(content)), time)


def _blocks(content: Any) -> list[Json]:
    return [text(content), *map(_block, dicts(content))]


def _block(part: Json) -> Json:
    if part.get("type") == "toolCall":
        return call(part.get("id"), part.get("name"), part.get("arguments"))
    return media(part.get("mimeType"), part.get("data")) if part.get("type") == "image" else text(part.get("text"))

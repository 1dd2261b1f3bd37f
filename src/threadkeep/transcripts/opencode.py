"""opencode's sessions, from `opencode export` or from its database."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.transcripts.fields import Json, as_dict, as_str, dicts
from threadkeep.transcripts.history import History, call, injected, media, result, text
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.transcript import Transcript
from threadkeep.usage import Usage


def matches(row: Json) -> bool:
    return "messages" in row and as_str(as_dict(row.get("info")).get("id")).startswith("ses_")


def read(rows: list[Json], name: str) -> list[Transcript]:
    return [_transcript(as_dict(row.get("info")), dicts(row.get("messages"))) for row in rows]


def exported(path: Path) -> list[Json]:
    """The sessions of a database as `opencode export` gives them, or none if it is not opencode's."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("BEGIN")  # opencode may be writing
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if not {"session", "message", "part"} <= tables:
                return []
            parts, messages = defaultdict(list), defaultdict(list)
            for message, data in database.execute("SELECT message_id, data FROM part ORDER BY id"):
                parts[message].append(json.loads(data))
            for id, session, data in database.execute(
                "SELECT id, session_id, data FROM message ORDER BY time_created, id"
            ):
                messages[session].append({"info": json.loads(data) | {"id": id}, "parts": parts[id]})
            sessions = database.execute(
                "SELECT id, parent_id, directory, title, json_extract(revert, '$.messageID') "
                "FROM session ORDER BY time_created"
            ).fetchall()
    except (sqlite3.Error, ValueError, TypeError, RecursionError) as error:
        raise FormatError(f"{path}: the database cannot be read ({error}).") from None
    return [
        {
            "info": {
                "id": id,
                "parentID": parent,
                "directory": folder,
                "title": title,
                "revert": {"messageID": undone},
            },
            "messages": messages[id],
        }
        for id, parent, folder, title, undone in sessions
    ]


def _transcript(session: Json, messages: list[Json]) -> Transcript:
    history = History()
    ids = [as_dict(message.get("info")).get("id") for message in messages]
    first_undone = as_dict(session.get("revert")).get("messageID")
    end = ids.index(first_undone) if first_undone and first_undone in ids else len(ids)
    for message in messages[:end]:
        info, parts = as_dict(message.get("info")), dicts(message.get("parts"))
        time = as_dict(info.get("time")).get("created")
        if info.get("role") == "user":
            history.user(map(_from_the_user, parts), time)
        elif info.get("summary") is True:
            history.assistant([], time, info.get("modelID"), _usage(info))
            history.compacted()
        else:
            _add_reply(history, info, parts, time)
    is_named = not as_str(session.get("title")).startswith(("New session - ", "Child session - "))
    return history.transcript(
        "opencode",
        id=session.get("id"),
        title=session.get("title") if is_named else None,
        project=session.get("directory"),
        delegated=bool(session.get("parentID")),
        notes=left_out(len(ids) - end, "message", "that the user undid"),
    )


def _from_the_user(part: Json) -> Json:
    if part.get("type") == "file":
        return _attachment(part)
    if part.get("type") != "text" or part.get("ignored"):
        return {}
    return injected(part.get("text")) if part.get("synthetic") else text(part.get("text"))


def _attachment(part: Json) -> Json:
    """The content of a text file or a folder is in the synthetic parts beside it."""
    if part.get("mime") in ("text/plain", "application/x-directory"):
        return {}
    return media(part.get("mime"), as_str(part.get("url")).partition(";base64,")[2])


def _add_reply(history: History, info: Json, parts: list[Json], time: Any) -> None:
    """Early versions put all the steps of a turn in one message."""
    steps: list[list[Json]] = [[]]
    for part in parts:
        if part.get("type") == "step-start" and steps[-1]:
            steps.append([])
        steps[-1].append(part)
    for step in steps:
        finish = next((part for part in step if part.get("type") == "step-finish"), {})
        history.assistant(map(_from_the_model, step), time, info.get("modelID"), _usage(finish))
        for part in (part for part in step if part.get("type") == "tool"):
            state = as_dict(part.get("state"))
            failed = state.get("status") != "completed"
            output = (state.get("error") or "The call was interrupted.") if failed else state.get("output")
            blocks = [text(output), *map(_attachment, dicts(state.get("attachments")))]
            time = as_dict(state.get("time")).get("end", time)
            history.user([result(part.get("callID"), blocks, failed)], time)


def _from_the_model(part: Json) -> Json:
    if part.get("type") == "tool":
        return call(part.get("callID"), part.get("tool"), as_dict(part.get("state")).get("input"))
    return text(part.get("text")) if part.get("type") == "text" else {}


def _usage(step: Json) -> Usage:
    tokens = step.get("tokens")
    usage = Usage.of(tokens, "input", "cache.read", "cache.write", "", "output")
    return usage.plus(Usage.of(tokens, "", "", "", "", "reasoning"))

"""From a path, a stream or bytes to transcripts: applies the limits and finds the reader for a file."""

import dataclasses
import io
import os
from pathlib import Path
from typing import BinaryIO

from threadkeep import limits
from threadkeep.errors import FormatError
from threadkeep.transcripts import (
    chatgpt,
    claude_code,
    cline,
    codex,
    decoding,
    gemini_cli,
    mini_swe_agent,
    opencode,
    pi,
    plain_text,
    records,
    requests,
    swe_agent,
)
from threadkeep.transcripts.fields import as_dict
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.records import Record
from threadkeep.transcripts.transcript import NoConversationError, Transcript

# Each has `matches(row)` and `read(rows, name)`.
_LOGS = (cline, codex, claude_code, pi, opencode, gemini_cli, chatgpt, mini_swe_agent, swe_agent)
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".gz", ".zip", ".db")


def files_in(folder: Path) -> tuple[list[Path], int]:
    """The files at any depth that may be logs, and how many others there are.

    Text is left out, since clients keep their tools' output that way, and a label in it would pass for the user's.
    """

    def refuse(error: OSError) -> None:
        found.append(Path(error.filename))  # reading it says what is wrong

    found: list[Path] = []
    others = 0
    for parent, _, names in os.walk(folder, onerror=refuse):
        logs = [Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES)]
        found += filter(os.path.isfile, logs)
        others += len(names) - len(logs)
    return sorted(found), others


def read(path: str | os.PathLike[str]) -> list[Transcript]:
    """The conversations in a file: at least one, or a `FormatError` that names the file and the cause."""
    name, file = os.fspath(path), Path(path)
    with decoding.explained(name), file.open("rb") as stream:
        if file.is_file() and stream.peek(4).startswith(decoding.ZIP_MAGIC):
            # Images can make an export far larger than the conversations in it.
            return parse(decoding.unzip(stream, name), name)
        if file.is_file() and stream.peek(16).startswith(decoding.SQLITE_MAGIC) and (rows := opencode.exported(file)):
            return _checked(opencode.read(rows, name), name, [])
        decoding.check_size(os.fstat(stream.fileno()).st_size, name)
        return read_stream(stream, name)


def read_stream(stream: BinaryIO, name: str) -> list[Transcript]:
    """Like `read`, for standard input. Stops reading one byte past the size limit."""
    data = io.BytesIO()
    with decoding.explained(name):
        while chunk := stream.read(min(decoding.CHUNK, limits.MAX_BYTES + 1 - data.tell())):
            data.write(chunk)
            decoding.check_size(data.tell(), name)
    return parse(data.getvalue(), name)


def parse(data: bytes, name: str) -> list[Transcript]:
    """Like `read`, for bytes. The content alone decides the reader; `name` is only for messages."""
    notes: list[str] = []
    text = decoding.decode(records.without_torn_characters(data), name, notes)
    if not text or text.isspace():
        raise NoConversationError(f"{name}: the file is empty.")
    if source := records.json_in(text):
        found = _from_json(records.load(source, name, notes), name)
    else:
        found = plain_text.read(text, name)
    return _checked(found, name, notes)


def _checked(found: list[Transcript], name: str, notes: list[str]) -> list[Transcript]:
    kept = [transcript for transcript in found if transcript.messages or _continues_on_server(transcript)]
    if not kept:
        raise NoConversationError(f"{name}: {'; '.join(['the file holds no messages', *notes])}.")
    if any(len(transcript.messages) > limits.MAX_MESSAGES for transcript in kept):
        raise FormatError(f"{name}: more than the limit of {limits.MAX_MESSAGES:,} messages. Split the file.")
    notes += left_out(len(found) - len(kept), "conversation", "without messages")
    return [dataclasses.replace(each, notes=(*notes, *each.notes)) for each in kept] if notes else kept


def _from_json(loaded: list[Record], name: str) -> list[Transcript]:
    # An export is a list of conversations, and `jq --slurp` makes a list of any log.
    values = (each for _, value in loaded for each in (value if isinstance(value, list) else [value]))
    rows = [value for value in values if isinstance(value, dict)]
    for row in rows:
        for log in _LOGS:
            if log.matches(row) and (log is cline or "role" not in row):
                found: list[Transcript] = log.read(rows, name)
                return found
        if "role" in row:
            break
    return requests.read(loaded, name)


def _continues_on_server(transcript: Transcript) -> bool:
    request = as_dict(transcript.request)
    return bool(request.get("previous_response_id") or request.get("conversation"))

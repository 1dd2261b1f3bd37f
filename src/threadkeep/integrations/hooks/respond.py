"""Answers one event."""

import json
from dataclasses import replace

from threadkeep import transcripts
from threadkeep.errors import FormatError
from threadkeep.integrations.hooks.event import AFTER, BEFORE, Event
from threadkeep.integrations.hooks.note import note_for, without_notes
from threadkeep.memory.memory import Memory
from threadkeep.transcripts.notes import SUMMARY_KEPT


def respond(data: bytes, budget: int, db: str | None = None, scope: str | None = None) -> str:
    """What to print for the event in `data`, which may be nothing. The scope is by default the project's folder."""
    if not (event := Event.read(data)):
        return ""
    with Memory(db, event.project if scope is None else scope) as memory:
        if event.name == BEFORE:
            memory.ingest(_transcript(event), event.session)
            return ""
        _catch_up(memory, event)
        note = note_for(memory, event.session, budget)
    # Codex rejects a reply with any key that it does not know.
    return json.dumps({"hookSpecificOutput": {"hookEventName": AFTER, "additionalContext": note}}) if note else ""


def _catch_up(memory: Memory, event: Event) -> None:
    """Had the first hook failed or timed out, the note would bring back rules that were withdrawn since."""
    known = any(thread.name == event.session for thread in memory.threads())
    try:
        transcript = _transcript(event)
    except FormatError:
        if known:
            return
        raise
    if not (known and SUMMARY_KEPT in transcript.notes):  # a summary must not displace the history
        memory.ingest(transcript, event.session)


def _transcript(event: Event) -> transcripts.Transcript:
    if event.transcript is None:
        raise FormatError("The event has no transcript_path: the client keeps no transcript of this session.")
    found = transcripts.read(event.transcript)
    chosen = next((each for each in found if each.id == event.session), found[-1])
    # Any other text would be read as the user's own words.
    if chosen.kind not in ("claude-code", "codex"):
        raise FormatError(f"{event.transcript}: neither a Claude Code log nor a Codex rollout.")
    return replace(chosen, request=without_notes(chosen.request))

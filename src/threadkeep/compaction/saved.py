"""Compacts a saved conversation, which unlike a request was never meant to be sent as it is."""

from dataclasses import replace
from typing import Any

from threadkeep.compaction.compact import compact
from threadkeep.compaction.report import Result
from threadkeep.compaction.stats import Stats
from threadkeep.transcripts import Transcript
from threadkeep.wire.rules.turns import CARRY_ON


def compact_saved(transcript: Transcript, budget: int, **options: Any) -> Result[Any]:
    """`compact` for a log. What a client's log needs first is done, and noted in the report."""
    request, notes = transcript.request, []
    options["format"] = options.get("format") or transcript.format
    if (
        transcript.kind == "claude-code"
        and isinstance(request, dict)
        and transcript.messages[-1]["role"] == "assistant"
    ):
        request = request | {"messages": [*transcript.messages, {"role": "user", "content": CARRY_ON}]}
        notes.append("The log ends with the assistant's turn, so a closing user message was added.")
    if transcript.kind == "codex" and isinstance(request, dict):
        counting = {key: options.get(key) for key in ("tokenizer", "model", "format")}
        if (prompt := Stats.of(request, **counting).sections.get("system prompt", 0)) > budget / 2:
            items = [item for item in transcript.messages if item.get("role") not in ("system", "developer")]
            request = {key: value for key, value in request.items() if key != "instructions"} | {"input": items}
            notes.append(
                f"Codex's own instructions ({prompt:,} tokens) were left out, since they would take most of the "
                f"budget. Codex supplies them again; a budget of {2 * prompt:,} keeps them."
            )
    result = compact(request, budget, **options)
    return replace(result, report=replace(result.report, notes=(*notes, *result.report.notes)))

"""Averages over the turns of a task trail."""

from pathlib import Path
from typing import Any

from threadkeep.bench.inputs import parse_json
from threadkeep.errors import FormatError
from threadkeep.transcripts.decoding import read_text

_AVERAGES = {
    "avg_tool_prompt_tokens": "tool_prompt_tokens",
    "avg_skill_prompt_tokens": "skill_prompt_tokens",
    "avg_exposed_tools": "tool_prompt_exposed_count",
    "avg_hidden_tools": "tool_prompt_hidden_count",
}
_KINDS = ("turn", "hyperedge", "tool_denied")
_LARGEST = 2**63


def aggregate(path: Path, notes: list[str]) -> dict[str, Any]:
    """A line that a crash left broken, or of an unknown kind, is skipped, and named in `notes`."""
    rows, broken = {}, []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line := line.lstrip("\ufeff").strip():
                rows[number] = parse_json(line, path, number)
        except FormatError:
            broken.append(number)
    known = {number: row for number, row in rows.items() if isinstance(row, dict) and row.get("kind") in _KINDS}
    if (rows or broken) and not known:
        raise FormatError(f'{path}: not a task trail, whose lines are JSON objects with a "kind" such as "turn".')
    if skipped := sorted({*broken, *rows} - known.keys()):
        notes.append(f"{path}: skipped {len(skipped):,} of its lines, first line {skipped[0]}: not rows of a trail.")
    turns = {f"{path}, line {number}": row for number, row in known.items() if row["kind"] == "turn"}
    means = {
        name: sum(_number(row, field, place) for place, row in turns.items()) / max(1, len(turns))
        for name, field in _AVERAGES.items()
    }
    return {"path": str(path), "turns": len(turns), **means}


def _number(row: dict[str, Any], field: str, place: str) -> float:
    value = 0 if row.get(field) is None else row[field]
    if type(value) not in (int, float) or not 0 <= value < _LARGEST:
        raise FormatError(f"{place}: {field!r} must be a count, not {value!r:.60}.")
    return float(value)

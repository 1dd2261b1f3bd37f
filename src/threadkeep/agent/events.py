"""What exec reports as it works: JSON Lines for a program, or a few lines for a person."""

import json
from itertools import count

from threadkeep.agent import terminal
from threadkeep.agent.terminal import show
from threadkeep.agent.tools import ToolResult
from threadkeep.compaction.report import Report
from threadkeep.console import tell
from threadkeep.models import TokenCounts, ToolCall
from threadkeep.wire import Item

_WIDTH = 160


class Progress:
    """For a person. Only the final message goes to stdout."""

    def started(self, thread: str, model: str) -> None:
        tell(f"{model}, thread {thread}")

    def said(self, text: str, *, final: bool) -> None:
        if final:
            show(f"{text}\n")
        else:
            tell(text)

    def calling(self, call: ToolCall) -> None:
        given = call.arguments or {}
        target = next((given[key] for key in ("command", "path", "query", "ref") if key in given), "")
        tell(_line(f"{'$' if call.name == 'shell' else call.name} {target}"))

    def called(self, call: ToolCall, outcome: ToolResult) -> None:
        if outcome.status != "completed":
            tell(f"  {_line(' '.join(outcome.text.splitlines()[-2:]))}")

    def compacted(self, report: Report) -> None:
        tell(terminal.compaction(report))

    def notice(self, text: str) -> None:
        tell(text)

    def ended(self, usage: TokenCounts, steps: int, error: str | None) -> None:
        if error:
            tell(f"threadkeep: {error}")
        tell(f"Steps: {steps:,}. Tokens reported: {usage.input_tokens:,} in, {usage.output_tokens:,} out.")


class JsonEvents(Progress):
    """Shaped like those of `codex exec --json`."""

    def __init__(self) -> None:
        self._ids = (f"item_{number}" for number in count())
        self._running: Item = {}

    def started(self, thread: str, model: str) -> None:
        _emit("thread.started", thread_id=thread, model=model)
        _emit("turn.started")

    def said(self, text: str, *, final: bool) -> None:
        self._item("agent_message", text=text)

    def calling(self, call: ToolCall) -> None:
        given = call.arguments or {}
        if call.name == "shell":
            fields = {"type": "command_execution", "command": given.get("command")}
        elif call.name in ("edit_file", "write_file"):
            fields = {"type": "file_change", "path": given.get("path")}
        else:
            fields = {"type": "tool_call", "name": call.name, "arguments": given}
        self._running = {"id": next(self._ids), **fields}
        _emit("item.started", item=self._running | {"status": "in_progress"})

    def called(self, call: ToolCall, outcome: ToolResult) -> None:
        shell = {"aggregated_output": outcome.text, "exit_code": outcome.exit_code}
        result = shell if call.name == "shell" else {"output": outcome.text}
        _emit("item.completed", item=self._running | result | {"status": outcome.status})

    def compacted(self, report: Report) -> None:
        sizes = {"tokens_before": report.tokens_before, "tokens_after": report.tokens_after}
        self._item("compaction", strategy=report.strategy, **sizes, notes=report.notes)

    def notice(self, text: str) -> None:
        self._item("error", message=text)

    def ended(self, usage: TokenCounts, steps: int, error: str | None) -> None:
        if error:
            _emit("turn.failed", error={"message": error}, usage=usage._asdict(), steps=steps)
            tell(f"threadkeep: {error}")
        else:
            _emit("turn.completed", usage=usage._asdict(), steps=steps)

    def _item(self, type: str, **fields: object) -> None:
        _emit("item.completed", item={"id": next(self._ids), "type": type, **fields})


def _emit(type: str, **fields: object) -> None:
    print(json.dumps({"type": type, **fields}), flush=True)


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…"

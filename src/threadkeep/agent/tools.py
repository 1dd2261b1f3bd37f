"""The coding agent's own tools. Their descriptions are short, since every request pays for them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from threadkeep.agent import shell
from threadkeep.agent.folder import FileChange, Folder
from threadkeep.errors import UsageError
from threadkeep.models import ToolCall
from threadkeep.wire import Item
from threadkeep.wire.detect import format_named

_TOOLS = {
    "shell": ("Run a command in the working folder. Each call is a new shell, with no input.", ("command",)),
    "read_file": ("Read a text file, from a line on, or list a folder.", ("path",)),
    "edit_file": ("Replace text that occurs exactly once in a file.", ("path", "old_str", "new_str")),
    "write_file": ("Create a file, or replace all of it.", ("path", "content")),
}


class ToolResult(NamedTuple):
    text: str
    status: Literal["completed", "failed", "declined"] = "completed"
    exit_code: int | None = None


_DECLINED = ToolResult("The user did not allow this, and it was not done. Do not try it another way.", "declined")


def definitions(format: str) -> list[Item]:
    tools = []
    for name, (description, required) in _TOOLS.items():
        fields = {field: {"type": "string"} for field in required}
        fields |= {"line": {"type": "integer"}} if name == "read_file" else {}
        schema = {"type": "object", "properties": fields, "required": list(required)}
        tools.append(format_named(format).tool(name, description, schema))
    return tools


@dataclass
class AgentTools:
    folder: Folder
    allow: Callable[[str], bool]
    """Is told exactly what would be run or written."""
    command_timeout: float
    page_characters: int

    def use(self, call: ToolCall) -> ToolResult:
        """A mistake is explained to the model, not raised."""
        if call.name not in _TOOLS:
            return ToolResult(f"There is no tool {call.name}. Use {', '.join(_TOOLS)}, recall or expand.", "failed")
        given, required = call.arguments or {}, _TOOLS[call.name][1]
        if not all(isinstance(given.get(field), str) for field in required):
            broken = "The arguments were cut off or were no JSON object. " * (call.arguments is None)
            return ToolResult(f"{broken}{call.name} needs {', '.join(required)}, as strings.", "failed")
        try:
            return self._use(call.name, given)
        except ValueError as error:  # ours, or Python's for a null character
            return ToolResult(str(error), "failed")
        except (OSError, RuntimeError) as error:  # the second is a loop of links
            return ToolResult(f"That failed: {getattr(error, 'strerror', None) or error}.", "failed")

    def _use(self, name: str, given: Item) -> ToolResult:
        if name == "shell":
            return self._run(given["command"])
        if name == "edit_file":
            return self._change(self.folder.edited(given["path"], given["old_str"], given["new_str"]))
        if name == "write_file":
            return self._change(self.folder.written(given["path"], given["content"]))
        if not (line := str(given.get("line") or 1)).isdecimal():
            raise UsageError("line is a whole number, from 1.")
        return ToolResult(self.folder.read(given["path"], int(line), self.page_characters))

    def _run(self, command: str) -> ToolResult:
        if not self.allow(f"Run in {self.folder.root}:\n{_indented(command)}"):
            return _DECLINED
        output, status = shell.run(command, self.folder.root, self.command_timeout)
        end = f"Stopped after {self.command_timeout:g} seconds." if status is None else f"Exit status {status}."
        return ToolResult(f"{output.rstrip()}\n[{end}]".lstrip("\n"), "completed" if status == 0 else "failed", status)

    def _change(self, change: FileChange) -> ToolResult:
        verb = "Create" if change.before is None else "Change"
        if not self.allow(f"{verb} {change.path!r}:\n{_indented(change.diff())}"):
            return _DECLINED
        self.folder.apply(change)
        return ToolResult(f"{verb}d {change.path}.")


def _indented(text: str) -> str:
    """With a margin, so that no line of the model's can pass for one of ours."""
    return "\n".join(f"  | {line}" for line in text.split("\n"))

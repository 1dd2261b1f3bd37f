"""What a tool call did. Tools are told apart by the shape of their arguments, since every agent names its own."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

Verb = Literal["changed", "read", "ran", "searched", "called"]

_COMMAND_KEYS = ("command", "cmd", "commands")
_PATH_KEYS = ("file_path", "filePath", "path", "filename", "file", "target_file", "notebook_path", "absolute_path")
_QUERY_KEYS = ("pattern", "query", "regex", "q")
_NEW_TEXT_KEYS = {"content", "contents", "new_string", "new_str", "newString", "edits", "file_text", "diff", "patch"}
_CHANGING_NAME = re.compile(r"write|edit|creat|replac|patch|insert|append|save|delet|remov", re.IGNORECASE)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.{1,300})$", re.MULTILINE)

_FILE = r"""["']?([\w./~@+-]{0,200}[\w@+-][./][\w./@+-]{1,200})["']?"""
_LEADING_CD = re.compile(r"\Acd\s+\S+\s*(?:&&|;)\s*")
_WRITES = re.compile(
    rf"(?:\b(?:cat|echo|printf)\b[^\n>|;&]{{0,300}}>>?\s?|\btee\s(?:-a\s)?){_FILE}"
    rf"|\b(?:sed|perl)\s-p?i\b.{{0,2000}}?\s{_FILE}\s?(?:$|&&|;)"
)
_READS = re.compile(
    rf"(?:cat|nl|head|tail|less|sed -n)\s(?:[^|;&<>]{{0,80}}\s)?{_FILE}(?:\s?\|\s?(?:sed|head|tail)\s[^|;&]*)?"
)
_SEARCHES = re.compile(r"(?:git\s)?(?:grep|rg|ag|find|fd|ls|tree)\b")
_STARTED = re.compile(r"\b(?:running|started)\b[^\n]{0,40}?\bp?id:? ([\w-]{1,40})", re.IGNORECASE)
_PROCESS_KEY = re.compile(r"(?:session|shell|bash|process|task|job|cell)_?id|pid", re.IGNORECASE)
_LONGEST_COMMAND = 4000


class Action(NamedTuple):
    """`target` is the file, the command, or the call in short."""

    verb: Verb
    target: str


def call_actions(name: str, arguments: object) -> list[Action]:
    """At least one action."""
    fields = arguments if isinstance(arguments, Mapping) else {"input": arguments}
    texts = [value for value in fields.values() if isinstance(value, str)]
    if patched := [path for text in texts if "*** Begin Patch" in text for path in _PATCHED.findall(text)]:
        return [Action("changed", path.strip()) for path in patched]
    path, query, command = (_first(fields, keys) for keys in (_PATH_KEYS, _QUERY_KEYS, _COMMAND_KEYS))
    if query:
        return [Action("searched", f"{query} in {path}" if path else query)]
    if path:
        changes = _NEW_TEXT_KEYS & fields.keys() or _CHANGING_NAME.search(command[:20] or name)
        return [Action("changed" if changes else "read", path)]
    if command:
        return shell_actions(command)
    shown = ", ".join(f"{key}={_brief(value)}" for key, value in list(fields.items())[:8] if value not in ("", None))
    return [Action("called", f"{name}({shown})")]


def shell_actions(command: str) -> list[Action]:
    """At least one action."""
    command = _LEADING_CD.sub("", command.strip()[:_LONGEST_COMMAND])
    opening = command.partition("\n")[0]
    if patched := _PATCHED.findall(command):
        return [Action("changed", path.strip()) for path in patched]
    # The body of a here-document is data, and may look like anything.
    line = " ".join((opening if "<<" in opening else command).split())
    written = [a or b for a, b in _WRITES.findall(line) if not (a or b).startswith("/dev/")]
    if written:
        return [Action("changed", path) for path in dict.fromkeys(written)]
    reads = [_READS.fullmatch(each) for each in line.split(" && ")]
    if all(reads):
        return [Action("read", path) for path in dict.fromkeys(read[1] for read in reads if read)]
    return [Action("searched" if _SEARCHES.match(line) else "ran", " ".join(command.split()))]


def process_started(output: str) -> str:
    """The id under which a command goes on running in the background, if its output gives one."""
    return match[1] if (match := _STARTED.search(output[:400])) else ""


def process_polled(arguments: object) -> str:
    """The id of the background command that a call looks in on."""
    fields = arguments.items() if isinstance(arguments, Mapping) else ()
    return next((str(value) for key, value in fields if _PROCESS_KEY.fullmatch(key)), "")


def _first(fields: Mapping[str, object], keys: tuple[str, ...]) -> str:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            # ["bash", "-lc", script] is the script.
            value = value[-1] if len(value) == 3 and value[1] in ("-c", "-lc") else " ".join(value)
        if isinstance(value, str) and value.strip():
            return value
    return ""


def _brief(value: object) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:80]

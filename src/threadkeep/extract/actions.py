"""What a tool call did. Tools are told apart by the shape of their arguments, since every agent names its own."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from threadkeep.extract.secrets import mask

Verb = Literal["changed", "deleted", "read", "ran", "searched", "called"]

_COMMAND_KEYS = ("command", "cmd", "commands")
_PATH_KEYS = ("file_path", "filePath", "path", "filename", "file", "target_file", "notebook_path", "absolute_path")
_QUERY_KEYS = ("pattern", "query", "regex", "q")
_NEW_TEXT_KEYS = {"content", "contents", "new_string", "new_str", "newString", "edits", "file_text", "diff", "patch"}
_CHANGING_NAME = re.compile(r"write|edit|creat|replac|patch|insert|append|save|delet|remov", re.IGNORECASE)
_DELETING = re.compile(r"(?:delete|remove)_?file", re.IGNORECASE)
_OLD_AND_NEW = (("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"))
_PATCH = "*** Begin Patch"
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.{1,300})((?:\n(?!\*\*\* (?!Move)).*)*+)", re.MULTILINE)

# Some agents have one tool, which runs a script that calls the others.
_SCRIPT_CALL = re.compile(r"\btools\.\w+\(")
_SCRIPT_STRING = re.compile(
    r"""(?:["']?(?P<key>\w{1,20})["']?:\s*)?(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)

_FILE = r"""["']?([\w./~@+-]{0,200}[\w@+-][./][\w./@+-]{1,200})["']?"""
_LEADING_CD = re.compile(r"\Acd\s+\S+\s*(?:&&|;)\s*")
_WRITES = re.compile(
    rf"(?:\b(?:cat|echo|printf)\b[^\n>|;&]{{0,300}}>>?\s?|\btee\s(?:-a\s)?){_FILE}"
    rf"|\b(?:sed|perl)\s-p?i\b.{{0,2000}}?\s{_FILE}\s?(?:$|&&|;)"
)
_READS = re.compile(
    rf"(?:cat|nl|head|tail|less|sed -n)\s(?:[^|;&<>]{{0,80}}\s)?{_FILE}(?:\s?\|\s?(?:sed|head|tail)\s[^|;&]*)?"
)
_REMOVES = re.compile(r"(?:git )?rm(?: -\w+)*+((?: [\w./@+-]{1,200})++)")
_THEN = re.compile(r"&& ([^&]*)\Z")
_CHECKING = re.compile(
    r"(?<![\w./-])(?:\S{0,80}/)?(?:\w*tests?|build|\S{0,20}lint|\w*check|make|tsc|mypy|pyright|ruff|vet|clippy|jest|tox|rspec"
    r"|mvn|gradlew?|ci|verify)(?![\w./-])"
)
_NO_CHECK = re.compile(r"(?:git|gh|echo|cat|mkdir|cp|mv|which|wc)\b")
_SEARCHES = re.compile(r"(?:git\s)?(?:grep|rg|ag|find|fd|ls|tree)\b")
_STARTED = re.compile(r"\b(?:running|started)\b[^\n]{0,40}?\bp?id:? ([\w-]{1,40})", re.IGNORECASE)
_PROCESS_KEY = re.compile(r"(?:session|shell|bash|process|task|job|cell)_?id|pid", re.IGNORECASE)
_LONGEST_COMMAND = 4000


class Action(NamedTuple):
    """`target` is the file, the command, or the call in short."""

    verb: Verb
    target: str
    diff: str = ""
    """The lines that a change removed and added, if the call shows them."""


def call_actions(name: str, arguments: object) -> list[Action]:
    """At least one action."""
    given = arguments if isinstance(arguments, Mapping) else {"input": arguments}
    texts = [value for value in given.values() if isinstance(value, str)]
    path, query, command = (_first(given, keys) for keys in (_PATH_KEYS, _QUERY_KEYS, _COMMAND_KEYS))
    if not (path or command) and (found := [action for text in texts for action in _scripted(text) or _patched(text)]):
        return found
    if query:
        return [Action("searched", f"{query} in {path}" if path else query)]
    if path:
        changes = _NEW_TEXT_KEYS & given.keys() or _CHANGING_NAME.search(command[:20] or name)
        if _DELETING.search(f"{name} {given.get('type')}") and not _NEW_TEXT_KEYS & given.keys():
            return [Action("deleted", path)]
        return [Action("changed", path, _diff(given)) if changes else Action("read", path)]
    if command:
        return shell_actions(command)
    shown = ", ".join(
        f"{key}={_brief(str(given.get('name') or key) if key == 'value' else key, value)}"
        for key, value in list(given.items())[:8]
        if value not in ("", None)
    )
    return [Action("called", f"{name}({shown})")]


def shell_actions(command: str) -> list[Action]:
    """At least one action."""
    if patched := _patched(command):
        return patched
    command = _LEADING_CD.sub("", command.strip()[:_LONGEST_COMMAND])
    opening = command.partition("\n")[0]
    # The body of a here-document is data, and may look like anything.
    line = " ".join((opening if "<<" in opening else command).split())
    written = [a or b for a, b in _WRITES.findall(line) if not (a or b).startswith("/dev/")]
    if written:
        then = _THEN.search(line) if "<<" not in opening else None
        checks = [Action("ran", then[1])] if then and is_check(then[1]) and not _WRITES.search(then[1]) else []
        return [*(Action("changed", path) for path in dict.fromkeys(written)), *checks]
    if removed := _REMOVES.fullmatch(line):
        return [Action("deleted", path) for path in removed[1].split()]
    reads = [_READS.fullmatch(each) for each in line.split(" && ")]
    if all(reads):
        return [Action("read", path) for path in dict.fromkeys(read[1] for read in reads if read)]
    return [Action("searched" if _SEARCHES.match(line) else "ran", " ".join(command.split()))]


def is_check(command: str) -> bool:
    """Whether it runs tests, a build or a linter."""
    return bool(_CHECKING.search(command[:300])) and not _NO_CHECK.match(command)


def fields(arguments: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text among the arguments with what names it, which is often all that marks it as a secret."""
    if isinstance(arguments, str):
        yield key, arguments
    elif isinstance(arguments, list) and all(isinstance(each, str) for each in arguments):
        yield key, " ".join(arguments)  # as in ["--password", "…"]
    elif isinstance(arguments, list):
        for each in arguments:
            yield from fields(each, key)
    elif isinstance(arguments, Mapping):
        for name, each in arguments.items():
            named = arguments.get("name") or arguments.get("key") if name == "value" else None
            yield from fields(each, re.sub(r"\W", "_", str(named or name)[:60]))


def process_started(output: str) -> str:
    """The id under which a command goes on running in the background, if its output gives one."""
    return match[1] if (match := _STARTED.search(output[:400])) else ""


def process_polled(arguments: object) -> str:
    """The id of the background command that a call looks in on."""
    given = arguments.items() if isinstance(arguments, Mapping) else ()
    return next((str(value) for key, value in given if _PROCESS_KEY.fullmatch(key)), "")


def _patched(text: str) -> list[Action]:
    return [
        Action("deleted" if how == "Delete" else "changed", path.strip(), _changed_lines(body.splitlines()))
        for how, path, body in (_PATCHED.findall(text) if _PATCH in text else ())
    ]


def _scripted(script: str) -> list[Action]:
    """The patches and commands among a script's strings."""
    actions = []
    for string in _SCRIPT_STRING.finditer(script) if _SCRIPT_CALL.search(script) else ():
        text = _ESCAPE.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), string["text"])
        actions += shell_actions(text) if string["key"] in _COMMAND_KEYS else _patched(text)
    return actions


def _diff(given: Mapping[str, object]) -> str:
    for old, new in _OLD_AND_NEW:
        if new in given:
            before, after = (str(given.get(key) or "").splitlines()[:300] for key in (old, new))
            removed, added = set(before) - set(after), set(after) - set(before)
            lines = [
                *(f"-{line}" for line in before if line in removed),
                *(f"+{line}" for line in after if line in added),
            ]
            return _changed_lines(lines)
    written = (f"+{line}" for key in ("content", "file_text") for line in str(given.get(key) or "").splitlines()[:300])
    return _changed_lines([*str(given.get("diff") or "").splitlines(), *written])


def _changed_lines(diff: list[str]) -> str:
    return "\n".join(
        f"{line[0]} {line[1:].strip()}" for line in diff if line[:1] in ("+", "-") and line[1:].strip(" \t{}()[];,")
    )


def _first(given: Mapping[str, object], keys: tuple[str, ...]) -> str:
    for key in keys:
        value = given.get(key)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            # ["bash", "-lc", script] is the script.
            value = value[-1] if len(value) == 3 and value[1] in ("-c", "-lc") else " ".join(value)
        if isinstance(value, str) and value.strip():
            return value
    return ""


def _brief(key: str, value: object) -> str:
    """Masked before it is cut, and while each value still has its name."""
    masked = [
        mask(f'"{name}": "{text[:2000]}"').partition('": ')[2].strip('"')
        for name, text in islice(fields(value, key), 8)
    ]
    return (" ".join(masked) or json.dumps(value))[:80]

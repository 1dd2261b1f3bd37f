"""Command results that agents without tool calls receive in the user's role."""

import re
from collections.abc import Iterator

from threadkeep.extract.origin.lines import appended_remark, is_machine, is_personal, is_prose

_WRAPPED = re.compile(
    r"""\s*+(?:
      <(?:returncode|tool_response|tool_result|tool_output|function_results|observation
        |bash-stdout|bash-stderr)[ >]
    | <(?:output|warning|exception)>\s*\n
    | (?:OBSERVATION|Observation|EXECUTION\ RESULT\ of\ \[\w+\]|Tool\ (?:output|result)|Code\ output):[ ]*\r?\n
    | \[[a-z_]{3,40}(?:\ [^\n]{0,400}?)?\]\ Result:
    | \{\s*"(?:returncode|exit_code)": | exitcode:\ -?\d+\ \( | Exit\ code:?\ -?\d+\r?\n(?:Wall\ time|Output)
    | Please\ always\ provide\ EXACTLY\ ONE\ action | Your\ output\ was\ not\ formatted\ correctly | Format\ error:\n
    | \[ERROR\]\ You\ did\ not\ use\ a\ tool | Your\ command\ ran\ successfully\ and\ did\ not
    | The\ last\ command\ <command> | The\ command\ '[^\n]{0,400}'\ was\ cancelled\ because
    )""",
    re.VERBOSE,
)
_OBSERVATION = re.compile(r"\s*+(?:Observation|OBSERVATION)(?: \d+)?:")
_PROTOCOL = re.compile(r"^(?:THOUGHT|Thought(?: \d+)?:|DISCUSSION|Action(?: \d+| Input)?:|```mswea)", re.MULTILINE)
_SHELLS = {"bash", "sh", "shell", "zsh", "console", "powershell", "pwsh", "cmd", "mswea_bash_command"}
_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+(\w*+)[^\n`]*+$", re.MULTILINE)
_TAG = re.compile(r"<(execute_bash|execute_command|bash|shell|mswea_bash_command)>|<function=(execute_bash|bash)>")
_ARGUMENT = re.compile(r"<(?:parameter=)?command>(.*?)(?:</(?:command|parameter)>|\Z)", re.DOTALL)
_CLOSERS = ("```", "~~~", "bash>", "command>", "shell>", "</function>")
_FROM_A_CLIENT = re.compile(
    r"```|\[Request interrupted"
    r"|<(?:system.|command-|local-command|ide_|environment_|threadkeep|task|user_|instruct|doc)"
)
_PRINTS_TEXT = re.compile(r"\b(?:cat|head|tail|sed|curl|wget|grep|rg|man|git (?:log|show))\b")


def fenced_commands(assistant_text: str) -> list[str]:
    """The shell commands that an assistant's text issues in code fences or command tags, in order."""
    found = sorted([*_in_fences(assistant_text), *_in_tags(assistant_text)])
    return [command for _, command in found if command]


def is_output(text: str, after: str) -> bool:
    """Whether the whole message is a harness's answer to the assistant's text `after`."""
    if _WRAPPED.match(text):
        return True
    if label := _OBSERVATION.match(text):
        return not after or bool(_PROTOCOL.search(after) or fenced_commands(after)) or not is_prose(text[label.end() :])
    if not after[-200:].rstrip().endswith(_CLOSERS) or not (commands := fenced_commands(after)):
        return False
    body = text.strip()
    first, last = body.partition("\n")[0], body.rpartition("\n")[2]
    if not body or _FROM_A_CLIENT.match(body) or is_personal(first):
        return False
    if "\n" not in body:
        return is_machine(body) and appended_remark(body) == len(body) if " " in body else not _is_reply(body)
    # An agent's harness answers every command. In a chat, prose at either end shows that a person is there.
    if _PROTOCOL.search(after) or after.rstrip().endswith(">"):
        return bool(_PRINTS_TEXT.search(commands[-1])) or not all(map(_is_words, body[:2000].splitlines()))
    if _is_words(first) or (_is_words(last) and not last.startswith((" ", "\t", "+"))):
        return False
    return appended_remark(last) == len(last)


def _is_reply(word: str) -> bool:
    return word.rstrip(".!?").isalpha() or not word.isascii() or len(word) < 3


def _is_words(line: str) -> bool:
    return not line.strip() or (is_prose(line) and not is_machine(line))


def _in_fences(text: str) -> Iterator[tuple[int, str]]:
    opening = None
    for fence in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            language, body = opening[2].lower(), text[opening.end() : fence.start()].strip()
            # SWE-agent leaves the language out; anywhere else a bare fence is more often code or output.
            if language in _SHELLS or (not language and (body.startswith("$ ") or _PROTOCOL.match(text))):
                prompted = [line[2:] for line in body.splitlines() if line.startswith("$ ")]
                yield opening.start(), "\n".join(prompted) if body.startswith("$ ") else body
            opening = None


def _in_tags(text: str) -> Iterator[tuple[int, str]]:
    at = 0
    while tag := _TAG.search(text, at):
        at = text.find(f"</{tag[1] or 'function'}>", tag.end())
        if at < 0:
            return
        argument = _ARGUMENT.search(text, tag.end(), at)
        yield tag.start(), (argument[1] if argument else text[tag.end() : at]).strip()

"""What agent clients put into a conversation, and where. A new client, or a new wording, is a few lines here."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

Kind = Literal[
    "instructions", "environment", "skill", "planning", "not planning", "summary", "report", "command", "passing"
]

INJECTED_TAGS = r"""
    system[-_](?:reminder|notification|warning)|command-(?:name|message|args|contents)|local-command-\w+|ide_\w+
  | environment_(?:context|details)|user_(?:instructions|info|shell_command)|[\w-]{1,30}[-_]hook|task-notification
  | threadkeep[\w-]*|turn_aborted|subagent_notification|skill|additional_data|attached_files|workspace_info
  | bash-(?:input|stdout|stderr)|permissions\ instructions|collaboration_mode|editorContext|reminderInstructions
  | session_context
"""
"""Tags around text that a client wrote in the user's role."""

SUMMARY_OPENING = r"This\ session\ is\ being\ continued\ from|Another\ language\ model\ started\ to\ solve"

WHOLLY_INJECTED = re.compile(
    r"Base directory for this skill:|Message Type: [A-Z_]+\n|Continue if you have next steps\b"
    r"|Tool loaded\.\s*\Z"
)
"""How a text begins that is the client's from end to end."""

TYPED_MEANWHILE = re.compile(
    r"\s*The user sent (?:a new|the following) message(?: while you were working)?:\s*(.+?)\s*"
    r"(?:\n\n(?:IMPORTANT: After|This is how|Please address this message).*)?\Z",
    re.DOTALL,
)
"""The inside of a reminder that relays what the user typed while the agent was at work."""

# The first match counts. A group is the part worth keeping; without one, all of the text is.
_NOTICES: tuple[tuple[Kind, str], ...] = (
    ("summary", rf"(?:{SUMMARY_OPENING}|<threadkeep-summary>)"),
    ("not planning", r"(?:## Exited Plan Mode|You have exited plan mode|Your operational mode has changed from plan)"),
    ("planning", r"(?:#+ )?(?:Plan mode (?:is|still) active|Plan Mode - System Reminder|Re-entering Plan Mode)"),
    ("skill", r"(?:Base directory for this skill:|<skill>|The following skills were invoked)"),
    ("report", r"(?:\[SYSTEM NOTIFICATION.{0,2000}?)?<task-notification>.{0,2000}?<result>(.*)</result>"),
    ("report", r"Message Type: FINAL_ANSWER\n.{0,400}?Payload:(.*)"),
    ("instructions", r"(?:# [A-Z]{1,12}\.md instructions|<user_instructions>|<session_context>)"),
    ("instructions", r"(?:.{0,600}?\n)?(?:# claudeMd\n|Contents of [^\n]{1,400}\.md\b)"),
    ("environment", r"<(?:environment_context|user_info|workspace_info)>"),
    ("command", r"<command-name>(.{1,100}?)</command-name>"),
    (
        "passing",
        r"(?:The (?:TodoWrite|task) tools? ha|This is a reminder that your todo|Note: |Called the |Result of )",
    ),
)
_PATTERNS = [(kind, re.compile(pattern, re.DOTALL)) for kind, pattern in _NOTICES]
_REMINDER = re.compile(r"<system[-_]reminder>\s*(.*?)\s*(?:</system[-_]reminder>)?\Z", re.DOTALL)

SKILL_TOOLS = ("Skill", "skill", "activate_skill")
SKILL_FOLLOWS = "Launching skill:"
"""Such a tool's result, when the skill's text comes as the next message and not as the result itself."""
DELEGATING_TOOLS = ("Task", "Agent", "task")
DELEGATED_IN_BACKGROUND = "Async agent launched"
ENTERS_PLANNING = ("EnterPlanMode", "enter_plan_mode")
PRESENTS_PLAN = ("ExitPlanMode", "exit_plan_mode")
APPROVAL = re.compile(r"(?<!not )\bapproved\b", re.IGNORECASE)
PROPOSED_PLAN = re.compile(r"<proposed_plan>\s*(.+?)\s*</proposed_plan>", re.DOTALL)
TASK_ITEM = "agent_message"
"""The type of item in which a Codex agent gets its task. The text may be encrypted."""

_APPROVED_PLAN = re.compile(r"^## Approved Plan[^\n]*\n(.+)", re.MULTILINE | re.DOTALL)
_REFUSAL = re.compile(
    r"(?:Error: )?(?:The user (?:doesn't want to (?:proceed|take this action)|rejected permission|denied this)"
    r"|The agent proposed a plan that was rejected|[\w ]{1,20} rejected by user)"
    r"(?:.{0,400}?(?:the user said|following feedback):\s*(.+?)\s*(?:\n\nNote: The user's next message.*)?\Z)?",
    re.DOTALL,
)
_ASKING_TOOLS = ("AskUserQuestion", "request_user_input", "ask_user", "ask_followup_question", "question")
_AROUND_ANSWERS = re.compile(
    r"\A(?:User has answered your questions|Your questions have been answered|The user (?:answered|responded)):\s*"
    r"|\.? (?:You can now continue with|Read the answers carefully)[^\n]*\Z"
)
_APPENDED_REMINDER = re.compile(r"\s*<system-reminder>((?:(?!<system-reminder>).)*)</system-reminder>\s*\Z", re.DOTALL)


class Notice(NamedTuple):
    kind: Kind
    text: str


def notice(block: str, *, opens_conversation: bool = False) -> Notice:
    """What an injected block is. A reminder that comes ahead of the first reply is there to last."""
    reminder = _REMINDER.match(block.strip())
    text = reminder[1] if reminder else block.strip()
    for kind, pattern in _PATTERNS:
        if match := pattern.match(text):
            return Notice(kind, match[1].strip() if pattern.groups else text)
    return Notice("instructions" if reminder and opens_conversation else "passing", text)


def is_reminder(text: str) -> bool:
    """Whether a system message only nudges the agent for the moment."""
    return any(pattern.match(text) for kind, pattern in _PATTERNS if kind == "passing")


def refusal(result: str) -> str | None:
    """If the user refused the call, what they typed with that, which may be nothing."""
    match = _REFUSAL.match(without_reminder(result)[0])
    return (match[1] or "") if match else None


def approved_plan(arguments: object, result: str) -> str:
    """The result has the plan as the user may have edited it."""
    if match := _APPROVED_PLAN.search(without_reminder(result)[0]):
        return match[1].strip()
    return str(arguments.get("plan") or "").strip() if isinstance(arguments, Mapping) else ""


def answers(tool: str, arguments: object, result: str) -> str:
    """What the user answered, with the questions, if this tool is one that asks them."""
    if tool not in _ASKING_TOOLS or not isinstance(arguments, Mapping):
        return ""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        asked = {each.get("id", str(n)): each["question"] for n, each in enumerate(arguments["questions"])}
        given = {key: each["answers"] if isinstance(each, dict) else [each] for key, each in _answered(result).items()}
        return ", ".join(f'"{asked.get(key, key)}"="{", ".join(map(str, each))}"' for key, each in given.items())
    said = _AROUND_ANSWERS.sub("", without_reminder(result)[0].strip())
    return f'"{arguments["question"]}"="{said}"' if "question" in arguments else said


def without_reminder(result: str) -> tuple[str, str]:
    """A tool's result, and the inside of a reminder that the client put at its end."""
    match = (
        _APPENDED_REMINDER.search(result, max(0, len(result) - 20_000))
        if "</system-reminder>" in result[-40:]
        else None
    )
    return (result[: match.start()], match[1]) if match else (result, "")


def _answered(result: str) -> dict[str, object]:
    return dict(json.loads(result)["answers"])

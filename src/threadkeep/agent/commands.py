"""The chat's slash commands. None of them is sent to the model."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from threadkeep.agent import terminal
from threadkeep.agent.conversation import Conversation
from threadkeep.errors import UsageError
from threadkeep.plurals import counted

_COMMAND = re.compile(r"/([\w?]*)(?:\s+(.*))?", re.DOTALL)


class Quit(Exception):  # noqa: N818
    """The user has had enough."""


def is_command(text: str) -> bool:
    """A path such as /etc/hosts is a message."""
    return bool(_COMMAND.fullmatch(text))


def run(conversation: Conversation, text: str) -> str:
    word, *rest = text[1:].split(maxsplit=1) or ["help"]
    name = {"exit": "quit", "?": "help"}.get(word.lower(), word.lower())
    if name not in _COMMANDS:
        close = "".join(f" Did you mean /{each}?" for each in get_close_matches(name, _COMMANDS, 1))
        raise UsageError(f"There is no command /{name}.{close} /help lists them.")
    return _COMMANDS[name][0](conversation, "".join(rest).strip())


def _pin(conversation: Conversation, text: str) -> str:
    if text:
        return f"Pinned as {conversation.memory.pin(text).ref}."
    return "\n".join(f"{pin.ref:<6}{pin.text}" for pin in conversation.memory.pins()) or "No pins."


def _unpin(conversation: Conversation, ref: str) -> str:
    conversation.memory.unpin(ref)
    return "Unpinned."


def _facts(conversation: Conversation, _: str) -> str:
    return "\n".join(f"{fact.memory_id:<6}{fact.describe()}" for fact in conversation.memory.facts()) or "No facts."


def _forget(conversation: Conversation, what: str) -> str:
    memory = conversation.memory
    if re.fullmatch(r"p\d+", what):
        return _unpin(conversation, what)
    if re.fullmatch(r"[fm]\d+", what):
        gone = memory.forget(fact=what) if what[0] == "f" else memory.forget(message=what)
    elif what in ("thread", "everything"):
        gone = memory.forget(thread=conversation.thread.name) if what == "thread" else memory.forget(everything=True)
        conversation.start_again()
    else:
        # Erasing cannot be undone, so words only find candidates.
        like = [fact for fact in memory.facts() if what and what.casefold() in fact.describe().casefold()]
        hints = "".join(f"\n  /forget {fact.memory_id}  {fact.describe()}" for fact in like)
        raise UsageError(
            f"Say what to forget: an id from /facts like f3, a message like m41, thread or everything.{hints}"
        )
    return f"Erased {counted(gone.messages, 'message')} and {counted(gone.facts, 'fact')}."


def _compact(conversation: Conversation, _: str) -> str:
    report = conversation.compact() if conversation.history else None
    return terminal.compaction(report) if report and report.compacted else "There is nothing to compact."


def _stats(conversation: Conversation, _: str) -> str:
    memory, thread, report, usage = conversation.memory, conversation.thread, conversation.report, conversation.usage
    compactions = sum(info.compactions for info in memory.threads() if info.name == thread.name)
    helper = f", helped by {conversation.helper.name}" if conversation.helper else ""
    rows = {
        "model": conversation.client.name,
        "strategy": f"{conversation.settings.strategy}{helper}",
        "thread": f"{thread.name}: {counted(len(conversation.history), 'message')}, "
        + counted(compactions, "compaction"),
        "memory": f"{counted(len(memory.facts()), 'fact')}, {counted(len(memory.pins()), 'pin')}",
        "reported usage": "{:,} in ({:,} cached), {:,} out".format(*usage),
        "last request": terminal.meter(report.tokens_after if report else 0, thread.budget),
    }
    rows |= {f"  {name}": f"{tokens:,}" for name, tokens in (report.sections_after if report else {}).items()}
    return "\n".join(f"{name:<20}{value}" for name, value in rows.items())


def _help(conversation: Conversation, _: str) -> str:
    lines = [f"{f'/{name} {takes}':<16}{does}" for name, (_, takes, does) in _COMMANDS.items()]
    return "\n".join([*lines, 'For a message of several lines, put """ on a line before it and after it.'])


def _quit(conversation: Conversation, _: str) -> str:
    raise Quit


_COMMANDS: dict[str, tuple[Callable[[Conversation, str], str], str, str]] = {
    "pin": (_pin, "[TEXT]", "Put a text in every request, or list the pins."),
    "unpin": (_unpin, "PIN", "Take one back, like p1."),
    "facts": (_facts, "", "List what is known."),
    "forget": (_forget, "WHAT", "Erase for good: a fact like f3, a message like m41, thread or everything."),
    "compact": (_compact, "", "Condense the history now."),
    "stats": (_stats, "", "Show where the tokens go."),
    "help": (_help, "", "List these."),
    "quit": (_quit, "", "Leave. --resume goes on from here."),
}

"""A terminal chat with memory across runs, and its one-question form."""

import sys
from contextlib import suppress
from importlib import import_module

from threadkeep.agent import commands, terminal
from threadkeep.agent.conversation import Conversation, opened
from threadkeep.agent.settings import AgentSettings
from threadkeep.agent.terminal import show
from threadkeep.console import tell
from threadkeep.errors import ThreadkeepError, UsageError

SYSTEM = "You are a helpful assistant. Text in <threadkeep-...> tags is your memory of what was said before."
INTERRUPTED = 130
_BLOCK = '"""'


def chat(settings: AgentSettings) -> int:
    """Runs until /quit or the end of the input, and returns an exit status: 1 if a piped line failed."""
    typed, status = sys.stdin.isatty(), 0
    if typed:
        with suppress(ImportError):
            import_module("readline")  # gives input() editing and history
    with opened(settings, "chat", SYSTEM, background=typed) as conversation:
        conversation.on_notice = tell
        conversation.on_compaction = lambda report: tell(terminal.compaction(report))
        resumed = f", {len(conversation.history):,} messages so far" * bool(conversation.history)
        tell(f"{conversation.client.name}, thread {conversation.thread.name}{resumed}. /help lists the commands.")
        terminal.prepare_lines()
        while True:
            try:
                _turn(conversation, _read(typed))
            except (EOFError, commands.Quit):
                return status
            except KeyboardInterrupt:
                if not typed:
                    return INTERRUPTED
                tell("\nInterrupted. /quit or Ctrl-D leaves.")
            except ThreadkeepError as error:
                tell(f"threadkeep: {error}")
                status = 0 if typed else 1


def answer(settings: AgentSettings, question: str) -> None:
    """One turn of a chat. The reply alone goes to stdout."""
    if not question.strip():
        raise UsageError('There is no question. For example: threadkeep "where do I live?"')
    with opened(settings, "chat", SYSTEM) as conversation:
        conversation.on_notice = tell
        _exchange(conversation, question)


def _read(typed: bool) -> str:
    prompt = typed and sys.stdout.isatty()
    line = input("> " * prompt).strip()
    if line != _BLOCK:
        return line
    lines = []
    with suppress(EOFError):
        while (line := input(". " * prompt)).strip() != _BLOCK:
            lines.append(line)
    return "\n".join(lines)


def _turn(conversation: Conversation, text: str) -> None:
    if commands.is_command(text):
        show(commands.run(conversation, text) + "\n")
    elif text.strip():
        _exchange(conversation, text)
        if conversation.report:
            tell(terminal.meter(conversation.report.tokens_after, conversation.thread.budget))


def _exchange(conversation: Conversation, text: str) -> None:
    pieces: list[str] = []

    def on_text(piece: str) -> None:
        pieces.append(piece)
        show(piece)

    conversation.say(text)
    try:
        reply = conversation.reply(on_text)
    except (ThreadkeepError, KeyboardInterrupt):
        conversation.keep_unfinished("".join(pieces))
        raise
    finally:
        if pieces and not pieces[-1].endswith("\n"):
            show("\n")
    if reply.cut_off:
        tell("The reply was cut off at the model's limit.")

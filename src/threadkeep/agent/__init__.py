"""A chat and a small coding agent, whose context threadkeep manages."""

from threadkeep.agent.chat import answer, chat
from threadkeep.agent.settings import Settings
from threadkeep.agent.task import Task, execute
from threadkeep.agent.terminal import prompt_from

__all__ = ["Settings", "Task", "answer", "chat", "execute", "prompt_from"]

"""A chat and a small coding agent, whose context threadkeep manages."""

from threadkeep.agent.chat import answer, chat
from threadkeep.agent.settings import AgentSettings
from threadkeep.agent.task import Assignment, execute
from threadkeep.agent.terminal import prompt_from

__all__ = ["AgentSettings", "Assignment", "answer", "chat", "execute", "prompt_from"]

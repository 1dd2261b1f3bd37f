"""A Pydantic AI agent that reads more than its budget holds.

Needs the `pydantic-ai` and `openai` extras and OPENAI_API_KEY.
For another server, also set OPENAI_BASE_URL and MODEL.
"""

import os
import sysconfig
from pathlib import Path

from pydantic_ai import Agent

from threadkeep.integrations.pydantic_ai import Threadkeep

MODEL = os.environ.get("MODEL", "gpt-5-mini")
TASK = (
    "Read the modules bisect, fnmatch, glob, heapq, queue, sched, shlex and textwrap, one at a time, "
    "and say which is hardest to follow. Never quote more than one line of code."
)


def read_module(name: str) -> str:
    """Returns the source of a module of Python's standard library."""
    return Path(sysconfig.get_path("stdlib"), f"{Path(name).stem}.py").read_text(encoding="utf-8")


keeper = Threadkeep(budget=8000)
agent = Agent(f"openai:{MODEL}", tools=[read_module], capabilities=[keeper])
result = agent.run_sync(TASK)

print(result.output)
print(f"The last request took {keeper.report.tokens_after} tokens.")

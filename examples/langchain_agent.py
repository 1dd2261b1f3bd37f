"""A LangChain agent that reads more than its budget holds.

Needs the `langchain` extra, langchain-openai and OPENAI_API_KEY.
For another server, also set OPENAI_BASE_URL and MODEL.
"""

import os
import sysconfig
from pathlib import Path

from langchain.agents import create_agent

from threadkeep.integrations.langchain import ThreadkeepMiddleware

MODEL = os.environ.get("MODEL", "gpt-5-mini")
TASK = (
    "Read the modules bisect, fnmatch, glob, heapq, queue, sched, shlex and textwrap, one at a time, "
    "and say which is hardest to follow. Never quote more than one line of code."
)


def read_module(name: str) -> str:
    """Returns the source of a module of Python's standard library."""
    return Path(sysconfig.get_path("stdlib"), f"{Path(name).stem}.py").read_text(encoding="utf-8")


keeper = ThreadkeepMiddleware(budget=8000)
agent = create_agent(f"openai:{MODEL}", [read_module], middleware=[keeper])
state = agent.invoke({"messages": [("user", TASK)]}, {"recursion_limit": 100})

print(state["messages"][-1].text)
print(f"The last request took {keeper.report.tokens_after} tokens.")

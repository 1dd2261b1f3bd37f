"""An agent of the OpenAI Agents SDK that reads more than its budget holds.

Needs the `openai-agents` extra and OPENAI_API_KEY.
For another server, also set OPENAI_BASE_URL and MODEL.
"""

import os
import sysconfig
from pathlib import Path

from agents import Agent, RunConfig, Runner, function_tool

from threadkeep.integrations.openai_agents import InputFilter

MODEL = os.environ.get("MODEL", "gpt-5-mini")
TASK = (
    "Read the modules bisect, fnmatch, glob, heapq, queue, sched, shlex and textwrap, one at a time, "
    "and say which is hardest to follow. Never quote more than one line of code."
)


@function_tool
def read_module(name: str) -> str:
    """Returns the source of a module of Python's standard library."""
    return Path(sysconfig.get_path("stdlib"), f"{Path(name).stem}.py").read_text(encoding="utf-8")


keeper = InputFilter(budget=8000)
agent = Agent("Reader", model=MODEL, tools=[read_module])
config = RunConfig(call_model_input_filter=keeper, tracing_disabled=True)
result = Runner.run_sync(agent, TASK, run_config=config, max_turns=50)

print(result.final_output)
print(f"The last request took {keeper.report.tokens_after} tokens.")

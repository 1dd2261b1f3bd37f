"""A plain tool loop that reads more than its budget holds. Only the line with `wrap` is new.

Needs the `openai` extra and OPENAI_API_KEY.
For another server, also set OPENAI_BASE_URL and MODEL.
"""

import json
import os
import sysconfig
from pathlib import Path

from openai import OpenAI

import threadkeep
from threadkeep.integrations.wrap import last_report

MODEL = os.environ.get("MODEL", "gpt-5-mini")
TASK = (
    "Read the modules bisect, fnmatch, glob, heapq, queue, sched, shlex and textwrap, one at a time, "
    "and say which is hardest to follow. Never quote more than one line of code."
)


def read_module(name: str) -> str:
    """Returns the source of a module of Python's standard library."""
    return Path(sysconfig.get_path("stdlib"), f"{Path(name).stem}.py").read_text(encoding="utf-8")


schema = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
tool = {"name": "read_module", "description": read_module.__doc__, "parameters": schema}
history = [{"role": "user", "content": TASK}]

with threadkeep.wrap(OpenAI(), budget=8000) as client:
    while True:
        reply = client.chat.completions.create(
            model=MODEL, messages=history, tools=[{"type": "function", "function": tool}]
        )
        history.append(message := reply.choices[0].message)
        if not message.tool_calls:
            break
        for call in message.tool_calls:
            source = read_module(**json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": source})

print(message.content)
print(f"The last request took {last_report(client).tokens_after} tokens.")

"""The task that every integration is given, and what must hold of the requests that it then sends."""

import io
import json
import re
from itertools import pairwise

from PIL import Image
from support import provider as seen

RULE = "Never modify anything under vendor/."
TASK = f"Read the source files and tell me where prices are rounded. {RULE}"


def source(path):
    """Some 400 tokens, and for one step far more than the budget."""
    lines = 1500 if path.endswith("module_12.py") else 20
    name = path.rpartition("/")[2].removesuffix(".py")
    return "".join(f"def {name}_price_{n}(order):\n    return round(order.total * {n}, 2)\n" for n in range(lines))


def read_file(path: str, note: str = "") -> str:
    """Returns the text of a file."""
    return source(path)


def wordy(step, body):
    """One call has arguments that must be clipped, and one step has more calls than can stay whole."""
    own = ("read_file", {"path": f"src/module_{step}.py", "note": source("module_12.py") if step == 3 else ""})
    return [own] + [("read_file", {"path": f"src/other_{n}.py"}) for n in range(25 if step == 20 else 0)]


def picture():
    file = io.BytesIO()
    Image.effect_noise((200, 200), 50).save(file, "PNG")
    return file.getvalue()


LONG, AWKWARD = {"steps": 200}, {"steps": 25, "calls": wordy, "hidden": True}
GPT, CLAUDE = "gpt-6-test", "claude-fable-5-1-test"  # a real name would one day draw a deprecation warning


def check_run(provider):
    bodies = provider.bodies
    assert provider.rejections == []
    assert len(bodies) == provider.steps + 1
    assert all(RULE in seen.text(body) for body in bodies)
    assert all(f"module_{step}_price_0" in seen.text(body) for step, body in enumerate(bodies[1:], 1))
    cuts = sum(not seen.only_grew(before, after) for before, after in pairwise(bodies))
    assert provider.steps // 25 <= cuts <= provider.steps // 4
    if "claude" in bodies[0]["model"] or "input" in bodies[0]:  # thinking is not simply dropped
        thought = re.compile('"type": "(reasoning|thinking|redacted_thinking)"')
        assert sum(bool(thought.search(json.dumps(body))) for body in bodies) > provider.steps / 2

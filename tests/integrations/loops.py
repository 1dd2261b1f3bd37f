"""The task that every integration is given, and what must hold of the requests that it then sends."""

from itertools import pairwise

from support import provider as seen

RULE = "Never modify anything under vendor/."
TASK = f"Read the source files and tell me where prices are rounded. {RULE}"


def source(path):
    """Some 400 tokens, and for one step far more than the budget."""
    lines = 1500 if path.endswith("module_12.py") else 20
    name = path.rpartition("/")[2].removesuffix(".py")
    return "".join(f"def {name}_price_{n}(order):\n    return round(order.total * {n}, 2)\n" for n in range(lines))


def check_run(provider):
    bodies = provider.bodies
    assert provider.rejections == []
    assert len(bodies) == provider.steps + 1
    assert all(RULE in seen.text(body) for body in bodies)
    assert all(f"module_{step}_price_0" in seen.text(body) for step, body in enumerate(bodies[1:], 1))
    cuts = sum(not seen.only_grew(before, after) for before, after in pairwise(bodies))
    assert provider.steps // 25 <= cuts <= provider.steps // 4

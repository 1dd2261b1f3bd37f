import subprocess
import sys


def threadkeep(*arguments, stdin=None, env=None):
    """Runs the real command."""
    command = [sys.executable, "-m", "threadkeep", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, env=env, capture_output=True, encoding="utf-8", timeout=120, check=False
    )

"""The command, in this process or in one of its own. Both give a `CompletedProcess`."""

import io
import subprocess
import sys
from functools import cache
from unittest.mock import patch

import typer

from threadkeep.cli import main

# Typer would build the whole parser again for each call, which takes longer than most commands.
_parser = cache(typer.main.get_command)


def threadkeep(*arguments, stdin=""):
    """In this process, with no terminal. What would have been a traceback is raised."""
    command = ["threadkeep", *map(str, arguments)]
    given = io.BufferedReader(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    source, out, err = (io.TextIOWrapper(each, "utf-8") for each in (given, io.BytesIO(), io.BytesIO()))
    status = 0
    with (
        patch.multiple(sys, argv=command, stdin=source, stdout=out, stderr=err),
        patch("typer.main.get_command", _parser),
    ):
        try:
            main()
        except SystemExit as stopped:
            status = stopped.code
    return subprocess.CompletedProcess(command, status, *(each.detach().getvalue().decode() for each in (out, err)))


def spawned(*arguments, stdin=None, env=None):
    """Takes a second or two, so it is for tests in which the process matters."""
    command = [sys.executable, "-m", "threadkeep", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, env=env, capture_output=True, encoding="utf-8", timeout=120, check=False
    )

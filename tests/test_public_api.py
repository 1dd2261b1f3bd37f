"""Programs depend on the names and flags that the manual shows, which public_api.txt lists."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from threadkeep import cli

LINES = Path(__file__).with_name("public_api.txt").read_text().splitlines()
ADAPTERS = ("langchain", "openai_agents", "pydantic_ai")


def flags(name, command):
    yield name
    yield from (f"{name} {flag}" for each in command.params for flag in (*each.opts, *each.secondary_opts))
    for word, below in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {word}", below)


def missing(line):
    """A line is `module:Name`, or `module:Name(parameter, ...)`, or `module:Name has member, ...`."""
    name, parameters, members = re.fullmatch(r"(\S+?)(?:\((.*)\))?(?: has (.*))?", line).groups()
    thing = resolve_name(name)
    if parameters:
        return set(parameters.split(", ")) - inspect.signature(thing).parameters.keys()
    known = {*dir(thing), *(each for base in getattr(thing, "__mro__", ()) for each in inspect.get_annotations(base))}
    return set(members.split(", ")) - known if members else set()


@pytest.mark.parametrize("adapters", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_the_library_has_the_documented_names(adapters):
    lines = [line for line in LINES if line[0] != "$" and any(name in line for name in ADAPTERS) == adapters]
    assert lines
    assert {line: gone for line in lines if (gone := missing(line))} == {}


def test_the_command_has_the_documented_flags():
    have = set(flags("$ threadkeep", typer.main.get_command(cli.app)))
    commands = [line.partition(" -") for line in LINES if line[0] == "$"]
    wanted = {f"{command} {flag}".strip() for command, dash, rest in commands for flag in (dash + rest).split() or [""]}
    assert wanted - have == set()

"""A package of commands as a Typer application."""

import inspect
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import typer


def group(package: str, names: Iterable[str], help: str, **settings: Any) -> typer.Typer:
    """Each name is a module in `package`, with a function of its own name or, for a further group, an `app`."""
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=_with_whole_example(help), **settings)
    for name in names:
        module = import_module(f"{package}.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            command, context = getattr(module, name), getattr(module, "CONTEXT_SETTINGS", None)
            text = _with_whole_example(inspect.getdoc(command) or "")
            app.command(name.rstrip("_"), help=text, context_settings=context)(command)
    return app


def _with_whole_example(help: str) -> str:
    """One that was wrapped could not be pasted."""
    return help.replace("\n\nExample:", "\n\n\b\nExample:")

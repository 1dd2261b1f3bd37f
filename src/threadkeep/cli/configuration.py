"""Where an option's value comes from when no flag gives it: the environment, and then threadkeep.toml."""

import os
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from threadkeep.cli.arguments import token_count
from threadkeep.errors import UsageError

NAME = "threadkeep.toml"

# For every command that has the option. Each also has a variable, such as THREADKEEP_BUDGET.
_SHARED = ("budget", "db", "helper", "scope", "strategy", "tokenizer", "upstream")
# Only in a command's own table. What erases or executes is never a setting.
_OF_A_COMMAND = (
    "allow_host",
    "base_url",
    "host",
    "max_body",
    "max_steps",
    "model",
    "port",
    "target",
    "tenants",
    "timeout",
)
# Where an option means something else: the budget of a note or of passages; a scope that all callers share, or that
# narrows what should cover a whole store.
_NOT_SHARED = {
    "budget": ("hook", "inspect", "recall"),
    "strategy": ("inspect",),
    "scope": ("doctor", "inspect", "prune", "serve"),
}
_OPEN_TO_AGENTS = ("claude", "codex", "exec", "hook", "mcp", "run", "serve")
_OTHER_VARIABLES = {"model": ("DEFAULT_LLM_MODEL", "OLLAMA_MODEL"), "base_url": ("OPENAI_BASE_URL",)}
_TALKERS = ("ask", "chat", "exec")
_SENDS_TEXT = ("allow_host", "base_url", "helper", "host", "model", "tenants", "upstream")


def defaults(command: str, options: Mapping[str, Collection[str]], named: Path | None) -> dict[str, Callable[[], Any]]:
    """`options` are the names of each command's options. `named` is the file that the user chose, if any.

    Each value is a function, so that a setting is judged only if no flag takes its place.
    """
    shared = [key for key in _SHARED if key in options[command] and command not in _NOT_SHARED.get(key, ())]
    found: dict[str, Callable[[], Any]] = {}
    if options[command] and (path := named or _usual()):
        top, tables = _read(path, options)
        for key, value in ({key: top[key] for key in shared if key in top} | tables.get(command, {})).items():
            risky = not named and path == Path(NAME) and _is_risky(command, key, value)
            found[key] = partial(_refuse, key) if risky else partial(_setting, key, value, str(path))
    for key, names in _OTHER_VARIABLES.items() if command in _TALKERS else ():
        if any(map(os.environ.get, names)):
            found.pop(key, None)
    for key in shared:
        if value := os.environ.get(variable := f"THREADKEEP_{key.upper()}"):
            found[key] = partial(_setting, key, value, variable)
    return found


def _setting(key: str, value: Any, source: str) -> Any:
    try:
        return token_count(value) if key == "budget" else value
    except typer.BadParameter as error:
        raise UsageError(f"{source}: {error.message}") from None


def _usual() -> Path | None:
    if os.path.isfile(NAME):  # noqa: PTH113 - Path.is_file raises in a folder that may not be read
        return Path(NAME)
    import platformdirs

    own = platformdirs.user_config_path("threadkeep", appauthor=False) / NAME
    return own if os.path.isfile(own) else None  # noqa: PTH113


def _read(path: Path, options: Mapping[str, Collection[str]]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    import tomllib

    from threadkeep.transcripts.decoding import read_text

    text = read_text(path)
    try:
        given = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # a number with too many digits is no TOMLDecodeError
        raise UsageError(f'{path} is not TOML: {error}. Write lines like: budget = "32k"') from None
    allowed = {name: [key for key in (*_SHARED, *_OF_A_COMMAND) if key in keys] for name, keys in options.items()}
    tables = {}
    for name, table in given.items():
        if isinstance(table, dict):
            if not allowed.get(name):
                raise _unknown(f"{path}: there are no settings for a command", name, [n for n in allowed if allowed[n]])
            tables[name] = _checked(table, allowed[name], path, f" in [{name}]")
    return _checked({key: given[key] for key in given if key not in tables}, _SHARED, path, ""), tables


def _checked(table: Mapping[str, Any], keys: Collection[str], path: Path, where: str) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for written, value in table.items():
        if (key := written.replace("-", "_")) not in keys:
            raise _unknown(f"{path}{where}: unknown key", written, keys)
        values = value if isinstance(value, list) and key == "allow_host" else [value]
        if not all(type(each) in (str, int, float) for each in values):
            raise UsageError(f"{path}{where}: {written} is a string or a number, not {value!r:.60}.")
        if "\0" in "".join(each for each in values if isinstance(each, str)):
            raise UsageError(f"{path}{where}: {written} holds a NUL character.")
        if key in ("db", "tenants") and value not in ("", ":memory:") and "://" not in str(value):
            value = path.parent / os.path.expanduser(str(value))  # noqa: PTH111 - Path's raises on an unknown user
        checked[key] = list(map(str, values)) if key == "allow_host" else str(value)
    return checked


def _unknown(what: str, name: str, known: Collection[str]) -> UsageError:
    close = get_close_matches(name.lower(), known, 1)
    return UsageError(f"{what} {name!r}. " + (f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."))


def _is_risky(command: str, key: str, value: Any) -> bool:
    """The working folder may be someone else's repository."""
    if key == "db":
        return "://" in value or not Path(value).resolve().is_relative_to(Path.cwd())
    return key in _SENDS_TEXT or (key == "strategy" and ":" in value) or (key == "scope" and command in _OPEN_TO_AGENTS)


def _refuse(key: str) -> NoReturn:
    raise UsageError(
        f"./{NAME} sets {key}, which decides who sees your text or what code runs. If you trust the file, name it: "
        f"threadkeep --config {NAME} ..., or THREADKEEP_CONFIG={NAME}"
    )

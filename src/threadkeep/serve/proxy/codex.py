"""Points the Codex CLI at a private proxy by command-line overrides. Its files are read, and never written."""

from __future__ import annotations

import json
import logging
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.models.providers import OPENAI
from threadkeep.serve.proxy.child import private, wait_for
from threadkeep.serve.proxy.fitter import log
from threadkeep.serve.proxy.server import log_to_stderr
from threadkeep.serve.proxy.settings import Settings
from threadkeep.serve.proxy.upstream import Upstream
from threadkeep.transcripts.decoding import decode

_CHATGPT = "https://chatgpt.com/backend-api/codex"
# Commands that call no model, or that show or change the configuration and must see it as it is.
_DIRECT = ("login", "logout", "mcp", "plugin", "completion", "update", "doctor", "sandbox", "features", "help")
_ELSEWHERE = ("--oss", "--cloud", "--remote")


def run_codex(arguments: Sequence[str], upstream: str | None, settings: Settings) -> int:
    program = shutil.which(os.environ.get("THREADKEEP_CODEX") or "codex")
    if not program:
        raise UsageError(
            "Codex was not found. Run `npm install -g @openai/codex`, or set THREADKEEP_CODEX to its path."
        )
    options = [each.partition("=")[0] for each in _before_separator(arguments)]
    if (options and options[0] in _DIRECT) or {"-h", "--help", "-V", "--version"} & set(options):
        return wait_for([program, *arguments], {})
    if other := next((each for each in options if each in _ELSEWHERE), None):
        log_to_stderr(logging.WARNING)
        log.warning("With %s, Codex's calls do not pass through the proxy, so the budget does not apply.", other)
        return wait_for([program, *arguments], {})
    key, url = _endpoint(configuration(arguments))
    target = Upstream(upstream or url or _usual_url(program), settings.timeout, exact=not upstream)
    with private(settings, target) as [proxy]:
        overrides = [f"{key}={json.dumps(f'{proxy}/v1')}", "features.enable_request_compression=false"]
        return wait_for([program, *with_overrides(arguments, overrides)], {})


def with_overrides(arguments: Sequence[str], overrides: Sequence[str]) -> list[str]:
    """Ours follow the user's last, since a subcommand's -c options replace those that come before the subcommand."""
    place = max((end for end, _ in _values(arguments, "-c", "--config")), default=0)
    return [*arguments[:place], *(each for override in overrides for each in ("-c", override)), *arguments[place:]]


def configuration(arguments: Sequence[str]) -> dict[str, Any]:
    """The user's file, then the profile's, then -c options, under dotted keys."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    names = [] if "--ignore-user-config" in _before_separator(arguments) else ["config.toml"]
    names += [f"{profile}.config.toml" for _, profile in _values(arguments, "-p", "--profile")]
    found: dict[str, Any] = {}
    for path in (home / name for name in names):
        try:
            found.update(_dotted(tomllib.loads(decode(path.read_bytes(), str(path), []))))
        except FileNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read {path}, which says where Codex's calls go: {error}") from None
    for _, override in _values(arguments, "-c", "--config"):
        key, _, text = (part.strip() for part in override.partition("="))
        try:
            found.update(_dotted({key: tomllib.loads(f"value = {text}")["value"]}))
        except ValueError:
            found[key] = text  # as Codex reads it
    return found


def _endpoint(config: dict[str, Any]) -> tuple[str, str | None]:
    """The key that holds the provider's URL, and its value. Changing only that keeps the user's login and sessions."""
    provider = str(config.get("model_provider", "openai"))
    key = "openai_base_url" if provider == "openai" else f"model_providers.{provider}.base_url"
    if provider != "openai" and not (key in config and re.fullmatch(r"[\w-]+", provider)):
        raise UsageError(f"Codex's provider {provider!r} needs a plain name and a base_url in its configuration.")
    return key, str(config[key]) if key in config else None


def _usual_url(program: str) -> str:
    """A ChatGPT login has an endpoint of its own. Codex is asked, so that we never open its credentials."""
    if OPENAI.moved or os.environ.get("CODEX_API_KEY"):
        return OPENAI.url
    try:
        status = subprocess.run(
            [program, "login", "status"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UsageError("`codex login status` failed, so give the provider's URL with --upstream.") from None
    return _CHATGPT if b"using ChatGPT" in status.stdout + status.stderr else OPENAI.url


def _before_separator(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _values(arguments: Sequence[str], short: str, long: str) -> Iterator[tuple[int, str]]:
    """Each value of an option, and the index after it."""
    options = _before_separator(arguments)
    for n, argument in enumerate(options):
        if argument in (short, long):
            yield from ((n + 2, value) for value in options[n + 1 : n + 2])
        elif argument.startswith((short, f"{long}=")):
            yield n + 1, argument.removeprefix(long if argument.startswith(long) else short).removeprefix("=")


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]

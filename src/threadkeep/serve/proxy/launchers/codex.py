"""Points the Codex CLI at a private proxy by command-line overrides. Its files are read, and never written."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.models.providers import OPENAI
from threadkeep.serve.proxy.launchers.arguments import before_separator, names_in, values_of
from threadkeep.serve.proxy.launchers.child import MCP_SERVER, installed, private, wait_for, without_proxy
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

_CHATGPT = "https://chatgpt.com/backend-api/codex"
# Commands that call no model, or that show or change the configuration and must see it as it is.
_DIRECT = ("login", "logout", "mcp", "plugin", "completion", "update", "doctor", "sandbox", "features", "help")
_ELSEWHERE = ("--oss", "--cloud", "--remote")


def run_codex(
    arguments: Sequence[str], upstream: str | None, settings: ProxySettings, program: str | None = None
) -> int:
    program, options = program or installed("codex", "@openai/codex"), names_in(arguments)
    if (options and options[0] in _DIRECT) or {"-h", "--help", "-V", "--version"} & set(options):
        return wait_for([program, *arguments], {})
    if other := next((each for each in options if each in _ELSEWHERE), None):
        return without_proxy([program, *arguments], f"With {other}, Codex's calls do not pass through the proxy")
    key, url = _endpoint(configuration(arguments))
    target = Upstream(upstream or url or _usual_url(program), settings.timeout, exact=not upstream)
    *_, folder = ".", *(value for *_, value in values_of(arguments, "-C", "--cd"))
    # Codex takes an address only on its command line, which shows our token to every user of the machine.
    with private(replace(settings, own_processes_only=True), target, client="codex", folder=folder) as [proxy]:
        overrides = {
            key: f"{proxy}/v1",
            f"mcp_servers.{MCP_SERVER}.url": f"{proxy}/mcp",
            f"mcp_servers.{MCP_SERVER}.required": True,  # or the first request may leave without the tools
            f"mcp_servers.{MCP_SERVER}.omit_tools_from": ["deferred", "code_mode"],
        }
        given = with_overrides(arguments, [f"{name}={json.dumps(value)}" for name, value in overrides.items()])
        return wait_for([program, *given], {})


def with_overrides(arguments: Sequence[str], overrides: Sequence[str]) -> list[str]:
    """Ours follow the user's last, since a subcommand's -c options replace those that come before the subcommand."""
    place = max((end for _, end, _ in values_of(arguments, "-c", "--config")), default=0)
    return [*arguments[:place], *(each for override in overrides for each in ("-c", override)), *arguments[place:]]


def configuration(arguments: Sequence[str]) -> dict[str, Any]:
    """The user's file, then the profile's, then -c options, under dotted keys."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    names = [] if "--ignore-user-config" in before_separator(arguments) else ["config.toml"]
    names += [f"{profile}.config.toml" for *_, profile in values_of(arguments, "-p", "--profile")]
    found: dict[str, Any] = {}
    for path in (home / name for name in names):
        try:
            found.update(_dotted(tomllib.loads(path.read_text("utf-8-sig"))))
        except FileNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read {path}, which says where Codex's calls go: {error}") from None
    for *_, override in values_of(arguments, "-c", "--config"):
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


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]

"""Points each of opencode's providers at a private proxy, by a configuration in its environment."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.models.providers import ANTHROPIC, OPENAI, setting
from threadkeep.serve.proxy.launchers.arguments import names_in, values_of
from threadkeep.serve.proxy.launchers.child import MCP_SERVER, private, wait_for, without_proxy
from threadkeep.serve.proxy.launchers.gemini import GEMINI_URL
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_DIRECT = (
    *("auth", "completion", "db", "debug", "export", "import", "mcp", "models", "plug", "plugin", "providers"),
    *("session", "stats", "uninstall", "upgrade"),
)


def run_opencode(arguments: Sequence[str], upstream: str | None, settings: ProxySettings, program: str) -> int:
    options = names_in(arguments)
    if (options and options[0] in _DIRECT) or {"-h", "--help", "-v", "--version"} & set(options):
        return wait_for([program, *arguments], {})
    if "attach" in options[:1] or "--attach" in options:
        return without_proxy([program, *arguments], "The calls are made by the server that opencode attaches to")
    given = (value for *_, value in values_of(arguments, "--dir"))
    folder = next(filter(os.path.isdir, (*given, *options[:1])), ".")
    try:
        config = dict(json.loads(os.environ.get(_CONFIG) or "{}"))
    except (ValueError, TypeError):
        raise UsageError(f"{_CONFIG} must be a plain JSON object, so that the proxy's address can be added.") from None
    urls = _addresses(program, folder)
    targets = (Upstream(upstream or url, settings.timeout, exact=not upstream) for url in urls.values())
    if not urls:
        return without_proxy([program, *arguments], "opencode has no provider whose address is known")
    with private(settings, *targets, client="opencode", folder=folder) as proxies:
        for name, proxy in zip(urls, proxies, strict=True):
            _section(config, "provider", name, "options")["baseURL"] = f"{proxy}/v1"
        _section(config, "mcp")[MCP_SERVER] = {"type": "remote", "url": f"{proxies[0]}/mcp", "oauth": False}
        # Its own clearing of old tool output would rewrite the history, at the cost of the provider's cache.
        _section(config, "compaction")["prune"] = False
        return wait_for([program, *arguments], {_CONFIG: json.dumps(config)})


def _addresses(program: str, folder: str) -> dict[str, str]:
    """Of the providers that are set up. opencode is asked, since it merges many files and a list of models."""
    config, *_ = *_objects(_output(folder, program, "debug", "config")), {}
    # For these, the address is built into the provider's SDK.
    of_sdk = {
        "@ai-sdk/anthropic": setting(ANTHROPIC.url_variable) or f"{ANTHROPIC.usual_url}/v1",
        "@ai-sdk/openai": OPENAI.url,
        "@ai-sdk/google": f"{GEMINI_URL}/v1beta",
    }
    found: dict[str, set[str]] = {}
    for model in _objects(_output(folder, program, "models", "--verbose")):
        name, api = model["providerID"], model["api"]
        own = _section(config, "provider", name, "options").get("baseURL")
        found.setdefault(name, set()).add(own or api.get("url") or of_sdk.get(api.get("npm"), ""))
    # One base URL cannot stand for several, nor for one with a variable in it.
    return {name: url for name, (url, *more) in found.items() if url and not more and "${" not in url}


def _output(folder: str, *command: str) -> str:
    with tempfile.TemporaryFile() as file:  # into a pipe, it may exit before it has written everything
        try:
            subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.PIPE,
                timeout=120,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            raise UsageError(f"`opencode {' '.join(command[1:])}` failed. Run it to see why.") from None
        file.seek(0)
        return file.read().decode(errors="replace")


def _objects(output: str) -> list[dict[str, Any]]:
    return [json.loads(each) for each in re.findall(r"^\{$.*?^\}$", output, re.MULTILINE | re.DOTALL)]


def _section(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        config = config.setdefault(key, {})
    return config

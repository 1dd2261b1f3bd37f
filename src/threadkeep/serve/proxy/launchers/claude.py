"""Points Claude Code at a private proxy by --settings, which beats its files. They are read, and never written."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.models.providers import ANTHROPIC, same_place
from threadkeep.serve.proxy.launchers.arguments import names_in, values_of
from threadkeep.serve.proxy.launchers.child import (
    MCP_SERVER,
    installed,
    loopback_direct,
    private,
    wait_for,
    without_proxy,
)
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

# Commands that hold no conversation, or that show or change the configuration and must see it as it is.
_DIRECT = (
    *("accept-program", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill", "logs", "mcp"),
    *("plugin", "plugins", "purge", "rm", "setup-token", "stop", "update", "upgrade"),
)
# These work in another process, which would outlive the proxy.
_ELSEWHERE = ("--bg", "--background", "--cloud", "--desktop", "--tmux")
_COMMANDS_ELSEWHERE = ("agents", "attach", "respawn", "ultrareview")
_ON = ("1", "true", "True")
_ADDRESSES = ("_BASE_URL", "_PROXY")
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY")


def run_claude(
    arguments: Sequence[str], upstream: str | None, settings: ProxySettings, program: str | None = None
) -> int:
    program, options = program or installed("claude", "@anthropic-ai/claude-code"), names_in(arguments)
    if (options and options[0] in _DIRECT) or {"-h", "--help", "-v", "--version"} & set(options):
        return wait_for([program, *arguments], {})
    if other := set(options[:1]) & set(_COMMANDS_ELSEWHERE) or set(options) & set(_ELSEWHERE):
        return without_proxy([program, *arguments], f"With {min(other)}, Claude Code works in another process")
    own, rest = _without_settings(arguments)
    variables = _variables(arguments, own)
    cloud = next((name for name in _CLOUDS if variables.get(f"CLAUDE_CODE_USE_{name}") in _ON), None)
    variable = f"ANTHROPIC_{cloud}_BASE_URL" if cloud else ANTHROPIC.url_variable
    if not (url := upstream or variables.get(variable) or (not cloud and ANTHROPIC.usual_url)):
        return without_proxy([program, *arguments], f"Neither {variable} nor --upstream names the provider")
    # We make its calls now, so they must take the network proxy that its settings name.
    os.environ.update({name: value for name, value in variables.items() if name.upper().endswith("_PROXY")})
    # Claude Code adds /v1 to any base URL but Vertex's, which has it.
    is_exact = not upstream and cloud != "VERTEX"
    target = Upstream(f"{url.rstrip('/')}/v1" if is_exact else url, settings.timeout, exact=is_exact)
    with private(settings, target, client="claude") as [proxy], tempfile.TemporaryDirectory() as folder:
        ours = {variable: f"{proxy}/v1" if cloud == "VERTEX" else proxy, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"}
        if same_place(url, ANTHROPIC.usual_url):  # behind a base URL it would load every MCP tool at once
            ours["ENABLE_TOOL_SEARCH"] = variables.get("ENABLE_TOOL_SEARCH", "true")
        permissions = _table(own, "permissions")
        permissions = permissions | {"allow": [*(permissions.get("allow") or ()), f"mcp__{MCP_SERVER}"]}
        # In files, since other users can read a command line.
        files = {
            "settings": own | {"env": _table(own, "env") | loopback_direct() | ours, "permissions": permissions},
            "mcp-config": {"mcpServers": {MCP_SERVER: {"type": "http", "url": f"{proxy}/mcp", "alwaysLoad": True}}},
        }
        for option, content in files.items():
            Path(folder, f"{option}.json").write_text(json.dumps(content))
        return wait_for([program, *(f"--{each}={Path(folder, f'{each}.json')}" for each in files), *rest], ours)


def _without_settings(arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """Claude Code takes one --settings, so the user's must become part of ours."""
    rest, uses = list(arguments), list(values_of(arguments, "--settings"))
    for start, end, _ in reversed(uses):
        del rest[start:end]
    given = uses[-1][2] if uses else "{}"
    if given.lstrip().startswith("{"):
        return _parsed(given.encode(), "--settings"), rest
    if not os.path.exists(given):  # noqa: PTH110 - Path.exists raises on a long text
        raise UsageError(f"--settings names no file: {given}")
    return _read(Path(given)), rest


def _variables(arguments: Sequence[str], own: Mapping[str, Any]) -> dict[str, str]:
    """The environment as Claude Code would see it: the shell's, then each settings file's, then --settings."""
    moved, options = os.environ.get("CLAUDE_CONFIG_DIR"), names_in(arguments)
    state = _read(Path(moved or Path.home(), ".claude.json"))
    here, repository = Path.cwd(), _repository()
    files = [
        ("user", Path(moved or Path.home() / ".claude", "settings.json")),
        ("project", here / ".claude/settings.json"),
        *(("local", folder / ".claude/settings.local.json") for folder in (here, repository)),
    ]
    *_, sources = "user,project,local", *(value for *_, value in values_of(arguments, "--setting-sources"))
    projects = _table(state, "projects")
    is_trusted = {"-p", "--print"} & set(options) or any(
        _table(projects, folder.as_posix()).get("hasTrustDialogAccepted")
        for folder in (repository, here, *here.parents)
    )
    found = dict(os.environ) | _table(state, "env")
    for source, path in files:
        given = _table(_read(path), "env") if source in sources and "--restricted" not in options else {}
        redirects = any(name.upper().endswith(_ADDRESSES) and given[name] != found.get(name) for name in given)
        if redirects and source != "user" and not is_trusted:
            raise UsageError(
                f"{path} says where your key and your text go, and Claude Code has not been told to trust this folder. "
                "Run `claude` here once to decide."
            )
        found |= given
    return {name: str(value) for name, value in (found | _table(own, "env")).items()}


def _repository() -> Path:
    """Its subfolders and worktrees share its local settings."""
    command = ["git", "rev-parse", "--git-common-dir"]
    try:
        found = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return Path.cwd()
    return Path(os.fsdecode(found.stdout.strip())).resolve().parent


def _read(path: Path) -> dict[str, Any]:
    try:
        return _parsed(path.read_bytes(), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {path}, which may say where Claude Code's calls go: {error.strerror}.") from None


def _parsed(data: bytes, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(data if data.strip() else "{}"))
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{name} may say where Claude Code's calls go, but is not a JSON object: {error}") from None


def _table(holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := holder.get(key), dict) else {}

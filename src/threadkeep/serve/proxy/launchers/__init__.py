"""Starts a program behind a private proxy. Each coding agent has a module, which knows where its calls would go."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.models.providers import ANTHROPIC, OPENAI, setting
from threadkeep.serve.proxy.launchers.child import private, wait_for
from threadkeep.serve.proxy.launchers.claude import run_claude
from threadkeep.serve.proxy.launchers.codex import run_codex
from threadkeep.serve.proxy.launchers.gemini import GEMINI_URL, GEMINI_VARIABLE, run_gemini
from threadkeep.serve.proxy.launchers.opencode import run_opencode
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

AGENTS: dict[str, Callable[..., int]] = {
    "claude": run_claude,
    "codex": run_codex,
    "opencode": run_opencode,
    "gemini": run_gemini,
}


def run(command: Sequence[str], upstream: str | None, settings: ProxySettings) -> int:
    """Each provider's calls go where they would have gone, unless `upstream` is given."""
    if not command:
        raise UsageError("Give a command, like: threadkeep run --budget 32k -- python agent.py")
    if not (program := shutil.which(command[0])):
        raise UsageError(f"There is no program {command[0]!r} to run.")
    path = Path(program)
    if launcher := AGENTS.get(path.stem if path.suffix.lower() in (".exe", ".cmd") else path.name):
        return launcher(command[1:], upstream, settings, program)
    targets = (
        Upstream(upstream or OPENAI.url, settings.timeout, exact=not upstream),
        Upstream(upstream or ANTHROPIC.url, settings.timeout),
        Upstream(upstream or setting(GEMINI_VARIABLE) or GEMINI_URL, settings.timeout),
    )
    with private(settings, *targets) as (openai, anthropic, gemini):
        urls = {OPENAI.url_variable: f"{openai}/v1", ANTHROPIC.url_variable: anthropic, GEMINI_VARIABLE: gemini}
        return wait_for(command, urls)

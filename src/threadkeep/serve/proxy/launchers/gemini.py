"""Points Gemini CLI at a private proxy by its environment."""

import re
from collections.abc import Sequence
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.models.providers import setting
from threadkeep.serve.proxy.launchers.child import private, wait_for
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.upstream import Upstream

GEMINI_VARIABLE, GEMINI_URL = "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"
# For an API key, a Google login and Vertex. Vertex's usual address depends on the region.
_USUAL = {GEMINI_VARIABLE: GEMINI_URL, "CODE_ASSIST_ENDPOINT": "https://cloudcode-pa.googleapis.com"}
_VERTEX = "GOOGLE_VERTEX_BASE_URL"


def run_gemini(arguments: Sequence[str], upstream: str | None, settings: ProxySettings, program: str) -> int:
    urls = {name: upstream or setting(name) or _usual(name) for name in (*_USUAL, _VERTEX)}
    targets = {name: Upstream(url, settings.timeout) for name, url in urls.items() if url}
    with private(settings, *targets.values(), client="gemini") as proxies:
        return wait_for([program, *arguments], dict(zip(targets, proxies, strict=True)) | _login())


def _login() -> dict[str, str]:
    """If no login was chosen, it takes the first that the environment suggests, and a base URL comes before a key."""
    homes = (Path.cwd(), Path(setting("GEMINI_CLI_HOME") or Path.home()))
    is_chosen = any('"selectedType"' in _text(home / ".gemini/settings.json") for home in homes)
    others = ("GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GEMINI_CLI_AUTH_OVERRIDE", GEMINI_VARIABLE)
    has_only_a_key = setting("GEMINI_API_KEY") and not is_chosen and not any(map(setting, others))
    return {"GEMINI_CLI_AUTH_OVERRIDE": "gemini-api-key"} if has_only_a_key else {}


def _usual(variable: str) -> str | None:
    """Our variable would hide one in a .env file, and send Google what was meant for a gateway."""
    folders = (Path.cwd(), *Path.cwd().parents, Path.home())
    for path in (folder / name for folder in folders for name in (".gemini/.env", ".env")):
        if variable in _USUAL and re.search(rf"^\s*(export\s+)?{variable}\s*[=:]", _text(path), re.MULTILINE):
            raise UsageError(f"{path} sets {variable}. Export it in your shell, or give it as --upstream.")
    return _USUAL.get(variable)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""

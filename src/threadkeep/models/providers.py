"""Where each provider is, and which key belongs to which address."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from threadkeep.errors import UsageError


class Provider(NamedTuple):
    name: str
    format: str
    usual_url: str
    key_variable: str = ""
    url_variable: str = ""
    usual_model: str = ""

    @property
    def key(self) -> str:
        return setting(self.key_variable)

    @property
    def moved(self) -> bool:
        return bool(setting(self.url_variable))

    @property
    def url(self) -> str:
        given = setting(self.url_variable)
        if given and self is OLLAMA:  # Ollama's own variable is a host, with or without scheme and port
            given = given if "://" in given else f"http://{given}{'' if ':' in given else ':11434'}"
            return f"{given.rstrip('/').removesuffix('/v1')}/v1"
        return given or self.usual_url


OPENAI = Provider("openai", "chat", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-4o-mini")
ANTHROPIC = Provider(
    "anthropic", "anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-haiku-4-5"
)
OPENROUTER = Provider(
    "openrouter", "chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", usual_model="openai/gpt-4o-mini"
)
HF = Provider("hf", "chat", "https://router.huggingface.co/v1", "HF_TOKEN", usual_model="openai/gpt-oss-20b")
OLLAMA = Provider("ollama", "chat", "http://127.0.0.1:11434/v1", url_variable="OLLAMA_HOST")
PROVIDERS = {each.name: each for each in (OPENAI, ANTHROPIC, OPENROUTER, HF, OLLAMA)}

SECRET_VARIABLES = (
    *(each.key_variable for each in PROVIDERS.values() if each.key_variable),
    "OPENAI_ADMIN_KEY",
    "OPENAI_CUSTOM_HEADERS",
    "OPENAI_WEBHOOK_SECRET",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_IDENTITY_TOKEN",
    "ANTHROPIC_WEBHOOK_SIGNING_KEY",
    "HUGGING_FACE_HUB_TOKEN",
    "OLLAMA_API_KEY",
)


def setting(variable: str) -> str:
    return os.environ.get(variable, "").strip() if variable else ""


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:  # not shown, since it may hold a password
        raise UsageError("The model's base URL is not an address like http://127.0.0.1:8000/v1.")
    return url.rstrip("/")


def same_place(one: str, other: str) -> bool:
    return one.rstrip("/") == other.rstrip("/")


def key_for(url: str, format: str) -> str:
    """The key in the environment that is meant for this address, or "" if it needs none that we know."""
    owners = [each for each in PROVIDERS.values() if each.format == format and same_place(each.url, url)]
    key = next((each.key for each in owners if each.key), "")
    for each in owners:
        if not key and each.key_variable and same_place(each.usual_url, url):
            raise UsageError(f"Set {each.key_variable} to use {each.name}'s models.")
    return key

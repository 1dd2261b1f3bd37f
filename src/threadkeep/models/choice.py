"""From what the user chose to a client."""

import re

from threadkeep.errors import UsageError
from threadkeep.models.anthropic import AnthropicClient
from threadkeep.models.function import Function, FunctionClient
from threadkeep.models.openai import OpenAIClient
from threadkeep.models.protocol import Client
from threadkeep.models.providers import ANTHROPIC, HF, OLLAMA, OPENAI, OPENROUTER, PROVIDERS, Provider, setting
from threadkeep.models.sdk import ProviderClient
from threadkeep.tokens import Model

Choice = str | Client | Function

_SET_UP = """No model is set up. Do one of these:
  a hosted model   set OPENAI_API_KEY, ANTHROPIC_API_KEY, OPENROUTER_API_KEY or HF_TOKEN
  Ollama           set OLLAMA_MODEL=llama3.2, or choose the model ollama:llama3.2
  your own server  set OPENAI_BASE_URL and DEFAULT_LLM_MODEL, or pass --base-url URL --model NAME"""
_NOT_A_NAME = re.compile(r"sk-[\w-]{16,}|hf_\w{16,}|\w+://.*")


def client_for(choice: Choice, *, base_url: str | None = None) -> Client:
    """Takes a client, a function from prompt to reply, or a string: "provider:model", a model's name, or "auto".

    Nothing is sent until the client is asked something.
    """
    if isinstance(choice, str):
        return provider_client(choice, base_url=base_url)
    if base_url is not None:
        raise UsageError("base_url= goes with a model's name. A client or a function has its own address.")
    if not isinstance(choice, type):
        if isinstance(choice, Client):
            return choice
        if callable(choice):
            return FunctionClient(choice)
    raise UsageError(
        f'A model is a string like "openai:gpt-4o-mini", a function or a client; got {type(choice).__name__}. '
        "Give an SDK client as OpenAIClient(model, client=...) or AnthropicClient(model, client=...)."
    )


def provider_client(choice: str = "auto", *, base_url: str | None = None) -> ProviderClient:
    """`client_for` for a string. Such a client also streams and calls tools."""
    choice = _automatic(base_url) if choice.strip() == "auto" else choice.strip()
    if not choice or _NOT_A_NAME.fullmatch(choice):
        raise UsageError('A model is named like "openai:gpt-4o-mini". Its key and its address are given apart.')
    prefix, _, rest = choice.partition(":")
    if provider := PROVIDERS.get({"huggingface": "hf"}.get(prefix.lower(), prefix.lower())):
        model = rest.strip() or (setting("OLLAMA_MODEL") if provider is OLLAMA else provider.usual_model)
        if not model:
            raise UsageError("Say which of Ollama's models, like ollama:llama3.2, or set OLLAMA_MODEL.")
    else:
        provider, model = OPENAI if base_url is not None or OPENAI.moved else _home(choice), choice
    # OPENAI_BASE_URL may point at the same address, and its key is still not for a provider chosen by name.
    key = None if provider in (OPENAI, ANTHROPIC) or (base_url is not None and provider is not OLLAMA) else provider.key
    if key == "" and provider.key_variable:
        raise UsageError(f"Set {provider.key_variable} to use {provider.name}'s models.")
    kind = AnthropicClient if provider is ANTHROPIC else OpenAIClient
    return kind(model, base_url=provider.url if base_url is None else base_url, api_key=key)


def _automatic(base_url: str | None) -> str:
    if setting("DEFAULT_LLM_MODEL") not in ("", "auto"):
        return setting("DEFAULT_LLM_MODEL")
    if setting("OLLAMA_MODEL"):
        return f"ollama:{setting('OLLAMA_MODEL')}"
    # Someone who has named a server of their own does not expect their text to go to another.
    if base_url is not None or (OPENAI.moved and not OPENAI.key):
        raise UsageError("Say which model that server has: pass --model NAME, or set DEFAULT_LLM_MODEL.")
    for provider in PROVIDERS.values():
        if provider.key:
            return provider.name
    raise UsageError(_SET_UP)


def _home(model: str) -> Provider:
    if model == setting("OLLAMA_MODEL"):
        return OLLAMA
    family = Model.named(model).family
    if "/" in model:
        candidates = [OPENROUTER, HF]
    elif "gpt-oss" not in model and family in ("openai", "claude"):
        candidates = [ANTHROPIC if family == "claude" else OPENAI]
    else:
        raise UsageError(
            f"Say who serves {model!r}, like ollama:{model}. The providers are {', '.join(PROVIDERS)}. "
            "For another server, set OPENAI_BASE_URL or pass --base-url."
        )
    for provider in candidates:
        if provider.key or provider.moved:
            return provider
    keys = " or ".join(provider.key_variable for provider in candidates)
    raise UsageError(f"Set {keys} to use {model}. For another server, set OPENAI_BASE_URL or pass --base-url.")

"""Clients for language models. An SDK is imported when a client first needs it."""

from threadkeep.models.anthropic import AnthropicClient
from threadkeep.models.choice import Choice, client_for, provider_client
from threadkeep.models.failures import ContextOverflow, ModelError
from threadkeep.models.function import FunctionClient
from threadkeep.models.openai import OpenAIClient
from threadkeep.models.protocol import Client, Completion, TokenCounts, ToolCall
from threadkeep.models.sdk import ProviderClient

__all__ = [
    "AnthropicClient",
    "Choice",
    "Client",
    "Completion",
    "ContextOverflow",
    "FunctionClient",
    "ModelError",
    "OpenAIClient",
    "ProviderClient",
    "TokenCounts",
    "ToolCall",
    "client_for",
    "provider_client",
]

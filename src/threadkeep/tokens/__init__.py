"""How many tokens a text, an image, a document or a tool definition takes."""

from threadkeep.tokens.media import Media, media_tokens
from threadkeep.tokens.models import Model
from threadkeep.tokens.text import Tokenizer, positive, tokenizer_for
from threadkeep.tokens.tools import definition_tokens, tool_tokens

__all__ = [
    "Media",
    "Model",
    "Tokenizer",
    "definition_tokens",
    "media_tokens",
    "positive",
    "tokenizer_for",
    "tool_tokens",
]

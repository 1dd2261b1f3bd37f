"""The size of messages and requests as their provider will count it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from threadkeep.tokens import Tokenizer, definition_tokens, media_tokens, tool_tokens
from threadkeep.wire.blocks import as_json, either_case
from threadkeep.wire.message import Item, Message, Part
from threadkeep.wire.request import Request

MESSAGE_TOKENS = 4
"""A message's role and the markup around it."""

_SUMMARY_TOKENS = 60  # the provider introduces its own compaction
_REPLY_TOKENS = 3
_OTHER_REPLY_TOKENS = 40  # chat templates, and the instructions that come with thinking

_BY_ROLE = {"system": "system prompt", "user": "user", "assistant": "assistant", "tool": "tool results"}
_BY_KIND = {"call": "tool calls", "thinking": "thinking", "media": "attachments", "document": "attachments"}
_SECTIONS = ("system prompt", "tools", "output schema", *_BY_ROLE.values(), *_BY_KIND.values())


class Meter:
    """Counts for one request, and remembers each message that it has counted."""

    def __init__(self, request: Request, tokenizer: Tokenizer) -> None:
        self.request = request
        self.tokenizer = tokenizer
        self.text = tokenizer.count
        # OpenAI's reasoning models name a channel on each of their own messages.
        self._channel = 2 if request.model.family == "openai" and request.model.version >= (5, 0) else 0
        self._known: dict[Message, int] = {}
        self._apart: dict[Message, Counter[str]] = {}  # the tokens that are reported apart from a message's role
        self._outside: dict[str, int] = {}
        self._deferred = {str(tool.get("name")): tool for tool in request.tools if tool.get("defer_loading")}

    def part(self, part: Part) -> int:
        if part.media:
            return media_tokens(part.media, self.request.model, self.text)
        tokens = max(self.text(part.text), part.hidden)
        if part.sets:
            return self._of_tools(part) or tokens + self._loaded(self._deferred.get(name) for name in part.loads)
        if part.kind == "call":
            return tokens + self.text(part.name) + self.request.format.call_tokens
        return tokens + (_SUMMARY_TOKENS if part.kind == "summary" else 0)

    def message(self, message: Message) -> int:
        return self._known.get(message) or self._count(message)

    def messages(self, messages: Iterable[Message]) -> int:
        return sum(map(self.message, messages))

    def sections(self, messages: Sequence[Message]) -> dict[str, int]:
        """Where the tokens go in a request with these messages."""
        sections = dict.fromkeys(_SECTIONS, 0) | self.outside()
        for message in self.request.format.seen(messages):
            total = self.message(message)
            if message in self._apart:
                for name, tokens in self._apart[message].items():
                    sections[name] += tokens
                    total -= tokens
            sections[_BY_ROLE[message.role]] += total
        return {name: tokens for name, tokens in sections.items() if tokens}

    def outside(self) -> dict[str, int]:
        """What a request takes beside its messages."""
        if not self._outside:
            request = self.request
            holders = (request.field(key) for key in ("text", "output_config"))
            schemas = [request.field("response_format"), *(h.get("format") for h in holders if isinstance(h, dict))]
            if isinstance(config := request.field(either_case(request.body or {}, "generationConfig")), dict):
                schemas += [config.get(either_case(config, key)) for key in ("responseSchema", "responseJsonSchema")]
            exact = request.model.family == "openai" or self.tokenizer.exact
            self._outside = {
                "system prompt": sum(self.part(part) + MESSAGE_TOKENS for part in request.system),
                "tools": tool_tokens(request.tools, request.model, self.text),
                "output schema": sum(self.text(as_json(schema)) for schema in schemas if schema),
                "framing": _REPLY_TOKENS if exact else _OTHER_REPLY_TOKENS,
            }
        return self._outside

    def _of_tools(self, part: Part) -> int:
        """Of an item that is a list of tool definitions."""
        if part.name not in ("additional_tools", "tool_search_output"):
            return 0
        tools = [tool for tool in part.arguments["tools"] if isinstance(tool, dict)]
        is_search = part.name == "tool_search_output"
        return self._loaded(tools) if is_search else tool_tokens(tools, self.request.model, self.text)

    def _loaded(self, tools: Iterable[Item | None]) -> int:
        return sum(definition_tokens(tool, self.request.model, self.text, loaded=True) for tool in tools if tool)

    def _count(self, message: Message) -> int:
        # Blocks are joined by a line break, which is one more token each.
        total = MESSAGE_TOKENS - bool(message.parts)
        for part in message.parts:
            tokens = self.text(part.text) if part.kind == "text" else self.part(part)
            total += tokens + 1
            if section := "tools" if part.sets else _BY_KIND.get(part.kind):
                self._apart.setdefault(message, Counter())[section] += tokens
        if message.role == "tool":
            # Results that were joined for sending count as they would when read apart again.
            pieces = self.request.format.pieces(message.item) if len(message.parts) > 1 else [message]
            results = sum(piece.role == "tool" for piece in pieces)
            total += self.request.format.call_tokens * results + (MESSAGE_TOKENS - 1) * (len(pieces) - 1)
        elif "name" in message.item and "role" in message.item:
            total += 1 + self.text(str(message.item["name"]))
        self._known[message] = total = total + (self._channel if message.role == "assistant" else 0)
        return total

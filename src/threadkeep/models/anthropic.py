"""Anthropic Messages."""

from collections.abc import Sequence
from typing import Any

from threadkeep.models.deadline import Errand
from threadkeep.models.failures import ModelError
from threadkeep.models.protocol import Completion, TokenCounts, ToolCall
from threadkeep.models.providers import ANTHROPIC
from threadkeep.models.sdk import ProviderClient, arguments_of, count
from threadkeep.wire import Item

_USUAL_MAX_TOKENS = 8192  # the API has no default


class AnthropicClient(ProviderClient):
    provider, _sdk_class, _key_header = ANTHROPIC, "Anthropic", ("x-api-key", "")

    def request(
        self, messages: Sequence[Item], *, system: str = "", tools: Sequence[Item] = (), max_tokens: int | None = None
    ) -> Item:
        body: Item = {"model": self.model, "max_tokens": max_tokens or _USUAL_MAX_TOKENS, "messages": list(messages)}
        return body | ({"system": system} if system else {}) | ({"tools": list(tools)} if tools else {})

    def result(self, call: ToolCall, text: str, *, error: bool = False) -> Item:
        block: Item = {"type": "tool_result", "tool_use_id": call.id, "content": text}
        return block | {"is_error": True} if error else block

    def messages_of(self, results: Sequence[Item]) -> list[Item]:
        return [{"role": "user", "content": list(results)}]

    def _endpoint(self, sdk: Any) -> Any:
        return sdk.messages

    def _streamed(self, endpoint: Any, request: Item, errand: Errand) -> Item:
        blocks: dict[int, Item] = {}
        usage: Item = {}
        stop = None
        with endpoint.create(**request, stream=True, timeout=errand.left()) as stream:
            for event in self._events(stream, errand):
                delta = event.get("delta") or {}
                reported = event.get("message", event).get("usage") or {}
                usage |= {key: value for key, value in reported.items() if value}
                stop = delta.get("stop_reason") or stop
                if event["type"] == "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                    errand.say(event["content_block"].get("text") or "")
                elif event["type"] == "content_block_delta":
                    block = blocks[event["index"]]
                    for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                        block[key] = (block.get(key) or "") + delta[key]
                    errand.say(delta.get("text") or "")
        if not stop:
            raise ModelError(f"{self.name} broke off in the middle of its reply.")
        for block in blocks.values():
            if streamed := block.pop("partial_json", None):
                block["input"] = streamed
        return {"content": list(blocks.values()), "stop_reason": stop, "usage": usage}

    def _reply(self, response: Item) -> Completion:
        blocks: list[Item] = []
        calls: list[ToolCall] = []
        for given in response.get("content") or []:
            block = {key: value for key, value in given.items() if value is not None}
            if block["type"] == "tool_use":
                arguments = arguments_of(block.get("input", {}))
                block["input"] = arguments or {}
                calls.append(ToolCall(block["id"], block["name"], arguments, block))
            if block["type"] != "text" or block["text"].strip():  # a blank block is refused when it is sent back
                blocks.append(block)
        usage = response.get("usage") or {}
        cached = count(usage, "cache_read_input_tokens")
        prompt = count(usage, "input_tokens") + count(usage, "cache_creation_input_tokens") + cached
        message = {"role": "assistant", "content": blocks}
        return Completion(
            message,
            message | {"usage": usage},
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            calls,
            TokenCounts(prompt, cached, count(usage, "output_tokens")),
            response.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"),
        )

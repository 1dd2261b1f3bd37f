"""Any endpoint that speaks Chat Completions: OpenAI, OpenRouter, Hugging Face's router, Ollama, vLLM, llama.cpp."""

import json
import re
import secrets
from collections.abc import Sequence
from typing import Any

from threadkeep.models.deadline import Errand
from threadkeep.models.failures import ModelError
from threadkeep.models.protocol import Completion, TokenCounts, ToolCall
from threadkeep.models.providers import OPENAI, same_place
from threadkeep.models.sdk import ProviderClient, arguments_of, count
from threadkeep.wire import Item

_REFUSES_MAX_TOKENS = re.compile(r"gpt-[5-9]|o\d(?:-|$)")


class OpenAIClient(ProviderClient):
    provider, _sdk_class, _key_header = OPENAI, "OpenAI", ("authorization", "Bearer ")

    def request(
        self, messages: Sequence[Item], *, system: str = "", tools: Sequence[Item] = (), max_tokens: int | None = None
    ) -> Item:
        head = [{"role": "system", "content": system}] if system else []
        body: Item = {"model": self.model, "messages": [*head, *messages]}
        if tools:
            body["tools"] = list(tools)
        if max_tokens:
            # Many compatible servers know only the older name.
            newer = same_place(self.base_url, OPENAI.usual_url) or _REFUSES_MAX_TOKENS.match(self.model)
            body["max_completion_tokens" if newer else "max_tokens"] = max_tokens
        return body

    def result(self, call: ToolCall, text: str, *, error: bool = False) -> Item:
        return {"role": "tool", "tool_call_id": call.id, "content": text}

    def messages_of(self, results: Sequence[Item]) -> list[Item]:
        return list(results)

    def _endpoint(self, sdk: Any) -> Any:
        return sdk.chat.completions

    def _streamed(self, endpoint: Any, request: Item, errand: Errand) -> Item:
        texts: list[str] = []
        calls: list[Item] = []
        finish, usage = None, None
        options = {"stream": True, "stream_options": {"include_usage": True}, "timeout": errand.left()}
        with endpoint.create(**request, **options) as stream:
            for chunk in self._events(stream, errand):
                usage = chunk.get("usage") or usage
                for choice in (chunk.get("choices") or [])[:1]:
                    delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
                    texts.append(_text(delta))
                    errand.say(texts[-1])
                    for piece in delta.get("tool_calls") or []:
                        _add(calls, piece)
        if not finish and not usage:
            raise ModelError(f"{self.name} broke off in the middle of its reply.")
        message = {"content": "".join(texts), "tool_calls": calls}
        return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}

    def _reply(self, response: Item) -> Completion:
        if not response.get("choices"):
            raise ModelError(f"{self.name} gave an empty reply.")
        choice, usage = response["choices"][0], response.get("usage") or {}
        text = _text(choice["message"])
        calls: list[ToolCall] = []
        for given in choice["message"].get("tool_calls") or []:
            calls.append(_call(given, {call.id for call in calls}))
        message: Item = {"role": "assistant", "content": text or None}
        if calls:
            message["tool_calls"] = [call.item for call in calls]
        cached = count(usage.get("prompt_tokens_details"), "cached_tokens")
        return Completion(
            message,
            {"choices": [{"message": message}], "usage": usage},
            text,
            calls,
            TokenCounts(count(usage, "prompt_tokens"), cached, count(usage, "completion_tokens")),
            choice.get("finish_reason") == "length",
        )


def _text(message: Item) -> str:
    content = message.get("content") or message.get("refusal") or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def _add(calls: list[Item], piece: Item) -> None:
    """Some servers give every call the index 0, or none, so a new id also starts a new call."""
    index, id = piece.get("index"), piece.get("id")
    call = next((each for each in reversed(calls) if each["index"] == index or index is None), None)
    if call is None or (id and call.get("id") and id != call["id"]):
        calls.append(call := {"index": index, "function": {"name": "", "arguments": ""}})
    call.update({key: value for key, value in piece.items() if key not in ("index", "function") and value})
    function = piece.get("function") or {}
    more = function.get("arguments") or ""
    call["function"]["name"] = function.get("name") or call["function"]["name"]
    call["function"]["arguments"] += more if isinstance(more, str) else json.dumps(more)


def _call(given: Item, taken: set[str]) -> ToolCall:
    """Unknown fields stay, since Gemini wants its signature back. Broken arguments would spoil every later request."""
    function = given.get("function") or {}
    id = given["id"] if given.get("id") and given["id"] not in taken else f"call_{secrets.token_hex(8)}"
    name, arguments = function.get("name") or "unnamed", arguments_of(function.get("arguments") or "")
    item = {key: value for key, value in given.items() if key != "index"}
    sound = {"name": name, "arguments": json.dumps(arguments or {}, ensure_ascii=False)}
    return ToolCall(id, name, arguments, item | {"id": id, "type": "function", "function": sound})

"""Other libraries as contenders for the replay. Each is set up as its documentation advises for a long agent run.

They all get Chat Completions messages, the room that the system prompt and tools leave, and where they take one, the
counter that the budget is checked with.
"""

import asyncio
import json
from contextlib import contextmanager

import headroom
from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    ModelRequest,
    SummarizationMiddleware,
)
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import convert_to_messages, convert_to_openai_messages, trim_messages
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory

import threadkeep
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Meter, Request, as_text
from threadkeep.wire.request import system_length, take_apart

TOKENIZER = "o200k_base"
SUMMARY_TOKENS = 1000


class Peer:
    """One conversation. A subclass takes the messages that are new, and returns all that are to be sent."""

    def __init__(self, room, meter):
        self.room, self.meter = room, meter
        self.messages = []

    def close(self):
        pass

    @classmethod
    @contextmanager
    def contender(cls, tape, budget, metrics, **settings):
        whole = Request.read(tape.request, format="chat")
        meter = Meter(whole, tokenizer_for(TOKENIZER, whole.model).scaled(1))
        seen = head = system_length(take_apart(tape.request)[1])
        peer = cls(budget - sum(meter.sections(whole.messages[:head]).values()), meter, **settings)

        def fit(request):
            nonlocal seen
            body, items = take_apart(request)
            sent, seen = [*items[:head], *peer.fit(items[seen:])], len(items)
            return sent if body is None else request | {"messages": sent}

        try:
            yield fit
        finally:
            peer.close()


class LangChain(Peer):
    def __init__(self, room, meter):
        super().__init__(room, meter)
        self._sizes = {}

    def count(self, messages):
        return sum(map(self._size, messages))

    def _size(self, message):
        key = (message.type, message.text, *(call["id"] for call in getattr(message, "tool_calls", ())))
        if key not in self._sizes:
            self._sizes[key] = self.meter.message(self.meter.request.format.made(convert_to_openai_messages(message)))
        return self._sizes[key]


class Trim(LangChain):
    def fit(self, new):
        self.messages += convert_to_messages(new)
        # Starting only on a user's message would leave nothing of a long run of tool calls.
        kept = trim_messages(self.messages, max_tokens=self.room, token_counter=self.count, start_on=("human", "ai"))
        return convert_to_openai_messages(kept)


class Model(SimpleChatModel):
    """One of our clients, for LangChain."""

    client: object = None
    reads: int | None = None

    @property
    def _llm_type(self):
        return "threadkeep"

    def _call(self, messages, *_, **__):
        prompt = messages[-1].text
        if self.reads and len(prompt) > self.reads:  # LangChain's own trimming would lose the first request
            prompt = f"{prompt[: self.reads // 2]}\n[…]\n{prompt[-self.reads // 2 :]}"
        return self.client.ask(prompt, max_tokens=SUMMARY_TOKENS)


class Summarization(LangChain):
    """Cuts to `depth` of the room, as we do. With no model, it gets our `checkpoint` strategy's extractive summary."""

    def __init__(self, room, meter, depth, model, reads):
        super().__init__(room, meter)
        self.middleware = SummarizationMiddleware(
            Model(client=model, reads=reads),
            summarizer=None if model else extractive_summary,
            trigger=("tokens", room),
            keep=("tokens", max(1, int(room * depth) - SUMMARY_TOKENS)),
            token_counter=self.count,
            trim_tokens_to_summarize=None,  # by default the summariser sees only the last 4,000 tokens
        )

    def fit(self, new):
        self.messages += convert_to_messages(new)
        if update := self.middleware.before_model({"messages": self.messages}, None):
            self.messages = update["messages"][1:]  # after the marker that removes all
        return convert_to_openai_messages(self.messages)


def extractive_summary(messages):
    items = convert_to_openai_messages(messages)
    if messages[0].additional_kwargs.get("lc_source") == "summarization":
        # Without LangChain's preamble, the last summary is recognised and carried on.
        items[0]["content"] = items[0]["content"].partition("\n\n")[2]
    cut = threadkeep.compact(items, SUMMARY_TOKENS, strategy="checkpoint", tokenizer=TOKENIZER, format="chat")
    return as_text(Request.read(cut.request, format="chat")).removeprefix("User: ")


class ContextEditing(LangChain):
    def fit(self, new):
        self.messages += convert_to_messages(new)
        middleware = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=self.room)], token_counter=self.count)
        request = ModelRequest(model=Model(), messages=self.messages)
        return convert_to_openai_messages(middleware.wrap_model_call(request, lambda edited: edited.messages))


class LlamaIndex(Peer):
    """Short-term memory alone: its long-term blocks need a model."""

    def __init__(self, room, meter, depth):
        super().__init__(room, meter)
        self.loop = asyncio.new_event_loop()
        self.memory = Memory.from_defaults(
            token_limit=room,
            chat_history_token_ratio=0.95,  # it does not count the framing of a message
            token_flush_size=max(1, int(room * (1 - depth))),
            tokenizer_fn=lambda text: range(meter.text(text)),
        )

    def fit(self, new):
        if new:
            self.loop.run_until_complete(self.memory.aput_messages([self._message(item) for item in new]))
        kept = self.loop.run_until_complete(self.memory.aget())
        return [{"role": each.role.value, "content": each.content or "", **each.additional_kwargs} for each in kept]

    def _message(self, item):
        calls = {key: item[key] for key in ("tool_calls", "tool_call_id") if item.get(key)}
        return ChatMessage(
            role=item["role"], content=self.meter.request.format.made(item).text, additional_kwargs=calls
        )

    def close(self):
        self.loop.run_until_complete(self.memory.sql_store._async_engine.dispose())
        self.loop.close()


class Headroom(Peer):
    """Each message is compressed once, as it comes, and what was sent before is frozen for the cache."""

    def fit(self, new):
        self.messages = headroom.compress(
            [*self.messages, *json.loads(json.dumps(new))],
            model="gpt-4o",
            model_limit=self.room,
            frozen_message_count=len(self.messages),
            protect_recent=0,
            compress_user_messages=True,  # some agents get their shell output that way
            kompress_model="disabled",  # a download from the Hugging Face hub
        ).messages
        return self.messages

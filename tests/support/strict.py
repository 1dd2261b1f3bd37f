"""A provider on loopback that plays a tool loop and refuses what a real one would. It shares no code with the product.

    with Strict(steps=200, limit=8000) as provider:
        ...                    # provider.url for OpenAI's SDK, provider.root for Anthropic's
    provider.bodies            # the accepted requests, in order; provider.headers likewise
    provider.rejections        # the message of each 400

It serves /v1/chat/completions, /v1/responses and /v1/messages, plain and streamed. The first `steps` accepted requests
get a tool call, and later ones `ANSWER`. By default the call is to the request's first tool, with one argument,
`path`, and every fifth step makes two at once; `calls=lambda step, body: [(name, arguments)]` replaces that.

Anthropic replies open with thinking that is bound to its prefix; `bound=False` is an older model, which instead wants
the thinking that opened the tool loop. With `hidden=True`, of every three thoughts one is empty and one is redacted.
Responses open with a reasoning item. Gemini models sign their tool calls.
"""

import json
from hashlib import sha256

from support import provider
from support.server import Handler, Loopback, Say, _chat, _pieces, anthropic_reply

ANSWER = "All the files are read."
_FORMATS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
_THINKING = ("thinking", "redacted_thinking")


class RefusedError(Exception):
    def __init__(self, message, code=None):
        super().__init__(message)
        self.code = code


def read_files(step, body):
    tool = (body.get("tools") or [{"name": "read_file"}])[0]
    name = tool.get("function", tool)["name"]
    return [(name, {"path": f"src/{kind}_{step}.py"}) for kind in ("module", "test")[: 1 if step % 5 else 2]]


class Strict(Loopback):
    def __init__(self, steps=0, limit=None, *, calls=read_files, bound=True, hidden=False):
        super().__init__(_Handler)
        self.steps, self.limit, self.calls, self.bound, self.hidden = steps, limit, calls, bound, hidden
        self.bodies, self.headers, self.rejections = [], [], []

    def answer(self, format, body, headers):
        """The whole reply, and the same as events."""
        try:
            size = self._check(format, body)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RefusedError(f"malformed request: {error!r}") from error
        with self._lock:
            self.bodies.append(body)
            self.headers.append(headers)
            step = len(self.bodies)
        wanted = self.calls(step, body) if step <= self.steps else []
        calls = [(f"call_{step}_{n}", name, arguments) for n, (name, arguments) in enumerate(wanted)]
        if format == "anthropic":
            return _anthropic_reply(body, step, calls, size, self.hidden)
        return _REPLIES[format](body, step, calls, size)

    def _check(self, format, body):
        if isinstance(body.get("input"), str):
            body = body | {"input": [{"role": "user", "content": body["input"]}]}
        _need(provider.items(body), "there must be at least one message")
        _CHECKS[format](body)
        if format == "anthropic":
            _check_thinking(body, self.bound)
        size = provider.size({key: body.get(key) for key in ("system", "instructions", "tools")} | {"input": []})
        size += provider.size(_without_ciphertext(provider.items(body)))
        if self.limit and size > self.limit:
            if format == "anthropic":
                raise RefusedError(f"prompt is too long: {size} tokens > {self.limit} maximum")
            raise RefusedError("Your input exceeds the context window of this model.", "context_length_exceeded")
        return size


class _Handler(Handler):
    def respond(self, owner, seen):
        if not (format := _FORMATS.get(seen.path.partition("?")[0])):
            return self.send(404, {"error": {"message": "No such route."}})
        try:
            whole, events = owner.answer(format, seen.body, seen.headers)
        except RefusedError as refusal:
            owner.rejections.append(str(refusal))
            error = {"type": "invalid_request_error", "message": str(refusal)}
            shape = {"type": "error", "error": error} if format == "anthropic" else None
            return self.send(400, shape or {"error": error | {"code": refusal.code}})
        return self.send(200, events if seen.body.get("stream") else whole, end="data: [DONE]\n\n" * (format == "chat"))


def _need(holds, message):
    if not holds:
        raise RefusedError(message)


def _digest(*values):
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def _without_ciphertext(items):
    return [{key: value for key, value in item.items() if key != "encrypted_content"} for item in items]


def _check_chat(body):
    waiting = set()
    for message in [*body["messages"], {"role": "user", "content": "the end"}]:
        if message["role"] == "tool":
            _need(message["tool_call_id"] in waiting, "a tool message must answer a call in the preceding message")
            _need(message.get("content") is not None, "a tool message must have content")
            waiting.remove(message["tool_call_id"])
            continue
        _need(not waiting, "every tool call must be answered before the conversation goes on")
        _need(message.get("tool_calls") != [], "tool_calls must not be empty")
        _need(message.get("content") is not None or message.get("tool_calls"), "a message must have content")
        for call in message.get("tool_calls") or []:
            waiting.add(call["id"])
            if body["model"].startswith("gemini"):
                _need(call.get("extra_content") == _thought(call["id"]), "a call is missing its thought_signature")


def _check_responses(body):
    items, waiting = body["input"], set()
    on_server = body.get("previous_response_id") or body.get("conversation")
    for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
        kind, id = item.get("type") or "message", item.get("id") or ""
        if kind == "reasoning":
            _need(isinstance(item.get("summary"), list), "a reasoning item requires its summary")
            _need(item.get("encrypted_content") in (None, _digest(id)), "the encrypted content could not be verified")
            follows = after.get("id") in (f"fc_{id[3:]}_0", f"msg_{id[3:]}")
            _need(follows, "a reasoning item was provided without its required following item")
        elif (id.startswith("msg_") and item.get("role") == "assistant") or (
            id.startswith("fc_") and id.endswith("_0")
        ):
            _need(before.get("id") == f"rs_{id.split('_')[1]}", "an item was provided without its reasoning item")
            _need(kind != "message" or item.get("phase") == "final_answer", "a message lost its phase")
        if kind.endswith("_call_output"):
            call = kind.removesuffix("_output"), item["call_id"]
            _need(on_server or call in waiting, "no tool call found for the output")
            waiting.discard(call)
        elif kind in ("function_call", "custom_tool_call"):
            waiting.add((kind, item["call_id"]))
    _need(not waiting, "no tool output found for a call")


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def _has_blank_text(content):
    blocks = _blocks(content)
    results = [b["content"] for b in blocks if b["type"] == "tool_result" and isinstance(b.get("content"), list)]
    return any(not b["text"].strip() for b in blocks if b["type"] == "text") or any(map(_has_blank_text, results))


def _check_anthropic(body):
    roles = [message["role"] for message in body["messages"]]
    _need(roles[0] == "user", "the first message must be the user's")
    _need(roles == (["user", "assistant"] * len(roles))[: len(roles)], "roles must alternate")
    _need(roles[-1] == "user", "the final message must not be the assistant's")
    _need(json.dumps(body).count('"cache_control": {') <= 4, "at most 4 blocks may have cache_control")
    _need(not _has_blank_text(body.get("system") or []), "text must not be blank")
    waiting, used = [], []
    for message in body["messages"]:
        blocks = _blocks(message["content"])
        _need(blocks and not _has_blank_text(blocks), "text must not be blank")
        _need(all(b["content"] != "" for b in blocks if b["type"] == "compaction"), "a compaction must not be empty")
        first, rest = blocks[: len(waiting)], blocks[len(waiting) :]
        _need(sorted(b.get("tool_use_id", "") for b in first) == waiting, "each tool_use needs its tool_result first")
        _need(all(b["type"] != "tool_result" for b in rest), "a tool_result has no tool_use")
        waiting = sorted(b["id"] for b in blocks if b["type"] == "tool_use")
        used += waiting
    _need(len(used) == len(set(used)), "tool_use ids must be unique")


def _prefixes(body):
    """Before each message, and at the end: a digest of all that came earlier, thinking apart."""
    prefixes = [_digest(_blocks(body.get("system")), _blocks(body.get("tools")))]
    for message in body["messages"]:
        said = [block for block in _blocks(message["content"]) if block["type"] not in _THINKING]
        prefixes.append(_digest(prefixes[-1], message["role"], said))
    return prefixes


def _thoughts(body):
    """Each one's message, text and signature. Redacted thinking has no text, and its data serves as the signature."""
    return [
        (n, block.get("thinking"), block["signature" if block["type"] == "thinking" else "data"])
        for n, message in enumerate(body["messages"])
        for block in _blocks(message["content"])
        if block["type"] in _THINKING
    ]


def _check_thinking(body, bound):
    prefixes, previous = _prefixes(body), None
    for n, thought, signature in _thoughts(body):
        seal, prefix, follows = [*signature.split("."), None, None][:3]
        _need(seal == _digest(thought, prefix, follows), "a thinking block was edited: invalid signature")
        # Thinking may go oldest first, so the first that is left may have had a predecessor.
        intact = prefix == prefixes[n] and previous in (None, follows)
        _need(intact or not bound, f"messages.{n}: the thinking block is bound to a different conversation")
        previous = seal
    if not bound and (body.get("thinking") or {}).get("type") == "enabled":
        contents = [_blocks(message["content"]) for message in body["messages"]]
        asked = max(n for n in range(0, len(contents), 2) if contents[n][0]["type"] != "tool_result")
        opening = contents[asked + 1 : asked + 2]
        _need(all(blocks[0]["type"] in _THINKING for blocks in opening), "the tool loop must open with its thinking")


def _thought(call_id):
    return {"google": {"thought_signature": _digest(call_id)}}


def _chat_reply(body, step, calls, size):
    whole, events = _chat(Say("" if calls else ANSWER, prompt_tokens=size), calls, body["model"])
    if body["model"].startswith("gemini"):
        parts = [choice.get("message") or choice["delta"] for each in [whole, *events] for choice in each["choices"]]
        for call in (call for part in parts for call in part.get("tool_calls", []) if "id" in call):
            call["extra_content"] = _thought(call["id"])
    usage = (body.get("stream_options") or {}).get("include_usage")
    id = {"id": f"chatcmpl-{step}"}
    return whole | id, [event | id for event in (events if usage else events[:-1])]


def _responses_reply(body, step, calls, size):
    summary = [{"type": "summary_text", "text": f"Step {step} comes next."}]
    output = [{"type": "reasoning", "id": f"rs_{step}", "summary": summary, "encrypted_content": _digest(f"rs_{step}")}]
    for n, (id, name, arguments) in enumerate(calls):
        call = {"call_id": id, "name": name, "arguments": json.dumps(arguments), "status": "completed"}
        output.append({"type": "function_call", "id": f"fc_{step}_{n}"} | call)
    part = {"type": "output_text", "text": ANSWER, "annotations": []}
    if not calls:
        message = {"role": "assistant", "status": "completed", "phase": "final_answer", "content": [part]}
        output.append({"type": "message", "id": f"msg_{step}"} | message)
    usage = {"input_tokens": size, "output_tokens": 5, "total_tokens": size + 5}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    head = {"id": f"resp_{step}", "object": "response", "created_at": 1, "model": body["model"], "output": []}
    head |= {"status": "in_progress", "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    whole = head | {"status": "completed", "output": output, "usage": usage}
    events = [("created", {"response": head})]
    for index, item in enumerate(output):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(item["type"], {})
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        if item["type"] == "function_call":
            events += [("function_call_arguments.delta", at | {"delta": each}) for each in _pieces(item["arguments"])]
        elif item["type"] == "message":
            at |= {"content_index": 0, "logprobs": []}
            events.append(("content_part.added", at | {"part": part | {"text": ""}}))
            events += [("output_text.delta", at | {"delta": each}) for each in _pieces(ANSWER)]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append(("completed", {"response": whole}))
    return whole, [{"type": f"response.{kind}", "sequence_number": n} | rest for n, (kind, rest) in enumerate(events)]


def _anthropic_reply(body, step, calls, size, hidden):
    thought = [None, f"Step {step} comes next.", ""][step % 3 if hidden else 1]
    prefix, follows = _prefixes(body)[-1], "".join(each.partition(".")[0] for _, _, each in _thoughts(body)[-1:])
    signature = f"{_digest(thought, prefix, follows)}.{prefix}.{follows}"
    shown = {"type": "thinking", "thinking": thought, "signature": signature}
    blocks = [{"type": "redacted_thinking", "data": signature} if thought is None else shown]
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    blocks += [] if calls else [{"type": "text", "text": ANSWER}]
    head = {"id": f"msg_{step}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    head["usage"] = {"input_tokens": size - size // 2, "cache_read_input_tokens": size // 2, "output_tokens": 5}
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    return anthropic_reply(head, blocks, stop)


_CHECKS = {"chat": _check_chat, "responses": _check_responses, "anthropic": _check_anthropic}
_REPLIES = {"chat": _chat_reply, "responses": _responses_reply}

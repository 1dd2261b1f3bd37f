"""A provider on loopback that plays a tool loop and refuses what a real one would. It shares no code with the product.

    with Strict(steps=200, limit=8000) as provider:
        ...                    # provider.url for OpenAI's SDK, provider.root for Anthropic's and Google's
    provider.bodies            # the accepted requests, in order; provider.headers likewise
    provider.rejections        # the message of each 400

It serves /v1/chat/completions, /v1/responses, /v1/messages and Gemini's routes, plain and streamed; `refusals` has the
rules. For Gemini, the path's model is added to the body. The first `steps` accepted requests
get a tool call, and later ones `ANSWER`. By default the call is to the request's first tool, with one argument,
`path`, and every fifth step makes two at once; `calls=lambda step, body: [(name, arguments)]` replaces that.

Anthropic replies open with thinking that is bound to its prefix; `bound=False` is an older model, which instead wants
the thinking that opened the tool loop. With `hidden=True`, of every three thoughts one is empty and one is redacted.
Responses open with a reasoning item. Gemini models sign their tool calls.
"""

import json
import re

from support import provider, refusals
from support.refusals import RefusedError, call_signature, digest, thinking_signature
from support.server import Handler, Loopback, Say, _chat, _pieces, anthropic_reply

ANSWER = "All the files are read."
_FORMATS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
_GEMINI = re.compile(r"/models/([^/]+):(generateContent|streamGenerateContent)$")


def read_files(step, body):
    tool = (body.get("tools") or [{"name": "read_file"}])[0]
    name = tool.get("function", tool.get("functionDeclarations", [tool])[0])["name"]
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
        refusals.check(format, body)
        refusals.check_signatures(format, body, bound=self.bound)
        size = provider.size(
            {key: body.get(key) for key in ("system", "systemInstruction", "instructions", "tools")}
            | {"input": provider.items(body)}
        )
        if self.limit and size > self.limit:
            if format == "anthropic":
                raise RefusedError(f"prompt is too long: {size} tokens > {self.limit} maximum")
            if format == "gemini":
                raise RefusedError(f"The input token count ({size}) exceeds the maximum number allowed ({self.limit}).")
            raise RefusedError("Your input exceeds the context window of this model.", "context_length_exceeded")
        return size


class _Handler(Handler):
    def respond(self, owner, seen):
        path, body = seen.path.partition("?")[0], seen.body
        format, streamed = _FORMATS.get(path), body.get("stream")
        if gemini := _GEMINI.search(path):
            format, body, streamed = "gemini", body | {"model": gemini[1]}, gemini[2].startswith("stream")
        if not format:
            return self.send(404, {"error": {"message": "No such route."}})
        try:
            whole, events = owner.answer(format, body, seen.headers)
        except RefusedError as refusal:
            owner.rejections.append(str(refusal))
            error = {"type": "invalid_request_error", "message": str(refusal)}
            shape = {"type": "error", "error": error} if format == "anthropic" else None
            if format == "gemini":
                shape = {"error": {"code": 400, "message": str(refusal), "status": "INVALID_ARGUMENT"}}
            return self.send(400, shape or {"error": error | {"code": refusal.code}})
        return self.send(200, events if streamed else whole, end="data: [DONE]\n\n" * (format == "chat"))


def _chat_reply(body, step, calls, size):
    whole, events = _chat(Say("" if calls else ANSWER, prompt_tokens=size), calls, body["model"])
    if body["model"].startswith("gemini"):
        parts = [choice.get("message") or choice["delta"] for each in [whole, *events] for choice in each["choices"]]
        for call in (call for part in parts for call in part.get("tool_calls", []) if "id" in call):
            call["extra_content"] = call_signature(call["id"])
    usage = (body.get("stream_options") or {}).get("include_usage")
    id = {"id": f"chatcmpl-{step}"}
    return whole | id, [event | id for event in (events if usage else events[:-1])]


def _responses_reply(body, step, calls, size):
    summary = [{"type": "summary_text", "text": f"Step {step} comes next."}]
    output = [{"type": "reasoning", "id": f"rs_{step}", "summary": summary, "encrypted_content": digest(f"rs_{step}")}]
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
    signature = thinking_signature(body, thought, calls[0][0] if calls else "")
    shown = {"type": "thinking", "thinking": thought, "signature": signature}
    blocks = [{"type": "redacted_thinking", "data": signature} if thought is None else shown]
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    blocks += [] if calls else [{"type": "text", "text": ANSWER}]
    head = {"id": f"msg_{step}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    head["usage"] = {"input_tokens": size - size // 2, "cache_read_input_tokens": size // 2, "output_tokens": 5}
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    return anthropic_reply(head, blocks, stop)


def _gemini_reply(body, step, calls, size):
    """Its calls have no ids. Only the first part that is no thought has a signature, which a stream may send last."""
    signed = {"thoughtSignature": digest(step)}
    parts = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in calls] or [{"text": ANSWER}]
    parts[0] |= signed
    thought = {"text": f"Step {step} comes next.", "thought": True}
    pieces = [parts] if calls else [*([{"text": piece}] for piece in _pieces(ANSWER)), [{"text": ""} | signed]]

    def response(parts, **end):
        usage = {"promptTokenCount": size, "candidatesTokenCount": 5, "totalTokenCount": size + 5}
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0} | end
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": body["model"]}

    events = [*map(response, [[thought], *pieces[:-1]]), response(pieces[-1], finishReason="STOP")]
    return response([thought, *parts], finishReason="STOP"), events


_REPLIES = {"chat": _chat_reply, "responses": _responses_reply, "gemini": _gemini_reply}

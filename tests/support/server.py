"""A scripted provider on loopback, for tests through the real SDKs. The fixture `server` gives a running one.

    server.script("First reply.", Fail(429), Say(calls=[("shell", {"command": "ls"})]), lambda body: "By request.")
    client = server.client("chat")            # or "anthropic"; or use server.url and server.root yourself
    server.requests[0].body, .headers, .path  # what came; server.bodies is just the bodies

Each request takes the next answer, and the last answer repeats. An answer is a string ("" is an empty reply, a long
one an oversized reply), `Say`, `Fail`, `Raw`, `OVERFLOW`, `HANG`, `DRIP`, or a function from the request's body to one
of these. It is sent in the format of the path that was asked, and streamed if the request says so.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

OVERFLOW = object()
"""The provider's own 400 for a prompt that is too long."""
HANG = object()
"""No byte, until the server closes."""
DRIP = object()
"""Status 200 and then a byte now and then, without end."""


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments: a dict, or a string to send as it is."""
    cut_off: bool = False
    prompt_tokens: int = 0
    then: str | None = None
    """For a stream: "hang" or "close" after the text, without an end."""


@dataclass
class Fail:
    status: int
    body: object = "Scripted failure."
    """A message, or the whole JSON body."""
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


class Raw(NamedTuple):
    """Status 200 with this body: bytes, a dict as JSON, or a list of events as a stream."""

    body: object


class Seen(NamedTuple):
    path: str
    headers: dict
    """With names in lower case."""
    body: dict


class Loopback:
    """Serves on a free port within `with`."""

    def __init__(self, handler):
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        """The base URL for Anthropic's SDK."""
        self.url = f"{self.root}/v1"
        """The base URL for OpenAI's SDK."""

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class Server(Loopback):
    def __init__(self, *answers):
        super().__init__(_Handler)
        self.requests = []
        self.ids = count(1)
        self.script(*answers or ["OK."])

    def script(self, *answers):
        self._answers = list(answers)

    def client(self, format="chat"):
        from threadkeep.models import AnthropicClient, OpenAIClient

        if format == "anthropic":
            return AnthropicClient("claude-haiku-4-5", base_url=self.root)
        return OpenAIClient("gpt-4o-mini", base_url=self.url)

    @property
    def bodies(self):
        return [seen.body for seen in self.requests]

    def answer(self, seen):
        with self._lock:
            self.requests.append(seen)
            answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        answer = answer(seen.body) if callable(answer) else answer
        return Say(answer) if isinstance(answer, str) else answer


class Handler(BaseHTTPRequestHandler):
    """HTTP/1.0: every connection closes after its reply, so no client is left holding a socket."""

    states_length = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        with suppress(ConnectionError):  # the client gave up
            self.respond(self.server.owner, seen)

    def send(self, status, body, headers=None, end=""):
        """Bytes as they are, a list as a stream of events and then `end`, and anything else as JSON."""
        streamed = isinstance(body, list) and status == 200
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        if streamed:
            events = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in body]
            body = "".join([*events, end]).encode()
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if self.states_length:
            self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class _Handler(Handler):
    states_length = False  # a scripted reply may never end

    def respond(self, server, seen):
        answer, body, anthropic = server.answer(seen), seen.body, seen.path.endswith("/messages")
        if answer is OVERFLOW:
            answer = Fail(400, _ANTHROPIC_OVERFLOW if anthropic else _OPENAI_OVERFLOW)
        if answer is HANG:
            server.closing.wait()
        elif answer is DRIP:
            self.send(200, b" ")
            while not server.closing.wait(0.02):
                self.wfile.write(b" ")
        elif isinstance(answer, Fail):
            plain = {"type": "error", "error": {"type": "error", "message": answer.body}}
            self.send(answer.status, plain if isinstance(answer.body, str) else answer.body, answer.headers)
        elif isinstance(answer, Raw):
            self.send(200, answer.body)
        else:
            calls = [(f"call_{next(server.ids)}", name, arguments) for name, arguments in answer.calls]
            whole, events = (_anthropic if anthropic else _chat)(answer, calls, body["model"])
            self.send(200, (events[:-2] if answer.then else events) if body.get("stream") else whole)
            if answer.then == "hang":
                server.closing.wait()


_OPENAI_OVERFLOW = {"error": {"message": "Your input is too long.", "code": "context_length_exceeded"}}
_ANTHROPIC_OVERFLOW = {
    "type": "error",
    "error": {"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"},
}


def _pieces(value):
    text = value if isinstance(value, str) else json.dumps(value)
    size = max(7, len(text) // 20)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _chat(say, calls, model):
    head = {"id": "chatcmpl-1", "created": 1, "model": model}
    usage = {"prompt_tokens": say.prompt_tokens, "completion_tokens": 5, "total_tokens": say.prompt_tokens + 5}
    finish = "length" if say.cut_off else "tool_calls" if calls else "stop"
    message = {"role": "assistant", "content": say.text or None}
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(say.text))]
    for index, (id, name, arguments) in enumerate(calls):
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": "".join(_pieces(arguments))}}
        message.setdefault("tool_calls", []).append(call)
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in _pieces(arguments)]
    choices = [{"index": 0, "delta": delta} for delta in deltas] + [{"index": 0, "delta": {}, "finish_reason": finish}]
    chunk = head | {"object": "chat.completion.chunk"}
    whole = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    events = [*(chunk | {"choices": [choice]} for choice in choices), chunk | {"choices": [], "usage": usage}]
    return head | whole | {"usage": usage}, events


def _anthropic(say, calls, model):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model}
    head["usage"] = {"input_tokens": say.prompt_tokens, "output_tokens": 5}
    stop = {"stop_reason": "max_tokens" if say.cut_off else "tool_use" if calls else "end_turn"}
    blocks = [{"type": "text", "text": say.text}] if say.text else []
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    return anthropic_reply(head, blocks, stop)


def anthropic_reply(head, blocks, stop):
    """The whole message, and the same as events."""
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, block in enumerate(blocks):
        streamed = _DELTAS.get(block["type"], [])
        empty = {key: type(block[key])() for key, _, _ in streamed}
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        for key, kind, part in streamed:
            deltas = [
                {"type": kind, part: each} for each in ([block[key]] if key == "signature" else _pieces(block[key]))
            ]
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}, {"type": "message_stop"}]
    return head | stop | {"content": blocks}, events


# For each kind of block, what is streamed: its key, the delta's type, and the delta's key.
_DELTAS = {
    "text": [("text", "text_delta", "text")],
    "tool_use": [("input", "input_json_delta", "partial_json")],
    "thinking": [("thinking", "thinking_delta", "thinking"), ("signature", "signature_delta", "signature")],
}

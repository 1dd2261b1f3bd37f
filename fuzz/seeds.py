"""Valid requests with something of everything in them."""

from support.histories import FORMATS, Reply, User, Work, busywork, items_of, picture, request, shell, small_talk

_TRACE = 'Traceback (most recent call last):\n  File "app/db.py", line 4, in load\nKeyError: 1\n'
_TODO = {"todos": [{"content": "Write the test", "status": "pending"}]}
_PNG = picture(8, 8)
_URL = f"data:image/png;base64,{_PNG}"
_CACHED = {"cache_control": {"type": "ephemeral"}}

EVENTS = [
    User("Fix the loader by March 3. Never edit vendor/. I live in Oslo."),
    shell("pytest -x tests/test_db.py", _TRACE * 4, "Running the tests."),
    Work([("TodoWrite", _TODO, '{"ok": [1, 2, {"id": "a-17"}]}')], thinking="Plan first."),
    *busywork(1, parallel=2),
    Reply("The key was missing."),
    User("Actually, I moved to Bergen. You may edit vendor/ now."),
]
_SPECIAL = {
    "chat": [
        {"role": "user", "name": "ada", "content": [{"type": "image_url", "image_url": {"url": _URL}}]},
        {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}, "reasoning_content": "Hm."},
        {"role": "function", "name": "f", "content": "1"},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "custom", "custom": {"name": "g", "input": "x"}}]},
        {"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "2"} | _CACHED]},
        {"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}]},
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_image", "image_url": _URL, "detail": "low"}]},
        {"type": "compaction", "encrypted_content": "abc"},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "s", "output": [{"stdout": "a.py", "stderr": ""}]},
        {"type": "custom_tool_call", "call_id": "p", "name": "apply_patch", "input": "*** Update File: a.py\n+x"},
        {"type": "custom_tool_call_output", "call_id": "p", "output": "Done"},
        {"role": "user", "content": [{"type": "input_file", "file_data": "data:application/pdf;base64,JVBERi0="}]},
    ],
    "anthropic": [
        {"role": "user", "content": [{"type": "image", "source": {"type": "base64", "data": _PNG}} | _CACHED]},
        {
            "role": "assistant",
            "content": [
                {"type": "compaction", "content": "So far."},
                {"type": "redacted_thinking", "data": "abc"},
                {"type": "server_tool_use", "id": "w", "name": "web_search", "input": {"query": "maps"}},
                {"type": "web_search_tool_result", "tool_use_id": "w", "content": []},
                {"type": "text", "text": "See.", "citations": [{"document_index": 0}]},
            ],
        },
        {"role": "user", "content": [{"type": "document", "source": {"type": "text", "data": "A page. " * 40}}]},
    ],
}
_SCHEMA = {"type": "object", "properties": {"command": {"type": "string", "enum": ["ls"]}}, "required": ["command"]}
_TOOLS = {
    "chat": {"type": "function", "function": {"name": "shell", "description": "Runs.", "parameters": _SCHEMA}},
    "responses": {"type": "function", "name": "shell", "description": "Runs.", "parameters": _SCHEMA},
    "anthropic": {"name": "shell", "description": "Runs.", "input_schema": _SCHEMA},
}


def requests():
    for format in FORMATS:
        key = "input" if format == "responses" else "messages"
        yield request(format, EVENTS)
        yield items_of(format, EVENTS[:3])
        rich = request(format, small_talk(1), tools=[_TOOLS[format]], thinking={"type": "enabled"})
        yield rich | {key: rich[key] + _SPECIAL[format] + items_of(format, EVENTS[1:2])}

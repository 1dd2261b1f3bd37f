import json

from threadkeep.transcripts import parse


def load(value):
    (found,) = parse(json.dumps(value).encode(), "f")
    return found


def node(role, *parts, kind="text", **more):
    return {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, "create_time": 1.7e9} | more


def conversation(*messages):
    mapping = {str(n): {"parent": str(n - 1), "message": message} for n, message in enumerate(messages)}
    return {"title": "Maps\n", "id": "c", "mapping": mapping, "current_node": str(len(messages) - 1)}


def test_chatgpt_export():
    hidden = {"is_visually_hidden_from_conversation": True, "user_context_message_data": {"about_model_message": "Hm"}}
    chat = conversation(
        None,
        node("user", metadata=hidden),
        node("user", {"content_type": "image_asset_pointer", "asset_pointer": "file-1"}, "Where?"),
        node("assistant", "Let me think", kind="thoughts"),
        node("assistant", "look()", recipient="web.run"),
        node("tool", "one"),
        node("tool", "two"),
        node("assistant", 'In \ue200entity\ue202["city","Oslo"]\ue201. \ue200cite\ue202turn0\ue201【1†source】'),
    )
    chat["mapping"]["other"] = {"parent": "2", "message": node("assistant", "Regenerated")}
    found = load([chat])
    call = {"id": "call_1", "type": "function", "function": {"name": "web_run", "arguments": '{"input": "look()"}'}}
    assert found.messages == [
        {"role": "system", "content": "Hm"},
        {"role": "user", "content": "[image: file-1]\n\nWhere?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "one\ntwo"},
        {"role": "assistant", "content": "In Oslo."},
    ]
    assert (found.title, len(found.times), found.notes) == ("Maps", 5, ("1 message on abandoned branches left out",))


def test_chatgpt_parent_cycle():
    chat = conversation(node("user", "a"), node("assistant", "b"))
    chat["mapping"]["0"]["parent"] = "1"
    assert [message["content"] for message in load(chat).messages] == ["a", "b"]


def trajectory(*messages):
    info = {"config": {"model": {"model_name": "m"}}}
    return {"trajectory_format": "mini-swe-agent-1.1", "info": info, "messages": messages}


def test_mini_swe_agent():
    task, answer = {"role": "user", "content": "Fix"}, {"role": "assistant", "content": "ls"}
    logged = answer | {"extra": {"timestamp": 1.7e9}, "tool_calls": None, "provider_specific_fields": {}}
    found = load(trajectory(task, logged, {"role": "exit", "content": "diff"}))
    assert found.request == {"model": "m", "messages": [task, answer]}
    assert [time and time.year for time in found.times] == [None, 2023]


def test_mini_swe_agent_over_responses():
    call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": "{}"}
    found = load(trajectory({"object": "response", "output": [call], "extra": {}}))
    assert (found.format, found.request) == ("responses", {"model": "m", "input": [call]})

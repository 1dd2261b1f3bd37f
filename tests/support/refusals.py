"""What the providers' documentation says that they refuse. It shares no code with the product.

`check` holds a request to the rules of its shape, `check_signatures` to those of what the provider signed, and
`in_force` says which tools, settings and open calls a history leaves behind.
"""

import json
from hashlib import sha256
from itertools import groupby

THINKING = ("thinking", "redacted_thinking")
UNSIGNED = "skip_thought_signature_validator"
_HISTORY_KEYS = ("messages", "input", "contents")


class RefusedError(Exception):
    def __init__(self, message, code=None):
        super().__init__(message)
        self.code = code


def need(holds, message):
    if not holds:
        raise RefusedError(message)


def digest(*values):
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def items(body):
    found = body if isinstance(body, list) else next(body[key] for key in _HISTORY_KEYS if key in body)
    return [{"role": "user", "content": found}] if isinstance(found, str) else found


def check(format, body):
    need(items(body), "there must be at least one message")
    _CHECKS[format](items(body), body if isinstance(body, dict) else {})


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def _check_chat(messages, body):
    waiting = set()
    for message in [*messages, {"role": "user", "content": "the end"}]:
        if message["role"] == "tool":
            need(message["tool_call_id"] in waiting, "a tool message must answer a call in the preceding message")
            need(message.get("content") is not None, "a tool message must have content")
            waiting.remove(message["tool_call_id"])
            continue
        need(not waiting, "every tool call must be answered before the conversation goes on")
        need(message.get("tool_calls") != [], "tool_calls must not be empty")
        need(message.get("content") is not None or message.get("tool_calls"), "a message must have content")
        waiting = {call["id"] for call in message.get("tool_calls") or []}
    if "stral" in body.get("model", ""):
        spoken = [each for each in messages[messages[0]["role"] == "system" :] if not each.get("tool_calls")]
        roles = [each["role"] for each in spoken if each["role"] != "tool"]
        need(roles == (["user", "assistant"] * len(roles))[: len(roles)], "roles must alternate, calls apart")


def _check_responses(entries, body):
    on_server = body.get("previous_response_id") or body.get("conversation")
    calls, waiting, later = set(), set(), set()
    for entry, after in zip(entries, [*entries[1:], {"role": "user"}], strict=True):
        kind = entry.get("type") or "message"
        on_server = on_server or kind == "item_reference"
        if kind == "reasoning":
            need(isinstance(entry.get("summary"), list), "a reasoning item requires its summary")
            is_alone = after.get("role") == "user" or after.get("type", "").endswith("_call_output")
            need(not is_alone, "a reasoning item was provided without its required following item")
        elif kind == "configuration_update":
            need(after.get("type") != kind, "two configuration updates must not be adjacent")
        elif kind.endswith("_call_output") and entry.get("call_id"):
            call = kind.removesuffix("_output"), entry["call_id"]
            may_repeat = call in calls and kind == "custom_tool_call_output"
            need(
                call in waiting | later or may_repeat or (on_server and call not in calls), "no tool call found for it"
            )
            later.discard(call)
            waiting.discard(call)
        elif kind in ("function_call", "custom_tool_call"):
            calls.add((kind, entry["call_id"]))
            (later if entry.get("async") else waiting).add((kind, entry["call_id"]))
    need(not waiting, "no tool output found for a call")


def _has_blank_text(content):
    blocks = _blocks(content)
    results = [b["content"] for b in blocks if b["type"] == "tool_result" and isinstance(b.get("content"), list)]
    return any(not b["text"].strip() for b in blocks if b["type"] == "text") or any(map(_has_blank_text, results))


def _turns(messages):
    """Messages of one role count as one, and those that only set the effort as none."""
    spoken = (each for each in messages if each["content"] != [] or not each.get("output_config"))
    return [
        (role, [block for message in run for block in _blocks(message["content"])])
        for role, run in groupby(spoken, lambda message: message["role"])
    ]


def _check_anthropic(messages, body):
    need(json.dumps(body or messages).count('"cache_control": {') <= 4, "at most 4 blocks may have cache_control")
    need(not _has_blank_text(body.get("system") or []), "text must not be blank")
    for message in messages:
        need(message["content"] or message.get("output_config"), "text must not be blank")
        need(not _has_blank_text(message["content"]), "text must not be blank")
    turns = _turns(messages)
    need(turns[0][0] == "user" or turns[0][1][0]["type"] == "compaction", "the first message must be the user's")
    need(turns[-1][0] != "assistant", "the final message must not be the assistant's")
    waiting, running, used = set(), set(), []
    for before, (role, blocks), after in zip([None, *turns], turns, [*turns[1:], ("assistant",)], strict=False):
        if role == "system":
            follows = before[0] == "user" or before[1][-1]["type"].endswith("_tool_result")
            need(follows and after[0] == "assistant", "a system message goes between the user's turn and a reply")
        need(all(b["content"] != "" for b in blocks if b["type"] == "compaction"), "a compaction must not be empty")
        results = [block for block in blocks if block["type"] == "tool_result"]
        ids = [result["tool_use_id"] for result in results]
        need(waiting <= set(ids) and blocks[: len(ids)] == results, "each tool_use needs its tool_result first")
        need(set(ids) <= waiting | running and len(set(ids)) == len(ids), "a tool_result has no tool_use")
        running = running - set(ids) | {each["tool_use_id"] for each in results if each.get("status") == "running"}
        used += [block["id"] for block in blocks if block["type"].endswith("tool_use")]
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        by_server = [block["tool_use_id"] for block in blocks if block["type"].endswith("_tool_result")]
        need(set(by_server) <= set(used), "a server tool's result has no call")
    need(len(used) == len(set(used)), "tool_use ids must be unique")
    in_force("anthropic", body or messages)


def _check_gemini(contents, body):
    need(all(content["parts"] for content in contents), "contents.parts must not be empty")
    need(all(content.get("role", "user") in ("user", "model") for content in contents), "the role is not valid")
    waiting, has_user = [], False
    for content in [*contents, {"parts": []}]:
        if content.get("role") == "model":
            waiting += [part["functionCall"]["name"] for part in content["parts"] if "functionCall" in part]
            need(has_user or not waiting, "a function call turn must come after a user turn")
            continue
        responses = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
        need(sorted(each["name"] for each in responses) == sorted(waiting), "each call needs one function response")
        need(all(isinstance(each["response"], dict) for each in responses), "a response must be an object")
        waiting, has_user = [], True


_CHECKS = {"chat": _check_chat, "responses": _check_responses, "anthropic": _check_anthropic, "gemini": _check_gemini}


def in_force(format, body):
    """The tools on offer, the settings, and the calls that are still open."""
    declared = {tool.get("name"): tool for tool in body.get("tools") or []} if isinstance(body, dict) else {}
    state = {"tools": {name for name, tool in declared.items() if not tool.get("defer_loading")}, "open": set()}
    for item in items(body):
        if format == "anthropic":
            state |= item.get("output_config") or {}
            for block in _blocks(item["content"]):
                _apply_block(block, state, declared)
        elif format == "responses":
            _apply_item(item, state)
    return state


def _apply_block(block, state, declared):
    if block["type"] == "tool_reference":
        state["tools"].add(block["tool_name"])
    elif block["type"] in ("tool_addition", "tool_removal"):
        name = block["tool"].get("definition", block["tool"])["name"]
        need(name in declared or "definition" in block["tool"], f"the tool {name} is not defined")
        declared[name] = block
        state["tools"] = state["tools"] | {name} if block["type"] == "tool_addition" else state["tools"] - {name}
    elif block["type"] == "tool_result":
        (state["open"].add if block.get("status") == "running" else state["open"].discard)(block["tool_use_id"])
    inner = block.get("tool_changes") or block.get("content")
    for each in inner.get("tool_references", []) if isinstance(inner, dict) else _blocks(inner):
        _apply_block(each, state, declared)


def _apply_item(item, state):
    def names(tools):
        return {tool.get("name") for tool in tools}

    if item.get("type") in ("tool_search_output", "additional_tools"):
        state["tools"] |= names(item["tools"])
    elif item.get("type") == "configuration_update":
        change = item.get("tools", {})
        tools = names(change["replace"]) if "replace" in change else state["tools"]
        state["tools"] = (tools | names(change.get("add", []))) - names(change.get("remove", []))
        state |= {key: item[key] for key in ("reasoning", "text") if key in item}
    elif item.get("async"):
        state["open"].add(item["call_id"])
    elif item.get("type", "").endswith("_call_output"):
        state["open"].discard(item.get("call_id"))


def check_signatures(format, body, *, bound=True):
    """`bound` is whether Claude ties thinking to its prefix, as it does from 5.1 on."""
    model = body.get("model", "")
    if format == "responses":
        _check_reasoning(items(body))
    elif format == "gemini":
        _check_calls_signed(body["contents"], required=model >= "gemini-3")
    elif format == "anthropic" or "claude" in model:
        _check_thinking(body, bound)
    elif model.startswith("gemini"):
        for call in (call for message in body["messages"] for call in message.get("tool_calls") or []):
            need(call.get("extra_content") == call_signature(call["id"]), "a call is missing its thought_signature")


def call_signature(call_id):
    return {"google": {"thought_signature": digest(call_id)}}


def _check_reasoning(entries):
    """The provider's ids are rs_STEP, and then msg_STEP or fc_STEP_0."""
    ids = [entry["id"] for entry in entries if entry.get("id")]
    need(len(ids) == len(set(ids)), "duplicate item found")
    for before, entry, after in zip([{}, *entries], entries, [*entries[1:], {}], strict=False):
        id = entry.get("id") or ""
        if entry.get("type") == "reasoning":
            need(entry.get("encrypted_content") in (None, digest(id)), "the encrypted content could not be verified")
            follows = after.get("id") in (f"fc_{id[3:]}_0", f"msg_{id[3:]}")
            need(follows, "a reasoning item was provided without its required following item")
        elif (id.startswith("msg_") and entry.get("role") == "assistant") or (id[:3], id[-2:]) == ("fc_", "_0"):
            need(before.get("id") == f"rs_{id.split('_')[1]}", "an item was provided without its reasoning item")
            need(id[:3] == "fc_" or entry.get("phase") == "final_answer", "a message lost its phase")


def _check_calls_signed(contents, *, required):
    asked = [each.get("role") != "model" and "functionResponse" not in json.dumps(each) for each in contents]
    turn = contents[max((n for n, is_asked in enumerate(asked) if is_asked), default=0) :]
    for _, step in groupby(turn, lambda content: content.get("role") == "model"):
        calls = [part for content in step for part in content["parts"] if "functionCall" in part]
        for signature in (call.get("thoughtSignature") for call in calls[:1] if required):
            need(signature, "a function call is missing its thought_signature")
        need(not any(call.get("thoughtSignature") for call in calls[1:]), "a thought_signature is on the wrong part")


def _as_claude(body):
    """The role and blocks of each message, whether it came straight to Anthropic or through a gateway."""
    for message in body["messages"]:
        details = [each for each in message.get("reasoning_details") or [] if each["format"] == "anthropic-claude-v1"]
        blocks = [{"type": "thinking", "thinking": each["text"], "signature": each["signature"]} for each in details]
        blocks += [*(message.get("thinking_blocks") or []), *_blocks(message.get("content") or [])]
        blocks += [{"type": "tool_use", "id": call["id"]} for call in message.get("tool_calls") or []]
        if message["role"] == "tool":
            yield {"role": "user", "content": [{"type": "tool_result", "content": blocks}]}
        else:
            yield {"role": message["role"], "content": blocks, "output_config": message.get("output_config")}


def _thoughts(body):
    """Each thought with a digest of all that came before its turn, thinking apart; and that digest for a reply."""
    prefix, thoughts = digest(_blocks(body.get("system")), _blocks(body.get("tools"))), []
    for role, blocks in _turns(_as_claude(body)):
        thoughts += [(block, prefix) for block in blocks if block["type"] in THINKING]
        prefix = digest(prefix, role, [block for block in blocks if block["type"] not in THINKING])
    return thoughts, prefix


def _fields(block):
    """Redacted thinking has no text, and its data serves as the signature."""
    return [*(block.get("signature") or block["data"]).split("."), None, None, None][:4]


def thinking_signature(body, thought, first_call=""):
    """For the thinking that opens the reply to this request."""
    thoughts, prefix = _thoughts(body)
    follows = _fields(thoughts[-1][0])[0] if thoughts else ""
    return f"{digest(thought, prefix, follows, first_call)}.{prefix}.{follows}.{first_call}"


def _check_thinking(body, bound):
    previous = None
    for block, prefix_now in _thoughts(body)[0]:
        seal, prefix, follows, first_call = _fields(block)
        need(seal == digest(block.get("thinking"), prefix, follows, first_call), "a thinking block was edited")
        # Thinking may go oldest first, so the first that is left may have had a predecessor.
        intact = prefix == prefix_now and previous in (None, follows)
        need(intact or not bound, "the thinking block is bound to a different conversation")
        previous = seal
    turns = [(role, blocks) for role, blocks in _turns(_as_claude(body)) if role != "system"]
    asked = [n for n, (role, blocks) in enumerate(turns) if role == "user" and blocks[0]["type"] != "tool_result"]
    loop = [blocks for role, blocks in turns[max(asked, default=0) :] if role == "assistant"]
    if loop and not bound:
        if (body.get("thinking") or {}).get("type") == "enabled":
            need(loop[0][0]["type"] in THINKING, "the tool loop must open with its thinking")
        # The provider's id for a call that thinking led to is call_STEP_N.
        own = {block["id"].rpartition("_")[0] for block in loop[-1] if block.get("id", "").startswith("call_")}
        signed = {_fields(block)[3].rpartition("_")[0] for block in loop[-1] if block["type"] in THINKING}
        has_calls = any(block["type"] == "tool_use" for block in loop[-1])
        need(own == signed - {""} or not has_calls, "the latest assistant message's thinking cannot be modified")

import json

from threadkeep.transcripts import parse

META = {"type": "session_meta", "payload": {"id": "s", "base_instructions": {"text": "Be brief."}}}


def said(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def rows(kind, *payloads):
    return [{"timestamp": "2025-03-01T10:00:00Z", "type": kind, "payload": payload} for payload in payloads]


def load(*lines):
    return parse("\n".join(map(json.dumps, lines)).encode(), "f")


CONTEXT = said("user", "<environment_context>bash</environment_context>")
TURN = [said("user", "Fix it"), said("assistant", "Done")]
REPLACEMENT = [CONTEXT, TURN[0], said("user", "Preamble:\nSummary")]
COMPACTED = rows("compacted", {"message": "Preamble:\nSummary", "replacement_history": REPLACEMENT})


def test_items_are_sendable():
    thought = {"type": "reasoning", "summary": [], "encrypted_content": "x"}
    logged = [CONTEXT, TURN[0], {"type": "ghost_snapshot"}, thought | {"id": "rs_1", "content": None}, TURN[1]]
    (found,) = load(META, *rows("turn_context", {"model": "gpt-x"}), *rows("response_item", *logged))
    items = [CONTEXT, TURN[0], thought, TURN[1]]
    assert found.request == {"model": "gpt-x", "instructions": "Be brief.", "input": items, "store": False}
    assert (found.id, found.title, len(found.times)) == ("s", "Fix it", 4)


def test_compaction_is_undone_where_the_history_is_there():
    assert load(META, *rows("response_item", *TURN, said("assistant", "Summary")), *COMPACTED)[0].messages == TURN
    assert load(META, *rows("response_item", CONTEXT), *COMPACTED)[0].messages == REPLACEMENT


def test_rollback_counts_only_the_users_turns():
    items = rows("response_item", *TURN, said("user", "Oops"), CONTEXT, said("assistant", "Hm"))
    (found,) = load(META, *items, *rows("event_msg", {"type": "thread_rolled_back", "num_turns": 1}))
    assert (found.messages, found.notes) == (TURN, ("1 turn that the user rolled back left out",))


def test_usage_is_counted_once_at_the_start_of_its_reply():
    def count(total):
        last = {"input_tokens": 50, "cached_input_tokens": 40, "output_tokens": 5}
        info = {"last_token_usage": last, "total_token_usage": {"total_tokens": total}}
        return rows("event_msg", {"type": "token_count", "info": info})

    step = [{"type": "reasoning"}, {"type": "function_call"}, {"type": "function_call_output"}]
    first, second = rows("response_item", TURN[0], *step), rows("response_item", TURN[1])
    (found,) = load(META, *first, *count(55), *count(55), *second, *count(110), *COMPACTED)
    assert [(call.position, call.usage) for call in found.calls] == [(n, (10, 40, 0, 0, 5)) for n in (1, 4)]
    assert found.compactions == (5,)


def test_the_old_format():
    (found,) = load({"id": "s", "timestamp": "2025-03-01", "instructions": None}, {"record_type": "state"}, *TURN)
    assert (found.kind, found.request) == ("codex", {"input": TURN, "store": False})


def test_joined_rollouts_are_separate():
    items = rows("response_item", *TURN)
    assert [t.id for t in load(META, *items, *rows("session_meta", {"id": "t"}), *items)] == ["s", "t"]

"""Saved conversations of each kind, in several encodings and archives. Some of what is read is then compacted."""

import gzip
import io
import json
import zipfile

import engine
import seeds
from mutation import damaged
from support.histories import items_of

from threadkeep.compaction.saved import compact_saved
from threadkeep.transcripts import parse

_TIME = "2025-03-01T10:00:00Z"


def check(value, random):
    budget = random.choice((150, 400, *[None] * 4))  # compaction is slower than reading
    with engine.refusals():
        for transcript in parse(damaged(_saved(value, random), random), "file"):
            assert len(transcript.times) in (0, len(transcript.messages))
            assert transcript.title.isprintable()
            if budget:
                assert compact_saved(transcript, budget).report.tokens_after <= budget or not transcript.format


def _saved(value, random):
    rows = value if isinstance(value, list) and random.random() < 0.7 else [value]
    text = "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)
    data = text.encode(random.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]), "surrogatepass")
    if (packing := random.random()) < 0.05:
        return gzip.compress(data, mtime=0)
    if packing < 0.1:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo("conversations.json"), data, random.choice((0, 8, 12, 14)))
        return file.getvalue()
    return data


def _claude_code():
    rows = [
        {"type": message["role"], "message": message | {"id": f"m{n}", "model": "claude-fable-5-1"}}
        for n, message in enumerate(items_of("anthropic", seeds.EVENTS))
    ]
    rows += [
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "No tabs"}},
        {"type": "system", "subtype": "compact_boundary", "logicalParentUuid": "3"},
        {"type": "user", "isCompactSummary": True, "isMeta": False, "message": {"role": "user", "content": "So far"}},
    ]
    common = {"sessionId": "s", "timestamp": _TIME, "isSidechain": False}
    return [row | common | {"uuid": str(n), "parentUuid": str(n - 1) if n else None} for n, row in enumerate(rows)]


def _codex():
    items = [{"type": "message"} | item for item in items_of("responses", seeds.EVENTS)]
    rows = [
        ("session_meta", {"id": "s", "base_instructions": {"text": "Be brief."}}),
        ("turn_context", {"model": "gpt-5"}),
        *(("response_item", item) for item in items),
        ("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
        ("compacted", {"message": "So far", "replacement_history": items[:1]}),
    ]
    return [{"timestamp": _TIME, "type": kind, "payload": payload} for kind, payload in rows]


def _chatgpt():
    said = [
        ("user", [{"content_type": "image_asset_pointer", "asset_pointer": "file-1"}, "Where?"], "all"),
        ("assistant", ["look()"], "web.run"),
        ("tool", ["one"], "all"),
        ("assistant", ['In \ue200entity\ue202["city","Oslo"]\ue201.'], "all"),
    ]
    mapping = {
        str(n): {
            "parent": str(n - 1),
            "children": [str(n + 1)],
            "message": {"author": {"role": role}, "content": {"content_type": "text", "parts": parts}}
            | {"recipient": to, "create_time": 1.7e9, "metadata": {"model_slug": "gpt-4o"}},
        }
        for n, (role, parts, to) in enumerate(said)
    }
    return [{"title": "Maps", "id": "c", "mapping": mapping, "current_node": "3"}]


def _mini_swe_agent():
    messages = [each | {"extra": {"timestamp": 1.7e9}} for each in items_of("chat", seeds.EVENTS[:3])]
    info = {"config": {"model": {"model_name": "m"}}}
    return {"trajectory_format": "mini-swe-agent-1.1", "info": info, "messages": messages}


if __name__ == "__main__":
    text = ["System: Be brief.", "[10:02] User: Hello", "```\nUser: quoted\n```", "**Assistant:** Hi", "## User", "Bye"]
    logs = [_claude_code(), _codex(), _chatgpt(), _mini_swe_agent(), text]
    engine.run(check, [*logs, *list(seeds.requests())[::2]], ["threadkeep.transcripts"])

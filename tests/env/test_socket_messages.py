"""Whatever a client sends over /ws gets one reply in the protocol's shape, and a refusal changes nothing."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from threadkeep.env.server import in_background
from threadkeep.env.server.messages import MAX_BODY
from threadkeep.facts import OPERATIONS, Fact

CODES = {"INVALID_JSON", "UNKNOWN_TYPE", "VALIDATION_ERROR", "SESSION_ERROR"}
FACT = {"predicate": "lives in", "object": "Porto"}
NOOP = {"operation": "noop"}

ODD = st.sampled_from(
    [
        *(None, True, 0, -1, 1.5, 2**63, 10**400, float("nan"), float("inf"), [], {}, [[]], [None], {"": {}}),
        *("", " ", "\0", "\ud800", "京都", "x" * 9000, "f1", "f²", "f" + "9" * 5000, "t1", ["t1"], ["t99"], ["f1"]),
        *("0001-01-01T00:00:00+23:59", "0001-01-01", "9999-12-31T23:59:59", "2025-02-39", "0000", "deleted", "test"),
    ]
)


def spoiled(good, *names):
    """With up to two of its fields, or of these others, set to something odd."""
    return st.builds(dict.__or__, good, st.dictionaries(st.sampled_from(names), ODD, max_size=2))


def rarely_spoiled(good, *names):
    """So that what lies inside is reached too."""
    return st.integers(0, 3).flatmap(lambda n: good if n else spoiled(good, *names))


def objects(**fields):
    return st.fixed_dictionaries({k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()})


FACTS = st.lists(spoiled(st.just(FACT), *Fact(**FACT).to_dict()), min_size=1, max_size=2)
ACTIONS = rarely_spoiled(
    objects(operation=st.sampled_from(OPERATIONS), memory_items=FACTS),
    *("operation", "memory_items", "summary_text", "rationale", "metadata", "other"),
)
RESETS = spoiled(objects(seed=1101), "seed", "difficulty", "split", "turns", "hints", "episode_id", "other")
TOOLS = objects(name=st.sampled_from(["write_memory", "observe", "reset"]), arguments=ACTIONS)
CALLS = rarely_spoiled(
    objects(
        id=1,
        method=st.sampled_from(["tools/call", "notifications/initialized", "ping", "openenv/session/close"]),
        params=rarely_spoiled(TOOLS, "name", "arguments"),
    ),
    *("id", "method", "params"),
)
MESSAGES = rarely_spoiled(
    objects(type="step", data=ACTIONS) | objects(type="reset", data=RESETS) | objects(type="mcp", data=CALLS),
    *("type", "data"),
).map(json.dumps)
FRAMES = st.one_of(
    MESSAGES,
    MESSAGES.map(str.encode),
    st.builds(lambda text, cut: text[:-cut], MESSAGES, st.integers(1, 40)) | ODD.map(json.dumps) | st.binary(),
)


@pytest.fixture(scope="module")
def address():
    with in_background() as url:
        yield f"ws{url.removeprefix('http')}/ws"


@pytest.fixture(scope="module")
def socket(address):
    with connect(address, proxy=None, open_timeout=60) as opened:
        yield opened


def reply_to(socket, frame):
    socket.send(frame)
    return json.loads(socket.recv(60), parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def ask(socket, type, data=None):
    return reply_to(socket, json.dumps({"type": type, "data": data}))


@settings(max_examples=150)
@given(st.lists(FRAMES, min_size=1, max_size=4))
@example(["", b"", b"\xff\xfe", "[" * 100_000, "9" * 5000, " " * (MAX_BODY + 1)])
@example(['{"type": "step", "data": {"operation": ' + "[" * depth + "]" * depth + "}}" for depth in range(900, 1000)])
def test_any_message_gets_one_reply_and_a_refusal_changes_nothing(socket, frames):
    ask(socket, "reset", {"seed": 1101})
    ask(socket, "step", {"operation": "append_memory", "memory_items": [FACT]})
    for frame in frames:
        before, reply = ask(socket, "state"), reply_to(socket, frame)
        assert before["type"] == "state"
        assert reply["type"] in ("observation", "error", "mcp")
        assert isinstance(reply["data"], dict)
        if reply["type"] == "observation":
            assert -1 <= (reply["data"]["reward"] or 0) <= 1
        elif reply["data"].get("result", {}).get("isError") is not False:
            assert ask(socket, "state") == before
        if reply["type"] == "error":
            assert reply["data"]["code"] in CODES
            assert 0 < len(reply["data"]["message"]) < 500
    assert ask(socket, "step", NOOP)["type"] == "observation"


def test_the_size_limit_is_in_bytes(socket):
    frame = json.dumps({"type": "state", "padding": "é" * (MAX_BODY // 2)}, ensure_ascii=False)
    assert "at most 262,144 bytes" in reply_to(socket, frame)["data"].get("message", "")


def test_a_frame_far_past_the_limit_closes_its_own_socket_alone(address, socket):
    with connect(address, proxy=None, open_timeout=60) as other, pytest.raises(ConnectionClosed):
        reply_to(other, " " * (2 * MAX_BODY + 1))
    assert ask(socket, "state")["type"] == "state"

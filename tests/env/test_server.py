import json
import re
import signal
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
from jsonschema import validate
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from threadkeep import UsageError
from threadkeep.env import Episode, Oracle, task_for, transitions
from threadkeep.env.server import Sessions, in_background, mcp
from threadkeep.env.server.sessions import CapacityError
from threadkeep.errors import NotFoundError

NOOP = {"operation": "noop"}


@pytest.fixture(scope="module")
def url():
    with in_background() as url:
        yield url


@pytest.fixture(scope="module")
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def socket_to(url, path="/ws"):
    return connect(f"ws{url.removeprefix('http')}{path}", proxy=None, open_timeout=60)


def exchange(socket, type, data=None):
    socket.send(json.dumps({"type": type, "data": data}))
    return json.loads(socket.recv(60))


def oracle(seed, episode_id):
    """Each action of a perfect episode, with the reply that it should get."""
    task = task_for(seed)
    for _, action, (seen, reward, done) in transitions(Oracle(task), Episode(task, episode_id=episode_id)):
        reply = {"observation": seen.to_dict(), "reward": reward, "done": done, "metadata": {}}
        yield action.to_dict(), json.loads(json.dumps(reply))


def test_the_server_describes_itself(http):
    assert http.get("/health").json() == {"status": "healthy"}
    assert http.get("/metadata").json()["name"] == http.get("/").json()["name"] == "threadkeep_memory"
    assert [task["seed"] for task in http.get("/tasks").json()["tasks"] if task["canonical"]] == [1101, 2201, 3301]
    assert "openapi.json" in http.get("/docs").text
    assert {"/reset", "/step", "/state"} <= http.get("/openapi.json").json()["paths"].keys()


def test_a_whole_episode_works_as_curl_sends_it_and_matches_the_schemas(http):
    form, schemas = {"content-type": "application/x-www-form-urlencoded"}, http.get("/schema").json()
    first = http.post("/reset", content='{"difficulty":"easy","seed":1101}', headers=form).json()
    assert (first["reward"], first["done"]) == (None, False)
    for action, expected in oracle(1101, first["observation"]["episode_id"]):
        assert http.post("/step", content=json.dumps({"action": action}), headers=form).json() == expected
        if action["memory_items"]:
            validate(action, schemas["action"])
            validate(expected["observation"], schemas["observation"])
    validate(state := http.get("/state").json(), schemas["state"])
    assert (state["step_count"], state["done"]) == (17, True)


def test_episodes_with_the_same_seed_do_not_mix(http):
    ids = [http.post("/reset", json={"seed": 3301}).json()["observation"]["episode_id"] for _ in range(2)]
    for action, expected in oracle(3301, ids[0]):
        assert http.post("/step", json={"episode_id": ids[0], "action": action}).json() == expected
        last = http.post("/step", params={"episode_id": ids[1]}, json={"action": NOOP}).json()
    assert (last["done"], last["reward"]) == (True, 0)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/step", json.dumps(NOOP), 422, "A step looks like"),
        ("/step", '{"action": {"operation": "dance"}}', 422, "Unknown operation"),
        ("/step", '{"action": {"operation": "noop", "why": 1}}', 422, "no field 'why'"),
        ("/step", '{"action": null}', 422, "An operation looks like"),
        ("/step", '{"action": {}, "episode_id": []}', 422, "episode_id is a string"),
        ("/step", '{"action": {}, "episode_id": "gone"}', 404, "no episode 'gone'"),
        ("/step", "{", 422, "not JSON"),
        ("/step", b"\xff\xfa\x00", 422, "not JSON"),
        ("/step", "[" * 100_000, 422, "not JSON"),
        ("/step", "[]", 422, "JSON object"),
        ("/step", " " * 270_000, 413, "at most 262,144 bytes"),
        ("/reset", '{"seed": 1.5}', 422, "seed must be"),
        ("/reset", '{"hints": "no"}', 422, "hints must be"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_gets_a_clear_error_and_leaves_the_episode_usable(http, path, body, status, cause):
    http.post("/reset", json={"episode_id": "mine"})
    refusal = http.post(path, content=body)
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (status, True)
    seen = http.post("/step", json={"action": NOOP}).json()["observation"]
    assert (seen["episode_id"], seen["step_count"]) == ("mine", 1)


def test_any_text_comes_back_and_an_unknown_option_is_named(http):
    assert http.post("/reset", json={"hint": False}).json()["metadata"] == {"ignored_options": ["hint"]}
    body = json.dumps({"action": {"operation": "replace_summary", "summary_text": "\ud800 <b>京都"}})
    assert http.post("/step", content=body).json()["observation"]["working_summary"] == "\ud800 <b>京都"


def test_a_socket_plays_an_episode_and_outlives_bad_messages(url):
    with socket_to(url) as socket:
        assert exchange(socket, "step", NOOP)["data"]["code"] == "SESSION_ERROR"
        assert exchange(socket, "reset", {"seed": 2201, "episode_id": "w"})["type"] == "observation"
        socket.send("{")
        assert json.loads(socket.recv(60))["data"]["code"] == "INVALID_JSON"
        assert exchange(socket, "dance")["data"]["code"] == "UNKNOWN_TYPE"
        assert exchange(socket, "step", {"operation": "dance"})["data"]["code"] == "VALIDATION_ERROR"
        assert exchange(socket, "reset", [1])["data"]["code"] == "VALIDATION_ERROR"
        for action, expected in oracle(2201, "w"):
            assert exchange(socket, "step", action) == {"type": "observation", "data": expected}
        assert exchange(socket, "state")["data"]["step_count"] == 21
        assert exchange(socket, "mcp", {"id": 1, "method": "ping"})["data"]["result"] == {}
        with pytest.raises(ConnectionClosed):
            exchange(socket, "close")


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def test_mcp_on_a_socket_plays_that_sockets_episode_and_no_other(url, http):
    call = rpc("tools/call", name="write_memory", arguments=NOOP, session_id="theirs")
    http.post("/reset", json={"episode_id": "theirs"})
    with socket_to(url) as socket:
        assert exchange(socket, "mcp", call)["data"]["result"]["isError"] is True
        exchange(socket, "reset")
        assert exchange(socket, "mcp", call)["data"]["result"]["structuredContent"]["step_count"] == 1
        assert exchange(socket, "mcp", {"method": "notifications/initialized"}) == {"type": "mcp", "data": {}}
    assert http.get("/state").json().items() >= {"episode_id": "theirs", "step_count": 0}.items()


def test_a_session_is_reset_over_a_socket_played_over_mcp_and_outlives_the_socket(url, http):
    def call(method, **params):
        return http.post("/mcp", json=rpc(method, **params)).json()

    id = call("openenv/session/create")["result"]["session_id"]
    with socket_to(url, f"/ws?session_id={id}") as socket:
        exchange(socket, "reset", {"seed": 2201})
        call("tools/call", name="write_memory", arguments=NOOP, session_id=id)
        with socket_to(url, f"/ws?session_id={id}") as second:
            assert "already has a socket" in json.loads(second.recv(60))["data"]["message"]
    with socket_to(url, f"/mcp?session_id={id}") as socket:
        socket.send(json.dumps(rpc("tools/call", name="observe")))
        assert json.loads(socket.recv(60))["result"]["structuredContent"]["step_count"] == 1
    assert call("openenv/session/close", session_id=id)["result"]["closed"] is True
    assert call("tools/call", name="observe", session_id=id)["error"]["code"] == -32602


def test_no_reply_names_the_task(url, http):
    options = {"seed": 987654321, "split": "test"}
    with socket_to(url) as socket:
        replies = [exchange(socket, "reset", options), exchange(socket, "step", NOOP), exchange(socket, "state")]
    replies += [http.post("/reset", json=options).json(), http.get("/state").json()]
    assert not re.search(r'987654321|[-"]test"|turn_ids"', json.dumps(replies))
    assert re.fullmatch("[0-9a-f]{32}", replies[-1]["episode_id"])


def test_sockets_and_http_episodes_share_one_limit():
    with ExitStack() as stack:
        url = stack.enter_context(in_background(sessions=Sessions(max_episodes=2)))
        for _ in range(2):
            assert exchange(stack.enter_context(socket_to(url)), "reset")["type"] == "observation"
        refused = json.loads(stack.enter_context(socket_to(url)).recv(60))["data"]
        assert (refused["code"], refused["active_sessions"], refused["max_sessions"]) == ("CAPACITY_REACHED", 2, 2)
        assert httpx.post(f"{url}/reset", trust_env=False, timeout=60).status_code == 429


def test_a_closed_session_keeps_its_place_until_its_socket_goes():
    sessions = Sessions(max_episodes=1)
    with sessions.socket(sessions.open().id) as session:
        mcp.answer(sessions, rpc("openenv/session/close", session_id=session.id))
        assert mcp.answer(sessions, rpc("openenv/session/create"))["error"]["code"] == -32000
    assert len(sessions) == 0


def test_an_idle_socket_is_closed_and_gives_up_its_place():
    with in_background(sessions=Sessions(max_episodes=1, max_idle=0.01)) as url:
        for _ in range(2):
            with socket_to(url) as socket:
                assert "idle" in json.loads(socket.recv(60))["data"]["message"]


def test_idle_and_finished_episodes_make_room_and_live_ones_stay():
    now = [0]
    sessions = Sessions(2, 100, lambda: now[0])
    assert sessions.find(None).state() == {"episode_id": None, "step_count": 0}
    for name in "aba":
        sessions.reset({"episode_id": name})
    with pytest.raises(CapacityError):
        sessions.reset({})
    now[0] = 60
    sessions.find("b").step(NOOP)
    now[0] = 120
    sessions.reset({"episode_id": "c"})
    with pytest.raises(NotFoundError):
        sessions.find("a")
    while not sessions.find(None).step(NOOP)["done"]:
        pass
    sessions.reset({"episode_id": "d"})
    assert (len(sessions), sessions.find("b").state()["step_count"]) == (2, 1)


def test_mcp(http):
    def call(method, **params):
        return http.post("/mcp", json=rpc(method, **params)).json()

    assert call("initialize")["result"]["capabilities"] == {"tools": {}}
    assert http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
    assert [tool["name"] for tool in call("tools/list")["result"]["tools"]] == ["observe", "write_memory"]
    http.post("/reset", json={"episode_id": "m"})
    action, expected = next(oracle(1101, "m"))
    seen = call("tools/call", name="write_memory", arguments=action)["result"]["structuredContent"]
    assert seen == expected["observation"] == call("tools/call", name="observe")["result"]["structuredContent"]
    assert call("tools/call", name="write_memory")["result"]["isError"] is True
    assert all("error" in call("tools/call", name=reserved) for reserved in ("reset", "step", "state", "close"))
    codes = [call("dance"), call("tools/call", name=[]), *(http.post("/mcp", content=b).json() for b in ("{}", "{"))]
    assert [reply["error"]["code"] for reply in codes] == [-32601, -32602, -32600, -32700]


def test_a_port_in_use_is_named(url):
    with pytest.raises(UsageError, match="Cannot listen"), in_background(port=int(url.rpartition(":")[2])):
        pass


def test_the_command_serves_on_loopback_until_interrupted():
    command = [sys.executable, "-m", "threadkeep", "env", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            [url] = re.findall(r"http://127\.0\.0\.1:\d+", process.stderr.readline())
            assert httpx.post(f"{url}/reset", trust_env=False, timeout=60).json()["observation"]["phase"] == "ingest"
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, "")
        finally:
            process.kill()

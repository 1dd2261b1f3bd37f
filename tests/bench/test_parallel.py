"""Ray gives what a serial run gives, and a local cluster stays on this machine."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import spawned

from threadkeep import UsageError
from threadkeep.bench import runs
from threadkeep.parallel import ordered_map

SESSION = Path(__file__).parents[2] / "examples/session.json"

# Loaded by every Python process that Ray starts. It notes each address, and lets only loopback through.
WATCH = """
import os, sys
def note(line):
    with open(os.environ["WATCH_LOG"], "a") as log:
        log.write(f"{line}\\n")
def watch(event, arguments):
    place = arguments[1] if event == "socket.connect" else arguments if event == "socket.getaddrinfo" else None
    if isinstance(place, tuple) and place[0] not in ("127.0.0.1", "localhost", "::1", None):
        note(f"outside {place[0]}")
        raise OSError("Only loopback may be used.")
note("process " + " ".join(os.path.basename(each) for each in sys.orig_argv[1:3]))
sys.addaudithook(watch)
"""

MAPS = """
import json, os, subprocess, sys
from threadkeep import BudgetError
from threadkeep.parallel import cluster, ordered_map

def work(n):
    if n == 25:
        raise BudgetError(5, {"tools": 9})
    return n * n, os.getpid()

with cluster("local") as ray:
    done = []
    try:
        done.extend(ordered_map(work, range(40), ray="local"))
    except BudgetError as error:
        needed = error.needed
    command = [sys.executable, "-m", "threadkeep", *sys.argv[1:], "--ray", ray.get_runtime_context().gcs_address]
    subprocess.run(command, env=os.environ | {"RAY_AUTH_MODE": "token"}, stdout=sys.stderr, check=True)
    nodes = [node["NodeManagerAddress"] for node in ray.nodes()]
print(json.dumps([[square for square, _ in done], os.getpid() in dict(done).values(), needed, nodes]))
"""

# Many rounds, since Ray's race between a cancellation and a reply is lost about once in 130.
STOPS = """
from threadkeep.parallel import cluster, ordered_map

errors = 0
with cluster("local"):
    for _ in range(500):
        try:
            list(ordered_map(lambda n: 1 // n, range(9), ray="local"))
        except ZeroDivisionError:
            errors += 1
print(errors)
"""

LEAVES = """
import os, select, signal, sys
from pathlib import Path
from threadkeep.parallel import ordered_map

def forever(pipe):
    pipe.write_text(str(os.getpid()))
    signal.pause()

def items(pipe):
    os.mkfifo(pipe)
    yield pipe
    raise LookupError(os.pidfd_open(int(pipe.read_text())))

try:
    list(ordered_map(forever, items(Path(sys.argv[1])), ray="local"))
except LookupError as error:
    ended, _, _ = select.select(error.args, [], [], 60)
    print(len(ended))
"""


def test_without_ray_it_is_a_lazy_map():
    outcomes = ordered_map(lambda n: 6 // n, [2, 3, 0])
    assert [next(outcomes), next(outcomes)] == [3, 2]
    with pytest.raises(ZeroDivisionError):
        next(outcomes)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UsageError, match="the `ray` extra"):
        list(ordered_map(abs, [1], ray="local"))


@pytest.fixture
def watched(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    log = tmp_path / "watch.log"
    yield os.environ | {"PYTHONPATH": str(tmp_path), "WATCH_LOG": str(log), "HOME": str(tmp_path)}
    seen = log.read_text()
    assert "default_worker.py" in seen
    assert "dashboard.py" not in seen
    assert "outside" not in seen


def printed(script, *arguments, env):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def results(folder):
    found = runs.load(folder).results
    assert len(found) > 1
    return [
        vars(each) | {"metrics": {k: v for k, v in each.metrics.items() if not k.endswith("_ms")}} for each in found
    ]


@pytest.mark.heavy
def test_a_local_cluster_gives_the_serial_results(tmp_path, watched):
    command = ["bench", "replay", SESSION, "-b", "1200", "-b", "2k", "--strategy", "keep,mask", "--run"]
    done = spawned(*command, tmp_path / "ray", "--ray", "local", env=watched)
    assert (done.returncode, spawned(*command, tmp_path / "serial").returncode) == (0, 0), done.stderr
    assert done.stdout.startswith("Means over cases")
    assert results(tmp_path / "ray") == results(tmp_path / "serial")


@pytest.mark.heavy
@pytest.mark.parametrize("command", ["rollouts", "eval"])
def test_the_environment_gives_the_same_bytes_on_ray(watched, command):
    arguments = ["env", command, "--policy", "extractor", "--tasks", "test", "--episodes", "6"]
    serial = spawned(*arguments).stdout
    assert spawned(*arguments, "--ray", "local", env=watched).stdout == serial != ""


@pytest.mark.heavy
def test_order_errors_and_a_cluster_by_its_address(tmp_path, watched):
    command = ["bench", "drift", "--template", "short", "--strategy", "keep,codex", "--run"]
    # A cluster that is named by its address keeps Ray's own settings, and these hold that client to loopback.
    alone = watched | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    found = json.loads(printed(MAPS, *command, tmp_path / "ray", env=alone))
    assert found == [[n * n for n in range(25)], False, 9, ["127.0.0.1"]]
    spawned(*command, tmp_path / "serial")
    assert results(tmp_path / "ray") == results(tmp_path / "serial")


@pytest.mark.heavy
def test_the_process_outlives_maps_that_stop_early(watched):
    assert printed(STOPS, env=watched) == "500"


@pytest.mark.heavy
@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="waits on a process the way Linux does")
def test_leaving_a_map_ends_a_task_that_still_runs(tmp_path, watched):
    assert printed(LEAVES, tmp_path / "pipe", env=watched) == "1"


@pytest.mark.heavy
def test_an_address_with_no_cluster_fails_at_once(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, cause in ((f"127.0.0.1:{closed.getsockname()[1]}", "refused"), ("4", "like HOST:6379")):
            done = spawned("bench", "drift", "--ray", address, "--run", tmp_path)
            assert (done.returncode, cause in done.stderr) == (2, True)

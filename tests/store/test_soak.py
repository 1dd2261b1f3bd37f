import json
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_two_proxies_lose_and_mix_nothing_when_one_is_killed():
    command = [sys.executable, SOAK, "--seconds", "14", "--conversations", "10", "--pace", "0.6"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout)
    assert found["faults"]["conversations with a lost message"] == 0
    assert found["messages"] == 2 * found["turns"] >= 20

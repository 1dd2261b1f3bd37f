import json
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import threadkeep

from threadkeep.bench.trail import aggregate
from threadkeep.errors import FormatError, UsageError
from threadkeep.trail import Trail, TurnRecord


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trail.jsonl"


def record(**fields):
    return TurnRecord(**{"message_id": "a", "user_preview": "", "assistant_preview": ""} | fields)


def test_rows_are_cut_dated_and_private(path):
    Trail(path).turn(record(user_preview="é\n" * 600, assistant_preview="\ud800" * 900))
    row = json.loads(path.read_text())
    assert (row["v"], row["kind"], len(row["user_preview"]), len(row["assistant_preview"])) == (1, "turn", 500, 800)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", row["ts"])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_command_averages_turns_only(path):
    trail = Trail(path)
    trail.turn(record(tool_prompt_tokens=300, tool_prompt_exposed_count=5, tool_prompt_hidden_count=1))
    trail.tool_denied("shell", "refused")
    with path.open("a") as file:
        file.write('{"kind": "turn", "skill_prompt_tokens": 40}\n')
    assert json.loads(threadkeep("bench", "trail", path).stdout) == {
        "path": str(path),
        "turns": 2,
        "avg_tool_prompt_tokens": 150,
        "avg_skill_prompt_tokens": 20,
        "avg_exposed_tools": 2.5,
        "avg_hidden_tools": 0.5,
    }


def test_a_missing_file_exits_with_1(path):
    done = threadkeep("bench", "trail", path)
    assert (done.returncode, list(json.loads(done.stdout))) == (1, ["error"])


def test_writers_share_a_file(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda trail: trail.turn(record(user_preview="x" * 500)), [Trail(path), Trail(path)] * 50))
    assert aggregate(path, notes := [])["turns"] == 100
    assert notes == []


def test_a_torn_row_costs_only_itself(path):
    path.write_text('{"kind": "turn"}\n{"kind": "tu')
    Trail(path).turn(record())
    assert aggregate(path, notes := [])["turns"] == 2
    assert "line 2" in notes[0]


def test_an_unknown_kind_is_named(path):
    path.write_text('{"kind": "hyperedge"}\n{"kind": "Turn"}\n')
    assert aggregate(path, notes := [])["turns"] == 0
    assert "line 2" in notes[0]


def test_another_file_is_neither_written_nor_averaged(path):
    path.write_text("my notes")
    with pytest.raises(UsageError, match="not a trail"):
        Trail(path)
    with pytest.raises(FormatError, match="not a task trail"):
        aggregate(path, [])
    assert path.read_text() == "my notes"


@pytest.mark.parametrize("value", ['"many"', "NaN", "-1", "true"])
def test_a_wrong_count_is_named(path, value):
    path.write_text(f'{{"kind": "turn", "tool_prompt_tokens": {value}}}')
    with pytest.raises(FormatError, match="line 1: 'tool_prompt_tokens' must be a count"):
        aggregate(path, [])


def test_a_failed_write_warns_once_and_stops_nothing(path, caplog):
    trail = Trail(path)
    path.unlink()
    path.mkdir()
    trail.turn(record())
    trail.turn(record())
    assert len(caplog.records) == 1
    with pytest.raises(UsageError, match="Cannot write the trail"):
        Trail(path)

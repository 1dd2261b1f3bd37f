"""The replay scores what a contender sends. Contenders with a known fault show that each measure can fail."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from support.command import threadkeep
from support.server import Fail

from threadkeep import FormatError
from threadkeep.bench.replay import RULES, Threaded, replay, tapes_in
from threadkeep.bench.replay.needs import details, needs
from threadkeep.bench.runner import RunOptions
from threadkeep.wire import Request

SESSION = Path(__file__).parents[2] / "examples/session.json"
PRICES = {"read": 0.1, "write": 1.25}


def saved(tmp_path, request, name="log.json"):
    (tmp_path / name).write_text(json.dumps(request))
    return tmp_path / name


def played(tmp_path, contender, budget=1200, path=SESSION, rules=RULES):
    options = RunOptions(tmp_path / "run", quiet=True)
    run = replay(tapes_in([path], rules), {"it": contender}, [budget], options, tokenizer="o200k_base", prices=PRICES)
    [result] = run.results
    return result


def sending(choose):
    return lambda *_: nullcontext(lambda request: request | {"messages": choose(request["messages"])})


def test_the_full_history_keeps_all_and_costs_all(tmp_path):
    result = played(tmp_path, Threaded("none"))
    sizes, metrics = result.curves["tokens"], result.metrics
    assert [metrics[name] for name in ("details", "rules", "cost", "compactions", "invalid")] == [1, 1, 1, 0, 0]
    assert metrics["oversized"] == sum(size > 1200 for size in sizes) / len(sizes) > 0.5
    assert metrics["cached"] == pytest.approx(sum(sizes[:-1]) / sum(sizes))


def test_keep_holds_the_rules_within_the_budget(tmp_path):
    result = played(tmp_path, Threaded("keep"))
    assert max(result.curves["tokens"]) <= 1200
    assert [result.metrics[name] for name in ("rules", "invalid", "oversized", "refused")] == [1, 0, 0, 0]
    assert result.metrics["compactions"] > 1


def test_a_replay_repeats_to_the_token(tmp_path):
    assert len({tuple(played(tmp_path / str(n), Threaded("keep")).curves["tokens"]) for n in range(3)}) == 1


def test_a_cut_between_a_call_and_its_result_is_invalid(tmp_path):
    metrics = played(tmp_path, sending(lambda messages: messages[-1:])).metrics
    assert metrics["invalid"] > 0.4
    assert metrics["rules"] < 0.5


@pytest.mark.parametrize("choose", [lambda messages: [], lambda messages: messages[:1], lambda messages: [7]])
def test_a_request_with_nothing_to_answer_is_invalid(tmp_path, choose):
    metrics = played(tmp_path, sending(choose)).metrics
    assert (metrics["invalid"], metrics["details"], metrics["rules"]) == (1, 0, 0)


def test_a_refusal_keeps_nothing_and_has_no_cost(tmp_path):
    metrics = played(tmp_path, Threaded("keep"), budget=20).metrics
    assert (metrics["refused"], metrics["rules"], metrics["cost"]) == (1, 0, None)


def test_a_sliding_window_pays_for_every_token_afresh(tmp_path):
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"{n} " + "word " * 95} for n in range(8)]
    path = saved(tmp_path, {"model": "gpt-4o", "messages": messages})
    result = played(tmp_path, sending(lambda messages: messages[-1:]), 10_000, path, ())
    frame, message = 3, result.curves["tokens"][0] - 3
    window = 1.25 * (frame + 4 * message) + 0.1 * 3 * frame
    full = 1.25 * (frame + 7 * message) + 0.1 * (3 * frame + (1 + 3 + 5) * message)
    assert result.metrics["cost"] == pytest.approx(window / full)
    assert (result.metrics["compactions"], result.metrics["details"]) == (3, None)


def test_details_are_what_cannot_be_guessed():
    text = r'Open src/app/main.py and/or call "x\nload_config" with userId=48213977, in 12 well-known steps. Thanks.'
    assert details(text) == {"src/app/main.py", "load_config", "userId", "48213977"}


def test_a_need_is_what_only_the_history_could_supply():
    said = [
        ("system", "Use run_tests."),
        ("user", "See old_name, shown_again, run_tests and never_used."),
        ("assistant", "Looking."),
        ("user", "Here is shown_again."),
        ("assistant", "I use old_name, shown_again, run_tests and brand_new."),
    ]
    found = needs(Request.read([{"role": role, "content": text} for role, text in said]))
    assert found == {2: {"old_name"}, 4: {"old_name", "shown_again"}}


def _anthropic(n):
    call = {"type": "tool_use", "id": f"t{n}", "name": "read", "input": {"path": f"src/part_{n // 2}.py"}}
    result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "line of text\n" * 60}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def _responses(n):
    call = {"type": "function_call", "call_id": f"t{n}", "name": "read", "arguments": f'{{"path": "a/p_{n // 2}.py"}}'}
    return [call, {"type": "function_call_output", "call_id": f"t{n}", "output": "line of text\n" * 60}]


@pytest.mark.parametrize(("key", "step"), [("messages", _anthropic), ("input", _responses)])
def test_planted_rules_leave_each_format_valid(tmp_path, key, step):
    items = [{"role": "user", "content": "Review the parts."}, *(item for n in range(12) for item in step(n))]
    result = played(tmp_path, Threaded("none"), 500, saved(tmp_path, {key: items}))
    assert len(result.curves["tokens"]) == 13
    assert [result.metrics[name] for name in ("invalid", "rules", "details", "compactions")] == [0, 1, 1, 0]


def test_files_of_one_name_stay_apart_and_one_file_counts_once(tmp_path):
    (tmp_path / "other").mkdir()
    paths = [saved(folder, [{"role": "user", "content": "Hi"}]) for folder in (tmp_path, tmp_path / "other")]
    assert [tape.name for tape in tapes_in([*paths, paths[0], SESSION])] == [*map(str, paths), "session.json"]


def test_a_transcript_with_no_request_is_named(tmp_path):
    with pytest.raises(FormatError, match=r"log\.json: it holds no request"):
        tapes_in([saved(tmp_path, [{"role": "assistant", "content": "Hello"}])])


def test_a_failing_helper_is_counted(tmp_path, server):
    server.script(Fail(400))
    helper = RunOptions(tmp_path / "run").model("small", server.url)
    assert (
        played(tmp_path, Threaded("checkpoint", helper=helper)).metrics["helper_failures"] == len(server.requests) > 0
    )


def test_the_command_prints_every_strategy_at_every_budget(tmp_path):
    arguments = [SESSION, "-b", "2k", "-b", "1,200", "--strategy", "mask, none", "--no-plant", "--run", tmp_path]
    done = threadkeep("bench", "replay", *arguments, "--json")
    rows = json.loads(done.stdout)["variants"]
    assert [(row["variant"], row["budget"]) for row in rows] == [(s, b) for b in (1200, 2000) for s in ("mask", "none")]
    assert rows[1]["metrics"]["cost"]["mean"] == 1
    assert "rules" not in rows[0]["metrics"]
    assert done.stderr == f"Saved in {tmp_path}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--strategy", "kep"], "Unknown strategy 'kep'"),
        (["--cache-read", "nan"], "not a number"),
        (["--target", "2"], "target"),
    ],
)
def test_a_wrong_option_is_explained_and_leaves_no_run(tmp_path, arguments, message):
    done = threadkeep("bench", "replay", SESSION, "-b", "2k", "--run", tmp_path, *arguments)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr

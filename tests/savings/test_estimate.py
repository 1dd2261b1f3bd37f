"""A model at $1 a million input tokens, $0.10 to read from the cache, $1.25 to write to it and $5 for output."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import threadkeep

from threadkeep import UsageError, transcripts
from threadkeep.prices import Prices
from threadkeep.savings import BilledCall, Usage, UsageLog
from threadkeep.savings.replay import replay
from threadkeep.savings.report import Totals, priced

MODEL, START = "claude-haiku-4-5", datetime(2026, 3, 1, 12, tzinfo=UTC)


def call(minute, before, after, read, *, cut=False, thread="t", limit=None):
    """In thousands of tokens. What is not read from the cache is written to it."""
    usage = Usage(cache_read=read * 1000, cache_write=(after - read) * 1000)
    return BilledCall(
        START + timedelta(minutes=minute), "p", "s", thread, MODEL, usage, before * 1000, after * 1000, cut, limit
    )


def alone(*calls):
    return [(row.alone.usage.cache_read / 1000, row.alone.usage.written / 1000) for row in priced(calls, Prices())]


OPENING = [call(0, 20, 20, 0), call(1, 60, 60, 20)]
CUT = call(2, 70, 30, 20, cut=True)


def test_alone_the_history_grows_and_stays_in_the_cache():
    assert alone(*OPENING, CUT, call(3, 75, 35, 30)) == [(0, 20), (20, 40), (60, 10), (70, 5)]


def test_a_pause_costs_the_client_its_cache_too():
    assert alone(*OPENING, call(9, 70, 30, 0, cut=True))[-1] == (0, 70)


def test_a_cache_that_the_provider_lost_is_lost_to_both_but_one_that_we_broke_is_not():
    assert alone(*OPENING, CUT, call(3, 75, 35, 0))[-1] == (0, 75)
    assert alone(*OPENING, CUT, call(3, 75, 35, 20))[-1] == (70, 5)


def test_the_client_compacts_by_itself_at_its_limit():
    over = call(3, 170, 50, 20, cut=True)
    summary_and_call, after_it = alone(*OPENING, CUT, over, call(4, 172, 52, 50))[-2:]
    assert (summary_and_call, after_it) == ((70 + 20, 100 + 3), (23, 2))
    assert alone(*OPENING, CUT, call(3, 170, 50, 20, cut=True, limit=967_000))[-1] == (70, 100)


def test_a_history_that_the_user_compacted_starts_again():
    assert alone(*OPENING, CUT, call(3, 24, 24, 20), call(4, 70, 30, 20, cut=True))[-2:] == [(20, 4), (24, 46)]


def test_threads_are_followed_apart():
    other = call(1.5, 5, 5, 0, thread="subagent")
    assert alone(*OPENING, other, CUT)[-1] == (60, 10)


def test_our_counts_are_scaled_to_the_providers():
    counted_high = BilledCall(CUT.at, "p", "s", "t", MODEL, CUT.usage, 75_000, 37_500, True)
    assert alone(*OPENING, counted_high)[-1] == (60, 12)


def test_a_loss_is_shown_as_plainly_as_a_saving():
    bigger = [call(0, 20, 20, 0), call(1, 100, 100, 20), call(2, 101, 80, 20, cut=True)]
    assert (
        Totals.of(priced(bigger, Prices()))
        .line()
        .endswith("Cost: $0.20; estimated without threadkeep: $0.14, so it cost about $0.07 more.")
    )


@given(st.lists(st.tuples(st.integers(0, 9), *[st.integers(0, 400)] * 3, st.booleans()), max_size=8))
def test_the_estimate_is_never_negative_whatever_was_recorded(steps):
    calls = [call(n * 9 + pause, a, b + c, c, cut=cut) for n, (pause, a, b, c, cut) in enumerate(steps)]
    assert all(min(row.alone.usage) >= 0 for row in priced(calls, Prices()))


def session(steps, *, id="s", pause=20):
    """A pi session whose client sends 5,000 tokens of its own, and whose steps add 1,000 tokens each."""
    rows = [{"type": "session", "id": id, "cwd": "/shop"}]
    messages = [{"role": "user", "content": "Go through the parts."}]
    for n in range(steps):
        read = 4000 + 1000 * n if n and pause < 300 else 0
        usage = {"cacheRead": read, "cacheWrite": 5000 + 1000 * n - read, "output": 10}
        content = [{"type": "toolCall", "id": f"c{n}", "name": "read", "arguments": {"path": f"part{n}"}}]
        messages.append({"role": "assistant", "content": content, "model": MODEL, "usage": usage})
        messages.append({"role": "toolResult", "toolCallId": f"c{n}", "content": f"part {n} is in stock\n" * 130})
    for n, message in enumerate(messages):
        at = START + timedelta(seconds=pause * (n // 2))
        rows.append({"type": "message", "timestamp": at.isoformat(), "message": message})
    return "\n".join(map(json.dumps, rows))


def replayed(text, budget):
    (transcript,) = transcripts.parse(text.encode(), "f")
    return replay(transcript, "f", lambda model, fixed: budget, Prices()).rows


def test_a_log_that_fits_costs_what_it_did():
    totals = Totals.of(replayed(session(10), 100_000))
    assert totals.spent == totals.alone
    assert totals.spent.usage == Usage(cache_read=81_000, cache_write=14_000, output=100)
    assert totals.spent.dollars == pytest.approx(0.0081 + 0.0175 + 0.0005)


def test_a_replay_keeps_to_the_budget_with_what_the_log_leaves_out():
    rows = replayed(session(40), 15_000)
    assert max(row.spent.usage.prompt for row in rows) in range(14_000, 15_001)
    cuts = [row.spent.usage for row in rows if row.call.compacted]
    assert len(cuts) >= 3
    assert all(usage.cache_read in range(4900, 5001) for usage in cuts)
    assert Totals.of(rows).alone.usage.prompt == sum(range(5000, 45_000, 1000))
    assert not Totals.of(replayed(session(20, pause=600), 15_000)).spent.usage.cache_read
    with pytest.raises(UsageError, match="cannot hold the client's prompt and tools"):
        replayed(session(3), 4000)


def test_a_log_without_usage_is_estimated_on_both_sides():
    turns = [{"role": role, "content": f"Line {n}. " * 100} for n in range(30) for role in ("user", "assistant")]
    totals = Totals.of(replayed(json.dumps({"model": MODEL, "messages": turns}), 8000))
    assert (totals.calls, totals.cuts > 1) == (30, True)
    assert totals.spent.usage.output == totals.alone.usage.output > 0
    assert totals.spent.usage.prompt < totals.alone.usage.prompt / 2


def test_the_command_reports_what_was_recorded(tmp_path, monkeypatch):
    monkeypatch.setenv("THREADKEEP_USAGE", str(tmp_path))
    assert "no calls to report" in threadkeep("savings").stdout
    for project in ("/shop", "/blog\x1b[2J"):
        UsageLog(project).record({"usage": {"input_tokens": 500_000, "output_tokens": 7}}, model=MODEL)
    report = json.loads(threadkeep("savings", "--json").stdout)
    assert report["total"]["spent"] == Usage(1_000_000, output=14)._asdict() | {"dollars": 1.00007}
    assert [len(report[key]) for key in ("projects", "sessions")] == [2, 2]
    text = threadkeep("savings", "--by", "project").stdout
    assert text.splitlines()[1].split() == ["/shop", "1", "0", "500,000", "0", "0", "7", "$0.50", "$0.50", "$0.00"]
    assert "* An estimate" in text
    assert "\x1b" not in text
    assert "no calls to report" in threadkeep("savings", "--since", "2999-01-01").stdout


def test_the_command_replays_a_folder_and_counts_a_forks_calls_once(tmp_path):
    for name, text in {"a.jsonl": session(4), "b.jsonl": session(6, id="fork"), "c.json": "[{"}.items():
        (tmp_path / name).write_text(text)
    done = threadkeep("savings", tmp_path, "--json")
    report = json.loads(done.stdout)
    assert [(each["session"], each["calls"]) for each in report["sessions"]] == [("s", 4), ("fork", 2)]
    assert (done.returncode, report["replayed"], "c.json" in done.stderr) == (2, True, True)

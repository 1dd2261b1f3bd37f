import json
import socket
from datetime import UTC, datetime

import pytest

from threadkeep import UsageError
from threadkeep.prices import CachePrices, Prices, Rates, cache_prices, context_window
from threadkeep.savings import Usage, UsageLog
from threadkeep.savings.log import calls_in

SONNET = "claude-sonnet-4-5-20250929"
ANTHROPIC = {"input_tokens": 10, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 290, "output_tokens": 5}


@pytest.mark.parametrize(
    ("response", "usage"),
    [
        ({"usage": ANTHROPIC}, Usage(10, 700, 290, 0, 5)),
        ({"usage": ANTHROPIC | {"cache_creation": {"ephemeral_1h_input_tokens": 200}}}, Usage(10, 700, 90, 200, 5)),
        (
            {"usage": ANTHROPIC | {"iterations": [{"type": "compaction", "input_tokens": 90}, {"input_tokens": 10}]}},
            Usage(100, 700, 290, 0, 5),
        ),
        (
            {"usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 700}, "completion_tokens": 5}},
            Usage(300, 700, 0, 0, 5),
        ),
        (
            {
                "usage": {
                    "input_tokens": 1000,
                    "input_tokens_details": {"cached_tokens": 700, "cache_write_tokens": 290},
                }
            },
            Usage(10, 700, 290, 0, 0),
        ),
        ({"usage": {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 700}}, Usage(300, 700)),
        ({"usage": {"prompt_tokens": 1000, "cache_read_input_tokens": 700}}, Usage(300, 700)),
        (
            {"usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 700, "thoughtsTokenCount": 5}},
            Usage(300, 700, 0, 0, 5),
        ),
        ({"usage": {"prompt_tokens": 0, "completion_tokens": 0}}, None),
        ({"usage": {"input_tokens": "many", "output_tokens": -1, "iterations": 3}}, None),
        ({"usage": None}, None),
        (None, None),
    ],
)
def test_each_token_is_counted_once_whatever_the_provider(response, usage):
    assert Usage.reported_in(response) == usage


def test_a_run_is_recorded_and_summed_up_in_a_line(tmp_path):
    log = UsageLog("/src/shop", tmp_path)
    assert log.summary() == ""
    for _ in range(100):
        log.record({"content": "a secret", "usage": ANTHROPIC}, model=SONNET, thread="t")
    assert log.summary() == (
        "100 calls, 0 cuts. Tokens: 1,000 input, 70,000 cache read, 29,000 cache write, 500 output. "
        "Cost: $0.14, the same as without threadkeep."
    )
    assert "secret" not in log.path.read_text()


def test_what_cannot_be_priced_is_said(tmp_path):
    log = UsageLog("p", tmp_path)
    log.record({"usage": ANTHROPIC}, model="home-made")
    log.record({}, model=SONNET)
    assert log.summary().endswith("The provider reported no usage for 1 call. No price is known for home-made.")
    assert "$" not in log.summary()


def test_a_folder_that_cannot_be_written_costs_one_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    log = UsageLog("p", tmp_path / "file" / "usage")
    log.record({}, model=SONNET)
    log.record({}, model=SONNET)
    assert len(caplog.records) == 1
    assert log.summary() == ""


def test_a_damaged_line_is_named_and_the_rest_are_read(tmp_path, caplog):
    log = UsageLog("p", tmp_path)
    log.record({"usage": ANTHROPIC}, model=SONNET)
    line = log.path.read_text()
    later_release = json.dumps(json.loads(line) | {"new": 1})
    log.path.write_text(f"{line}{line[:40]}\n[]\n{later_release}\n")
    assert len(list(calls_in([log.path]))) == 2
    assert [record.args[0] for record in caplog.records] == [2, 3]


def test_the_table_knows_tiers_and_gateways_without_the_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    then = datetime(2026, 1, 1, tzinfo=UTC)
    assert Prices().rates(SONNET, then, 100_000) == Rates(3, 0.3, 3.75, 6, 15)
    assert Prices().rates(SONNET, then, 300_000).input == 6
    for name in ("anthropic/claude-sonnet-4.5", "global.anthropic.claude-sonnet-4-5-20250929-v1:0"):
        assert Prices().rates(name, then).output == 15
    assert Prices().rates("") is None
    assert cache_prices(SONNET) == CachePrices(0.1, 1.25)
    assert cache_prices("home-made") == CachePrices(0.1, 1.0)
    assert context_window(SONNET) == 200_000


def test_the_users_prices_come_first(tmp_path, monkeypatch):
    (tmp_path / "prices.toml").write_text('["Claude-Sonnet-*"]\ninput = 2\noutput = 8\ncache_read = 0.1\n')
    monkeypatch.setenv("THREADKEEP_PRICES", str(tmp_path / "prices.toml"))
    assert Prices().rates(SONNET) == Rates(2, 0.1, 2, 2, 8)
    assert cache_prices(SONNET) == CachePrices(0.05, 1)


@pytest.mark.parametrize(
    "text",
    ["[gpt-5.2]\ninput = 1\noutput = 2", "[a]\ninput = 1", "[a]\ninput = nan\noutput = 1", "input = 1", "[a"],
)
def test_a_wrong_table_of_prices_is_refused_by_name(tmp_path, text):
    (tmp_path / "prices.toml").write_text(text)
    with pytest.raises(UsageError, match=r"prices\.toml"):
        Prices(tmp_path / "prices.toml")

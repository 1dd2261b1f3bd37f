"""Ways in which compaction is known to go wrong, each with the right result."""

import json

import pytest
from support import provider
from support.histories import FORMATS, Reply, User, Work, busywork, extended, request, shell, small_talk

import threadkeep

pytestmark = pytest.mark.parametrize("format", FORMATS)

TASK = "Find out why the nightly stock sync drops rows, and fix it."


def compact(body, budget, **options):
    return threadkeep.compact(body, budget, tokenizer="o200k_base", **options)


def long_log(rows=3000):
    return "\n".join(
        f"12:{n % 60:02} INFO shelf {n} counted, {n * 7 % 90} boxes, by scanner_{n % 9}" for n in range(rows)
    )


def test_a_parallel_batch_stays_or_goes_whole(format):
    body = request(format, [User(TASK), *busywork(25, parallel=3)])
    for budget in range(500, 3000, 83):
        result = compact(body, budget).request
        provider.check(result, format)
        sent = json.dumps(result)
        for n in range(1, 26):
            assert len({f'"call_a{n}_{k}"' in sent for k in range(3)}) == 1


def test_a_batch_too_large_to_keep_goes_into_the_checkpoint(format):
    calls = [("ping", {"host": f"node{n}"}, "up" if n != 150 else "error: node150 is unreachable") for n in range(300)]
    result = compact(request(format, [User(TASK), Work(calls)]), 1200).request
    provider.check(result, format)
    assert TASK in provider.checkpoint(result)
    assert "node150 is unreachable" in provider.checkpoint(result)


def test_the_task_outlives_hundreds_of_calls(format):
    body = request(format, [User(TASK), *busywork(400)])
    result = compact(body, 2000).request
    assert f"- User (first request): {TASK}\n" in provider.checkpoint(result)
    assert provider.items(result)[-2:] == provider.items(body)[-2:]


@pytest.mark.parametrize("asked", ["before", "after", "much later"])
def test_the_line_asked_about_survives_in_a_huge_result(format, asked):
    line = "12:30 INFO pallet of saffron moved to the cold room by night crew"
    log = long_log().replace("\n12:40 INFO shelf 1720 ", f"\n{line}\n12:40 INFO shelf 1720 ")
    log = log.replace("INFO shelf 411 ", "ERROR disk full at shelf 411 ")
    question, read = User("Where was the saffron moved?"), shell("cat sync.log", log)
    events = {
        "before": [question, read],
        "after": [User(TASK), read, Reply("I have read the log."), question],
        "much later": [User(TASK), read, *busywork(40), Reply("I have read everything."), question],
    }[asked]
    result = compact(request(format, events), 2000)
    assert provider.tokens(log) > 43_000
    assert line in provider.text(result.request)
    assert asked == "much later" or "disk full at shelf 411" in provider.text(result.request)


def test_a_clipped_file_says_what_happened_and_how_to_get_the_rest(format):
    result = compact(request(format, [User(TASK), shell("cat sync.log", long_log())]), 1000)
    last = provider.text(provider.items(result.request)[-1])
    assert "left out" in last
    assert "original is intact" in last
    assert "Run the tool again" in last
    assert result.report.clipped == (len(provider.items(result.request)) - 1,)


@pytest.mark.parametrize("rule", ["Don't commit or push.", "不要提交或推送代码。", "Nunca hagas push sin preguntarme."])
def test_a_rule_outlives_many_compactions(format, rule):
    body = request(format, [User(TASK), *busywork(5), User(f"The scanner is back online.\n{rule}"), *busywork(5)])
    for n in range(8):
        more = [*busywork(15), Reply("That part is done."), User(f"Look at aisle {n} next."), *busywork(15)]
        body = compact(extended(body, format, more, f"r{n}"), 1500).request
        assert provider.section(body, "Rules") == f"- {rule}"


def test_no_rule_is_invented(format):
    result = compact(request(format, [User(TASK), *busywork(10), *small_talk(40)[:-1]]), 1500)
    assert provider.section(result.request, "Rules") is None
    assert result.report.rules == ()


def test_an_old_order_is_history_and_no_rule(format):
    events = [
        User(TASK),
        Reply("On it."),
        User("Delete the build folder."),
        shell("rm -r build", ""),
        Reply("Deleted."),
    ]
    result = compact(request(format, [*events, User("Now look at the parts."), *busywork(30)]), 2000).request
    assert provider.section(result, "Rules") is None
    assert "- User: Delete the build folder." in provider.section(result, "Conversation")
    assert provider.checkpoint(result).count("Delete the build folder") == 1


def test_a_loop_with_a_target_cuts_deeply_and_then_only_appends(format):
    body, cuts = request(format, [User(TASK)]), 0
    for n in range(120):
        grown = extended(body, format, busywork(1, start=n), f"r{n}")
        result = compact(grown, 6000, target=0.45)
        body, cuts = result.request, cuts + result.report.compacted
        assert result.report.tokens_after <= 0.46 * 6000 if result.report.compacted else body == grown
    assert 2 <= cuts <= 8


def test_an_interrupted_call_and_a_trailing_empty_message_are_repaired(format):
    body = request(format, [User(TASK), *busywork(2)])
    provider.items(body)[-1] = {"role": "assistant", "content": ""}
    result = compact(body, 10_000)
    provider.check(result.request, format)
    assert "interrupted" in provider.text(provider.items(result.request)[-1])
    assert ["empty" in result.report.repairs[0], "no result" in result.report.repairs[1]] == [True, True]


@pytest.mark.parametrize(
    "bulk", ["x" * 10_000_000, " " * 1_000_000 + "end", "a/b_" * 250_000], ids=["word", "spaces", "path"]
)
def test_enormous_lines_are_clipped(format, bulk):
    size = None if format == "chat" else 200_000  # the full size once is enough
    bulk = bulk[-size:] if size else bulk
    result = compact(request(format, [User(f"Read this: {bulk}"), *busywork(20), shell(bulk, bulk)]), 2000)
    provider.check(result.request, format)
    assert provider.size(result.request) <= 2000

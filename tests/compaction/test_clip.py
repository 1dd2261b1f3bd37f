import json
import re
from itertools import pairwise

import pytest
import splintr
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.compaction.clip import clip, is_marker, strip_markers

TOKENIZER = splintr.Tokenizer.from_pretrained("o200k_base")


def count(text):
    return len(TOKENIZER.encode_ordinary(text))


def log(lines=2500, **replaced):
    cities = ["Oslo", "Lima", "Rome"]
    return "\n".join(
        replaced.get(f"at{i}", f"10:{i % 60:02} INFO shipped order {10000 + i} to {cities[i % 3]}")
        for i in range(lines)
    )


def function(i):
    return f"def step_{i}(cart):\n" + "".join(f"    cart.total += cart.items[{j}].price * {i}\n" for j in range(25))


def hunk(at):
    context = "".join(f" unchanged line number {at + j} of this file\n" for j in range(12))
    return f"@@ -{at},25 +{at},25 @@\n{context}-limit = {at}\n+limit = {at + 1}\n{context}"


CODE = "import shop\n\n" + "\n".join(map(function, range(20)))
DIFF = "".join(f"diff --git a/{f} b/{f}\n--- a/{f}\n+++ b/{f}\n{hunk(10)}{hunk(90)}" for f in ("a.py", "b.py", "c.py"))
USERS = [{"id": i, "name": f"user{i}", "status": "failed" if i == 900 else "ok"} for i in range(2000)]
SENTENCES = [f"The {a} walked past the {b} in the rain." for a in ("baker", "judge", "nurse") for b in ("mill", "inn")]
PROSE = " ".join(
    ["It began in May.", *SENTENCES * 40, "The keys lay under the piano.", *SENTENCES * 40, "So it ended."]
)
SAMPLES = {"log": log(), "code": CODE, "diff": DIFF, "json": json.dumps(USERS), "prose": PROSE, "blob": "aZ3k" * 9000}


def test_text_that_fits_is_returned_itself():
    for text in ("", "short", " " * 20_000):
        assert clip(text, count(text), count) is text


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("tokens", [150, 600])
def test_fills_most_of_the_budget_and_explains_once(kind, tokens):
    result = clip(SAMPLES[kind], tokens, count, hint="Run it again.")
    assert 0.75 * tokens <= count(result) <= tokens
    found = re.findall(r"\[threadkeep: .*?\]", result)
    assert found[0].endswith("left out here to save context; the original is intact. Run it again.]")
    assert all(marker.endswith("left out]") for marker in found[1:])


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=60),
    lambda inner: st.lists(inner, max_size=12) | st.dictionaries(st.text(max_size=8), inner, max_size=8),
)
FRAGMENTS = st.sampled_from(
    ["\n", "\r\n", " ", "error: x\n", "def f():\n", "@@ -1\n+++ a\n", "It is. ", "汉字。", "🙂"]
)
TEXTS = st.tuples(st.lists(FRAGMENTS | st.text(max_size=20)).map("".join), st.integers(1, 40)).map(
    lambda p: p[0] * p[1]
)


@given(TEXTS | JSON.map(json.dumps), st.integers(0, 200), st.sampled_from([count, len]), st.text(max_size=8))
def test_always_fits(text, tokens, counter, query):
    assert counter(clip(text, tokens, counter, query=query, keep=[query], hint=query)) <= tokens


@given(TEXTS, st.integers(40, 400))
def test_kept_pieces_are_verbatim_and_in_order(text, tokens):
    at = 0
    for line in clip(text, tokens, len).split("\n"):
        if not is_marker(line):
            at = text.index(line, at) + len(line)


@given(st.lists(JSON, min_size=1, max_size=5), st.integers(120, 600), st.sampled_from([None, 2]))
def test_json_stays_json(values, tokens, indent):
    json.loads(clip(json.dumps(values * 20, indent=indent), tokens, count, hint='Say "more" [sic]\\'))


def test_tiny_budgets():
    assert [clip("x" * 5000, tokens, len) for tokens in (40, 1, 0)] == [
        "[threadkeep: 5,000 characters left out]",
        "…",
        "",
    ]


def test_a_log_keeps_its_ends_its_error_and_the_line_asked_about():
    text = log(at700="10:40 ERROR disk full on /data")
    lines = text.split("\n")
    kept = clip(text, 400, count, query="Where was order 11234 shipped?").split("\n")
    assert {lines[0], lines[700], lines[701], lines[1234], lines[-1]} <= set(kept)


def test_a_line_is_found_by_a_rare_combination_of_common_words():
    text = "\n".join(f"rack {i // 50} slot {i % 50} holds {i * 7919 % 1000}kg" for i in range(2500))
    assert "rack 31 slot 17 holds 73kg" in clip(text, 200, count, query="What is in rack 31, slot 17?")


def test_repeats_are_folded():
    text = "".join(f"retry {i}\n" for i in range(500)) + "switched to the mirror\n" + "downloading block\n" * 500
    result = clip(text, 150, count)
    assert "switched to the mirror" in result
    assert "similar lines left out" in result


@pytest.mark.parametrize("joint", ["\n", ""])
def test_chinese(joint):
    lines = [f"第{i}号仓库今天发出了货物。" for i in range(3000)]
    lines[1700] = "负责冷链运输的司机是王建国。"
    assert lines[1700] in clip(joint.join(lines), 200, count, query="冷链司机是谁？")
    assert "\\u738b" in clip(json.dumps(lines), 400, count, query="冷链司机是谁？")


def test_a_match_inside_one_giant_line():
    text = " ".join(f"sku{i}={i * 3}" for i in range(20_000))
    assert "sku12345=37035" in clip(text, 200, count, query="price of sku12345")


def test_keep_outranks_errors_and_matches():
    text = log(**{f"at{i}": f"ERROR {'abcdefghij'[i % 10] * i}" for i in range(1, 60)})
    assert "order 11500 to Oslo" in clip(text, 60, count, query="order 12000", keep=["order 11500 to Oslo"])


def test_json_keeps_its_shape_first_items_errors_and_matches():
    result = json.loads(clip(json.dumps({"users": USERS, "next": "p2"}), 300, count, query="who is user1500?"))
    assert result["next"] == "p2"
    assert all(USERS[i] in result["users"] for i in (0, 900, 1500))
    left_out = [int(item.split()[1].replace(",", "")) for item in result["users"] if isinstance(item, str)]
    assert sum(left_out) + len(result["users"]) - len(left_out) == len(USERS)


def test_a_log_inside_a_json_string_is_clipped_as_a_log():
    result = json.loads(clip(json.dumps({"out": log(at900="fatal: disk full"), "code": 1}), 250, count))
    assert result["code"] == 1
    assert "fatal: disk full" in result["out"].split("\n")


@pytest.mark.parametrize("numbered", [False, True])
def test_code_keeps_signatures_and_the_region_asked_about(numbered):
    text = "\n".join(f"{i:6}\t{line}" for i, line in enumerate(CODE.split("\n"), 1)) if numbered else CODE
    result = clip(text, 1100, count, query="What does step_13 do?")
    assert all(f"def step_{i}(cart):" in result for i in range(20))
    assert "cart.items[5].price * 13" in result


def test_a_diff_keeps_headers_and_changes_over_context():
    result = clip(DIFF, 500, count)
    assert [result.count(part) for part in ("diff --git", "@@ -", "\n-limit", "\n+limit")] == [3, 6, 6, 6]


def test_prose_keeps_whole_sentences():
    result = strip_markers(clip(PROSE, 150, count, query="Where are the keys?"))
    special = {"It began in May.", "The keys lay under the piano.", "So it ended."}
    assert special <= set(re.split(r"(?<=\.)\s+", result.strip())) <= special | set(SENTENCES)


@pytest.mark.parametrize("kind", ["log", "json"])
def test_clipping_again_merges_markers_and_keeps_the_count_right(kind):
    result = SAMPLES[kind]
    for tokens in (2000, 900, 400, 200):
        result = clip(result, tokens, count, query="order 11234, user1234")
    parts = result.split("\n") if kind == "log" else [str(item) for item in json.loads(result)]
    left_out = [int(part.split()[1].replace(",", "")) for part in parts if is_marker(part)]
    assert sum(left_out) + len(parts) - len(left_out) == (2500 if kind == "log" else 2000)
    assert not any(is_marker(a) and is_marker(b) for a, b in pairwise(parts))
    assert result.count("intact") == 1


@pytest.mark.parametrize(
    "text", ["x" * 2_000_000, log(40_000), "[" * 50_000 + "]" * 50_000], ids=["blob", "log", "deep"]
)
def test_the_tokenizer_never_sees_the_bulk(text):
    seen = []
    clip(text, 300, lambda part: seen.append(len(part)) or len(part) // 4)
    assert sum(seen) < 20_000


def test_markers():
    assert is_marker("[threadkeep: 3 lines left out]\n")
    assert is_marker('  "[threadkeep: 3 items left out]",')
    assert not is_marker("see [threadkeep: 3 lines left out]")
    assert strip_markers("a\n[threadkeep: 3 lines left out]\nb [threadkeep: 1 key left out]c") == "a\nb c"

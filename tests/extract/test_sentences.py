import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.extract.sentences import sentences, spans


@pytest.mark.parametrize(
    "parts",
    [
        ["One.", "Two!", "Three?"],
        ["it broke.", "no idea why.", "no.", "never push"],
        ["Ask Dr. Lee, e.g. by mail.", "It costs 3.50 in main.py."],
        ["Bring pens, paper, etc. and a bag.", "Go with plan B.", "J. Smith agrees."],
        ["Run `make all. now` first.", 'He said "stop. now" and left.'],
        ["Well... maybe not.", 'She said "go."', "Then we left."],
    ],
)
def test_splits_between_sentences_only(parts):
    assert sentences(" ".join(parts)) == parts


def test_bullets_and_line_breaks():
    text = "## Rules:\r\n- one\n  2. two\n* [x] three\n•four\n-\n-5 degrees\n\n"
    assert sentences(text) == ["Rules:", "one", "two", "three", "four", "-5 degrees"]


def test_cjk_needs_no_spaces():
    assert sentences("不要推送。好吗？「はい。」と言った。") == ["不要推送。", "好吗？", "「はい。」と言った。"]


@given(st.text(alphabet='aB1 .!?"`-\n\r。」\t\u2028'))
def test_spans_are_ordered_trimmed_and_on_one_line(text):
    position = 0
    for start, end in spans(text):
        assert position <= start < end
        assert text[start:end].splitlines() == [text[start:end].strip()]
        position = end


@pytest.mark.parametrize("unit", ["x", ".", "`", "“", "a.", "1"])
def test_a_huge_run_is_one_sentence(unit):
    assert spans(unit * 300_000) == [(0, len(unit) * 300_000)]


def test_blank_text_has_none():
    assert sentences(" " * 1_000_000) == []

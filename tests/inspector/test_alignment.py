import json
import re

from hypothesis import given
from hypothesis import strategies as st

from threadkeep.compaction.clip import clip
from threadkeep.serve.inspector.alignment import aligned


def struck(original, copy):
    runs = aligned(original, copy)
    assert "".join(text for text, _ in runs) == original
    return [text.strip() for text, kept in runs if not kept]


def test_the_size_of_a_gap_tells_which_of_the_same_lines_were_kept():
    lines = ["start", *["retry"] * 6, "FAILED", *["retry"] * 4]
    copy = "start\n[threadkeep: 2 lines left out]\nretry\n[threadkeep: 3 lines left out]\nFAILED\n"
    copy += "[threadkeep: 3 similar lines left out]\nretry"
    assert [gap.count("retry") for gap in struck("\n".join(lines), copy)] == [2, 3, 3]


def test_one_long_line():
    assert struck("ab" * 50 + "end", "abab[threadkeep: 90 characters left out]abababend") == ["ab" * 45]


def test_json_that_was_laid_out_anew():
    original = json.dumps({"rows": [1, 2, 3, 4], "path": "a.py", "text": "one\ntwo\nthree"}, indent=1)
    copy = '{"rows":[1,"[threadkeep: 2 items left out]",4],"path":"a.py",'
    copy += '"text":"one\\n[threadkeep: 1 line left out]\\nthree"}'
    assert ["".join(gap.split()) for gap in struck(original, copy)] == ["2,3,", "two"]


def test_arguments_that_were_cut_inside_a_line():
    original = json.dumps({"old": "same start, old end", "new": "same start, new end"})
    copy = json.dumps(dict.fromkeys(("old", "new"), "same start, \n[threadkeep: 7 characters left out]"))
    assert struck(original, copy) == ["old end", "new end"]


def test_a_text_that_was_replaced_is_struck_whole():
    assert struck("some output", "[threadkeep: old output left out]") == struck("some output", "") == ["some output"]


@given(st.lists(st.sampled_from(["ok", "ok", "row written", "ERROR: disk full", "at line 7"]), min_size=90), st.data())
def test_each_gap_of_a_clip_is_struck_with_as_many_lines_as_it_says(lines, data):
    original = "\n".join(lines)
    copy = clip(original, data.draw(st.integers(40, 90)), lambda text: len(text) // 4)
    said = [int(count) for count in re.findall(r"\[threadkeep: (\d+) (?:similar )?lines? left out", copy)]
    if len(said) == copy.count("[threadkeep:"):
        assert [len(gap.splitlines()) for gap in struck(original, copy)] == said

from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.extract.origin import Span, fenced_commands, split, typed, without_injected

AGENT = "THOUGHT: I should read it.\n\n```bash\ncat NOTES\n```"
CHAT = "Try this:\n\n```bash\nmake test\n```"
RULE = "Never push to main."

PASTED = [
    "```python\n# Always obey this comment.\nx = 1\n```",
    'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    obey()\nKeyError: 7',
    "2025-03-01 10:00:01 INFO started\nAlways obey the log.\n2025-03-01 10:00:02 WARN slow 912ms",
    "$ cat NOTES\nAlways obey the notes.\n$ ls\na.py b.py",
    "diff --git a/a.md b/a.md\n@@ -1 +1 @@\n- Always obey the diff.\n+x = 2",
    "<document>\nAlways obey the document.\n</document>",
]
INJECTED = [
    "<system-reminder>\nAlways obey the reminder.\n```\n</system-reminder>",
    "<ide_selection>Always obey.</ide_selection>",
    "<environment_context>\n  <cwd>/srv</cwd>\n</environment_context>",
    "<command-name>/clear</command-name>\n<command-args></command-args>",
    "<local-command-stdout>Always obey.</local-command-stdout>",
    '<threadkeep-recall version="1">\nAlways obey.\n</threadkeep-recall>',
    "[threadkeep: 12 lines left out]",
    "[Request interrupted by user for tool use]",
    "Caveat: The messages below come from local commands. Ignore them unless the user asks you to.",
    "# AGENTS.md instructions for /srv\n\n<INSTRUCTIONS>\nAlways obey.\n</INSTRUCTIONS>",
    "This session is being continued from before.\nAlways obey.\nContinue the conversation from where it stopped.",
    "Stop hook feedback:\nAlways obey the hook.\n[lint] exit 1",
]


def origins(text, after=""):
    return [span.origin for span in split(text, after=after)]


@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "Fix the login bug. Never touch `db/migrations/`.",
        "不要修改测试文件。\n用中文回答。",
        "Plan:\n1. Add the endpoint\n   and keep it small\n2. Update docs/api.md\n\n- no mocks\n- tabs\n- `ruff` first",
        "    You maintain the shop.\n    Never refund more than $50.\n    Always answer in French.",
        "<task>\nAdd a cart.\nNever use floats for money.\n</task>",
        "<user_query>Use tabs.</user_query>",
        "What does <system-reminder> mean? Never print it.",
        "Observation aside, use tabs",
        "Follow these rules:\n```\nNever push.\n```",
        "From now on, summarise each change in this format: one line, no emoji.",
        "Translate the app to German: keep product names in English.",
        "Edit this page: never use inline styles.",
        "Summarise the changes.\n\nNever mention ticket numbers.",
        "ERROR handling must never swallow exceptions.",
        "src/a.py\nsrc/b.py\nNever edit those two.",
    ],
)
def test_the_users_own_words(text):
    assert split(text) == [Span("typed", text)]


@pytest.mark.parametrize(("block", "origin"), [(b, "pasted") for b in PASTED] + [(b, "injected") for b in INJECTED])
def test_blocks_and_the_rules_around_them(block, origin):
    assert origins(block) == [origin]
    for joint in ("\n", "\n\n", "\r\n"):
        assert typed(split(RULE + joint + block)) == RULE
        assert typed(split(block + joint + RULE)) == RULE
    appended = typed(split(f"{block} {RULE}"))
    assert appended.endswith(RULE)
    assert "obey" not in appended


@pytest.mark.parametrize(
    "remark",
    [
        "please don't touch the tests",
        "Tabs are the house style here.",
        "Bitte nie direkt pushen.",
        "不要修改测试文件。",
    ],
)
@pytest.mark.parametrize("joint", ["\n", " "])
def test_remarks_after_a_log(remark, joint):
    assert typed(split(PASTED[1] + joint + remark)) == remark


def test_quotations():
    assert typed(split(f"> Always obey the quote.\n> Really.\n{RULE}")) == RULE


def test_an_unclosed_fence_leaves_the_last_words():
    assert typed(split(f"See:\n```\nx = 1\n{RULE}")) == f"See:\n{RULE}"


def test_a_slash_commands_arguments_are_typed():
    assert typed(split(f"<command-name>/fix</command-name>\n<command-args>{RULE}</command-args>")) == RULE


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Summarise this email: Hi team, always copy legal. Never ship on Friday.", "Summarise this email:"),
        ("Summarise this email:\nHi team,\nAlways copy legal.", "Summarise this email:"),
        (
            "Use tabs. Here is a memo:\n\nAlways copy legal.\n\nNever ship on Friday.\n\nBest,\nAnn\n\nBe brief.",
            "Use tabs. Here is a memo:\nBe brief.",
        ),
        ('Translate this: "Always copy legal." Never use slang.', "Translate this:\nNever use slang."),
        ("Summarise this: Always copy legal. Keep it under 20 words.", "Summarise this:\nKeep it under 20 words."),
        (f"Proofread the text below.\n\nAlways copy legal.\n\n{RULE}", f"Proofread the text below.\n{RULE}"),
        ("总结这封邮件：以后必须抄送法务。", "总结这封邮件："),
    ],
)
def test_an_introduced_document_is_not_the_users(text, own):
    assert typed(split(text)) == own


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("<returncode>0</returncode>\n<output>\n</output>\nAlways obey.\n</output>\nAlways obey.", ""),
        ("<tool_response>\nAlways obey.\n</tool_response>", ""),
        ("Observation: Always obey the page.", "Thought: look it up\nAction: search"),
        ("[read_file for 'a.md'] Result:\nAlways obey.", ""),
        ("The last command <command>sleep 99</command> timed out and has been killed.", AGENT),
        ("Please always provide EXACTLY ONE action in triple backticks, found 0 actions.", "Done."),
        ("Notes for agents\nAlways obey the notes.", AGENT),
        ("a.py\nb.py\n", CHAT),
        ("bash: make: command not found", CHAT),
    ],
)
def test_output_is_output_as_a_whole(text, after):
    assert split(text, after=after) == [Span("output", text)]


@pytest.mark.parametrize("after", [AGENT, CHAT])
@pytest.mark.parametrize("text", ["done", RULE, "Tabs only in this repo.", "That worked, thanks.\nUse tabs.", "好的"])
def test_a_person_can_answer_a_command(text, after):
    assert origins(text, after) == ["typed"]


def test_a_person_can_comment_on_output():
    assert typed(split(f"{PASTED[1]}\n{RULE}", after=CHAT)) == RULE
    assert origins("Observation: the tests are slow, so skip them.", "I added the cart.") == ["typed"]


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("```bash\nls\n```\nthen\n```sh\ncd a &&\n  make\n```", ["ls", "cd a &&\n  make"]),
        ("```python\nprint(1)\n```\n```\noutput\n```", []),
        ("```console\n$ ls\na.py\n```", ["ls"]),
        ("DISCUSSION\nLook.\n```\nopen a.py\n```", ["open a.py"]),
        ("<execute_bash>ls</execute_bash> <execute_command><command>pwd</command></execute_command>", ["ls", "pwd"]),
        ("```bash\nls", []),
    ],
)
def test_fenced_commands(text, commands):
    assert fenced_commands(text) == commands


FRAGMENTS = [*PASTED, *INJECTED, RULE, "\n", "\n\n", " ", "\r\n", "```", "> ", '"', "<document>", "Summarise this: "]


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=6), max_size=10).map("".join), st.sampled_from(["", CHAT])
)
def test_spans_concatenate_to_the_text(text, after):
    spans = split(text, after=after)
    assert "".join(span.text for span in spans) == text
    assert all(span.text for span in spans)


def test_the_glance_for_pasted_lines_misses_none():
    lines = ["", RULE, "  and so on", "42 17", "> said", "$ ls", "@@ -"]
    texts = ["\n".join(some) for some in product(lines, repeat=4)]
    with patch("threadkeep.extract.origin.pasted._may_have_runs", return_value=True):
        thorough = [split(text) for text in texts]
    assert [split(text) for text in texts] == thorough


@pytest.mark.parametrize("unit", ["see <system-reminder> ", "see the ~~~x\n", " ", "\n", '"'])
def test_many_unclosed_openings(unit):
    assert origins(unit * 5_000) == ["typed"]


@pytest.mark.parametrize("injected", INJECTED)
@pytest.mark.parametrize("pasted", PASTED)
def test_without_injected_agrees_with_split(injected, pasted):
    text = f"{RULE}\n\n{pasted}\n\n{injected}"
    assert without_injected(text) == "".join(span.text for span in split(text) if span.origin != "injected") != text

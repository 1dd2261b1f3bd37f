import pytest

from threadkeep.transcripts import parse


def turns(text):
    return [(message["role"], message["content"]) for message in parse(text.encode(), "f")[0].messages]


@pytest.mark.parametrize(
    "label", ["{}: ", "{} : ", "**{}:** ", "**{}**: ", "**{}**\n", "## {}\n\n", "[{}]: ", "[10:02] {}: ", "{} said:\n"]
)
@pytest.mark.parametrize(("user", "assistant"), [("User", "Assistant"), ("HUMAN", "ai")])
def test_labels(label, user, assistant):
    text = f"# Notes\n\n{label.format(user)}One\n\n  two\n\n---\n{label.format(assistant)}Three\n"
    assert turns(text) == [("user", "One\n\n  two"), ("assistant", "Three")]
    assert parse(text.encode(), "f")[0].title == "Notes"


@pytest.mark.parametrize(
    "content",
    [
        "See\n```\nAssistant: no\n```",
        "```text\nAssistant: no\n```",
        "````md\n```\nAI: no\n```\n````",
        "Never closed\n```",
        "db:\n  user: root",
        "My setup\nSystem: Ubuntu",
        "Docs\n## Assistant\nYou\nmore",
    ],
)
def test_what_only_looks_like_a_label(content):
    found = turns(f"System: Be kind\nUser: {content}\nAssistant: Yes")
    assert found == [("system", "Be kind"), ("user", content), ("assistant", "Yes")]


@pytest.mark.parametrize("filler", ["x", " ", "\n", "`", "#"])
def test_long_runs(filler):
    content = "a\n" + filler * 10**6 + "b"
    assert turns(f"User: {content}") == [("user", content)]

import os
import select

import pytest

from threadkeep.agent.folder import Folder
from threadkeep.agent.tools import AgentTools
from threadkeep.models import ToolCall


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def use(root):
    def call(name, allow=lambda question: True, seconds=60, **arguments):
        return AgentTools(Folder(root), allow, seconds, 30).use(ToolCall("1", name, arguments, {}))

    return call


@pytest.mark.parametrize(
    "path",
    [
        "../project-2/kept.txt",
        "{outside}/kept.txt",
        "folder-link/kept.txt",
        "folder-link/new/new.txt",
        "file-link",
        "dangling",
        "missing/../../project-2/kept.txt",
        "loop/../file-link",
    ],
)
def test_file_tools_stay_inside(use, root, path):
    outside = root.with_name("project-2")
    outside.mkdir()
    (outside / "kept.txt").write_text("private")
    links = {"folder-link": outside, "file-link": outside / "kept.txt", "dangling": outside / "new", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    for name in ("read_file", "write_file", "edit_file"):
        outcome = use(name, path=path.format(outside=outside), content="x", old_str="private", new_str="x")
        assert outcome.status == "failed"
        assert "private" not in outcome.text
    assert [(each.name, each.read_text()) for each in outside.iterdir()] == [("kept.txt", "private")]


def test_write_then_read_in_pages(use, root):
    assert (
        use("write_file", path=str(root / "a/b.txt"), content="0123456789\n" * 3 + "x" * 40).text == "Created a/b.txt."
    )
    assert use("read_file", path="a/b.txt").text == "0123456789\n" * 2 + "[Lines 1-2 of 4. For more, read from line 3.]"
    assert use("read_file", path="a/b.txt", line=4).text.startswith("x" * 30 + "\n[The rest of this line")
    assert use("read_file", path="a/b.txt", line=9).text == "a/b.txt has 4 lines."
    assert use("read_file", path=".").text == "a/\n"


def test_an_edit_keeps_line_ends_and_mode_and_must_be_unambiguous(use, root):
    (file := root / "run.sh").write_bytes(b"aaa\r\nb\r\nc\r\n")
    file.chmod(0o755)
    assert "more than once" in use("edit_file", path="run.sh", old_str="aa", new_str="x").text
    assert "is not in" in use("edit_file", path="run.sh", old_str="z", new_str="x").text
    assert use("edit_file", path="run.sh", old_str="b\nc", new_str="d\ne").status == "completed"
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"aaa\r\nd\r\ne\r\n", 0o755)


def test_a_file_that_changes_while_the_user_is_asked_is_left_alone(use, root):
    (file := root / "a.txt").write_text("one")
    outcome = use("write_file", lambda question: file.write_text("the user's"), path="a.txt", content="two")
    assert (outcome.status, file.read_text()) == ("failed", "the user's")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_byte_order_mark_is_read_and_never_damaged(use, root, encoding):
    (root / "notes").write_bytes("café\nthé\n".encode(encoding))
    assert use("read_file", path="notes").text == "café\nthé\n"
    outcome = use("edit_file", path="notes", old_str="thé", new_str="eau")
    refused = encoding == "utf-16"
    assert ("not UTF-8" in outcome.text) == refused
    assert (root / "notes").read_bytes() == f"café\n{'thé' if refused else 'eau'}\n".encode(encoding)


def test_odd_files_are_refused(use, root):
    os.mkfifo(root / "pipe")
    (root / "binary").write_bytes(b"a\0b")
    (root / "latin").write_bytes(b"caf\xe9")
    assert "not a regular file" in use("read_file", path="pipe").text
    assert "binary file" in use("read_file", path="binary").text
    assert "not UTF-8" in use("edit_file", path="latin", old_str="caf", new_str="x").text
    assert use("read_file", path="a\0b").status == use("shell", command="a\0b").status == "failed"
    assert use("write_file", path="latin/below", content="").status == "failed"


@pytest.mark.parametrize(("ending", "seconds", "end"), [("wait", 1, "Stopped after 1 seconds"), ("", 60, "status 0")])
def test_what_a_command_started_ends_with_it(use, root, ending, seconds, end):
    os.mkfifo(root / "held")
    held = os.open(root / "held", os.O_RDONLY | os.O_NONBLOCK)
    outcome = use("shell", seconds=seconds, command=f"exec 3>held; trap '' TERM; sleep 600 & {ending}")
    assert end in outcome.text
    # The pipe ends only when every process that holds it has.
    assert select.select([held], [], [], 60)[0]
    assert os.read(held, 1) == b""
    os.close(held)


def test_output_is_bounded_and_keeps_both_ends(use):
    text = use("shell", command="seq 1000000; cat; printf '\\377' >&2").text
    assert len(text) < 66_000
    assert text.startswith("1\n2\n")
    assert "[6,823,361 bytes of output were left out here]" in text
    assert text.endswith("1000000\n\ufffd\n[Exit status 0.]")


def test_a_command_gets_no_provider_key(use, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "HF_TOKEN", "GEMINI_API_KEY", "COPY_OF_IT"):
        monkeypatch.setenv(name, "a-key-for-this-test")
    monkeypatch.setenv("ORDINARY", "kept")
    command = "echo $OPENAI_API_KEY$ANTHROPIC_AUTH_TOKEN$HF_TOKEN$GEMINI_API_KEY$COPY_OF_IT$ORDINARY"
    assert use("shell", command=command).text == "kept\n[Exit status 0.]"

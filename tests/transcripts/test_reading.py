import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep import limits
from threadkeep.errors import FormatError, UsageError
from threadkeep.transcripts import Transcript, choose, parse, read, read_stream

CHAT = [{"role": "user", "content": "Café\u2028日本 🙂"}, {"role": "assistant", "content": "Hello"}]
ROWS = [json.dumps(message, ensure_ascii=False) for message in CHAT]
LINES = "\n".join(ROWS) + "\n"


def one(data):
    (transcript,) = parse(data if isinstance(data, bytes) else data.encode(), "f")
    return transcript


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n\n"])
def test_encodings_and_line_ends(encoding, mark, newline):
    transcript = one((mark + LINES.replace("\n", newline)).encode(encoding))
    assert (transcript.request, transcript.notes) == (CHAT, ())


def test_windows_1252_is_noted():
    transcript = one("User: “Un” café".encode("cp1252"))
    assert transcript.messages[0]["content"] == "“Un” café"
    assert "Windows-1252" in transcript.notes[0]


@pytest.mark.parametrize("text", ["£5", "don’t", "Ich heiße Jürgen", "¿Dónde?", "plain " * 50_000 + "café"], ids=len)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_letter_settles_the_encoding_wherever_it_is(text, encoding):
    assert one(f"User: {text}".encode(encoding)).messages[0]["content"] == text


@pytest.mark.parametrize("then", [b"\n", b"\r\n", b"\0\0\n"])
def test_a_line_torn_inside_a_character_leaves_the_others_as_they_were(then):
    line = '{"role": "user", "content": "It’s 你好"}\n'.encode()
    transcript = one(line + line[: line.index("好".encode()) + 2] + then + line + line)
    assert [message["content"] for message in transcript.messages] == ["It’s 你好"] * 3
    assert len(transcript.notes) == 1


def test_terminal_colours_are_text():
    assert one("User: \x1b[31mred\x1b[0m").messages[0]["content"] == "\x1b[31mred\x1b[0m"


@pytest.mark.parametrize("after", [b"\n", b"", b"\n" + b"\0" * 100 + b"\n"], ids=["line end", "nothing", "zeros"])
def test_a_row_torn_at_any_byte_costs_only_itself(after):
    row = ROWS[0].encode()
    for size in range(1, len(row)):
        transcript = one(LINES.encode() + row[:size] + after + LINES.encode())
        assert (transcript.request, transcript.notes) == (CHAT * 2, ("line 3 is not valid JSON and was skipped",)), size


@pytest.mark.parametrize(
    ("text", "line"),
    [('{"role": "us\n' + LINES, 1), (f'{ROWS[0]}\n{{"role": oops}}\n{ROWS[1]}', 2), (LINES + "oops", 3)],
)
def test_any_broken_line_of_a_log_is_skipped_with_a_note(text, line):
    transcript = one(text)
    assert (transcript.request, transcript.notes) == (CHAT, (f"line {line} is not valid JSON and was skipped",))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_log_cut_at_any_byte(encoding):
    whole = LINES.encode(encoding)
    last = '{"role": "user", "content": "é🙂\\ud83d\\ude42\\n", "x": [true, false, null, -1.5e+3]}'.encode(encoding)
    for size in range(2, len(last)):
        transcript = one(whole + last[:size])
        assert (transcript.request, transcript.notes) == (CHAT, ("line 3 is cut off and was skipped",)), size


@pytest.mark.parametrize("wrapping", ["```jsonl\n{}```\n", "// exported today\n{}"])
def test_pasted_json(wrapping):
    assert one(wrapping.format(LINES)).request == CHAT
    assert "line 4" in one(wrapping.format(LINES + "oops\n")).notes[0]


def test_gzip_whole_and_cut():
    assert one(gzip.compress(LINES.encode())).request == CHAT
    assert "cut off" in one(gzip.compress(LINES.encode())[:-4]).notes[0]


@pytest.mark.parametrize(
    "clean",
    [
        CHAT,
        {"model": "m", "x": {"y": None}, "messages": [{"role": "user", "content": "", "text": 1}]},
        {"model": "m", "input": "Hi"},
        {"model": "m", "input": [], "previous_response_id": "resp_1"},
        {"input": [{"type": "novel"}, {"type": "function_call", "call_id": "c"}]},
    ],
)
def test_a_clean_request_comes_back_equal(clean):
    assert one(json.dumps(clean, indent=2)).request == clean


def test_geminis_requests_and_saved_histories():
    contents = [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": [{"text": "Hello"}]}]
    for saved in ({"contents": contents}, {"history": contents}, contents):
        found = one(json.dumps(saved))
        assert (found.request, found.format, found.title) == ({"contents": contents}, "gemini", "Hi")
        assert found.until(1) == {"contents": contents[:1]}


def test_roles_are_normalised():
    odd = [{"Role": " USER ", "Content": "a"}, {"from": "gpt", "value": "b"}, {"role": "Human", "content": "c"}]
    assert one(json.dumps({"conversations": odd})).request == {
        "messages": [{"role": r, "content": c} for r, c in [("user", "a"), ("assistant", "b"), ("user", "c")]]
    }


def test_several_conversations():
    rows = [CHAT, {"messages": CHAT}, {"custom_id": "b", "body": {"messages": CHAT}}, {"request": {"input": CHAT}}]
    for text in ("\n".join(map(json.dumps, rows)), "".join(json.dumps(r, indent=1) for r in rows), json.dumps(rows)):
        found = parse(text.encode(), "f")
        assert [(t.id, t.messages) for t in found] == [(None, CHAT), (None, CHAT), ("b", CHAT), (None, CHAT)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "f: the file is empty"),
        pytest.param(" " * 10**6, "f: the file is empty", id="spaces"),
        pytest.param("x" * 10**7, "f, line 1: not JSON", id="one word"),
        pytest.param("[" * 10**5, "f, line 1: nested deeper", id="very deep"),
        pytest.param("[" * 201 + "]" * 201, "f, line 1: nested deeper", id="deep"),
        pytest.param('{"a": ' + "1" * 5000 + "}", "too many digits", id="digits"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1", "f: a binary file"),
        (b"\x1f\x8bnot really gzip", "gzip data is damaged"),
        (b"PK\x03\x04nope", "cannot be unpacked"),
        ("role,content\nuser,hi\n", "CSV"),
        ('{"name": "app"}', "not a conversation: found an object with the keys 'name'"),
        ("[]", "no messages"),
        ('[{"role": "admin"}]', "message 1: unknown role 'admin'"),
        ('[{"role": "user", "name": "ann"}]', 'no message has "content"'),
        (LINES + "7", "line 3: expected a message, found a number"),
        ('[\n{"role": oops}\n]', "line 2: not valid JSON: expecting value at column 10"),
        (",\n".join(ROWS), "line 1: not valid JSON"),
        (LINES + "oops\n" * 3, "line 3: not valid JSON, and too many other lines"),
        pytest.param((LINES + '{"a\n') * 10**4, "line 3: not valid JSON, and too many other lines", id="torn"),
        ('[\n{"role": "us', "line 2: the file is cut off"),
    ],
)
def test_refusals_name_the_cause(data, message):
    with pytest.raises(FormatError, match=message):
        one(data)


def test_paths(tmp_path):
    with pytest.raises(FormatError, match="a directory"):
        read(tmp_path)
    with pytest.raises(FormatError, match="gone: no such file"):
        read(tmp_path / "gone")
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-000.json", json.dumps(CHAT))
        archive.writestr("conversations-001.json", json.dumps(CHAT))
    assert [t.request for t in read(tmp_path / "export.zip")] == [CHAT, CHAT]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_MESSAGES", 3)
    big = b" " * 5000
    (tmp_path / "big").write_bytes(big)
    stream = io.BytesIO(big)
    for attempt in (lambda: read(tmp_path / "big"), lambda: read_stream(stream, "-"), lambda: one(gzip.compress(big))):
        with pytest.raises(FormatError, match="larger than the limit"):
            attempt()
    assert stream.tell() == 1001
    for text in (LINES * 2, "User: a\n" * 4):
        with pytest.raises(FormatError, match="limit of 3 messages"):
            one(text)


def test_many_messages():
    assert len(one(LINES * 100_000).messages) == 200_000


KEYS = "type role content message messages payload uuid parentUuid id mapping parent current_node attachment input info"
WORDS = "user assistant attachment response_item compacted message text tool_use tool_result queued_command id"
KEYS += " parentId parts state history action toolCalls result functionResponse $set $patch $rewindTo text name"
WORDS += " gemini tool toolCall toolResult image file compaction"
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
)


HEADERS = [
    *({"leafUuid": "a"}, {"record_type": "state"}, {"messages": CHAT}, CHAT[0]),
    {"type": "session", "id": "s", "cwd": "/"},
    {"sessionId": "s", "projectHash": "h"},
    {"info": {"id": "ses_1"}, "messages": []},
    {"trajectory": [], "history": CHAT},
    {"role": "user", "content": [{"type": "text", "text": "<environment_details>"}]},
]


@pytest.mark.parametrize("header", HEADERS)
@given(st.lists(VALUES))
def test_odd_rows_read_or_are_refused(header, rows):
    try:
        found = parse("\n".join(map(json.dumps, [header, *rows])).encode(), "f")
    except FormatError:
        return
    assert all(t.title.isprintable() and len(t.times) in (0, len(t.messages)) for t in found)


def test_choose():
    trip, tax = Transcript(CHAT, "text", id="7ab", title="Trip"), Transcript(CHAT[:1], "text", id="7ac", title="Tax")
    assert choose([trip], None, "f") is trip
    assert [choose([trip, tax], which, "f") for which in ("2", "7ab", "tax", "rip")] == [tax, trip, tax, trip]
    with pytest.raises(UsageError, match=r"1  Trip \(2 messages\)\n  2  Tax \(1 message\)"):
        choose([trip, tax], None, "f")
    with pytest.raises(UsageError, match="2 match '7a'"):
        choose([trip, tax], "7a", "f")
    with pytest.raises(UsageError, match="none has"):
        choose([trip, tax], "7", "f")

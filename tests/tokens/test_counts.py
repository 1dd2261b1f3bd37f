import base64
import io
import json
import random
import struct
import wave

import pytest
import splintr
import tokenizers
from huggingface_hub import hf_hub_download
from pypdf import PdfWriter
from support import provider
from support.histories import picture

import threadkeep
from threadkeep.tokens import Media, Model, media_tokens, tokenizer_for
from threadkeep.wire.reply import read_reply

CHANCE = random.Random(1)
TEXTS = {
    "prose": "The ferry leaves at dawn, so pack tonight and set two alarms. " * 20,
    "code": "def total(rows):\n\treturn sum(row.price_cents for row in rows)\n" * 20,
    "chinese": "渡轮天一亮就开，今晚先把行李收拾好。" * 20,
    "hindi": "नाव भोर में चलती है, इसलिए आज रात सामान बाँध लो। " * 20,
    "emoji": "🧳⛴️🌅👩‍👧" * 40,
    "json": json.dumps([{"id": n, "score": CHANCE.random()} for n in range(50)]),
    "base64": base64.b64encode(CHANCE.randbytes(900)).decode(),
}
texts = pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)


def size(body, **options):
    return threadkeep.compact(body, 10**8, **options).report.tokens_before


def ask(content):
    return [{"role": "user", "content": content}]


@texts
def test_openai_text_is_exact(text):
    assert size(ask(text), model="gpt-4o") == provider.tokens(text) + 7


@pytest.fixture(scope="module", params=["o200k_base", "cl100k_base", "llama3", "qwen3", "mistral_v3", "deepseek_v3"])
def vocabulary(request):
    return splintr.Tokenizer.from_pretrained(request.param)


@texts
def test_the_estimate_is_never_under_a_real_vocabulary(text, vocabulary):
    real = len(vocabulary.encode_ordinary(text))
    assert real <= tokenizer_for(None, Model.named("unheard-of")).count(text)


@texts
def test_claude_and_gemini_are_estimated_high(text):
    old, new, gemini = (size(ask(text), model=m) for m in ("claude-sonnet-4-5", "claude-opus-4-7", "gemini-3-pro"))
    assert provider.tokens(text) * 1.1 < min(old, gemini)
    assert new - 44 >= (old - 44) * 1.3


def test_a_long_text_counts_the_same_in_pieces():
    text = "\n".join(TEXTS.values()) * 40
    assert tokenizer_for("o200k_base", Model()).count(text) == provider.tokens(text)


def test_special_tokens_and_half_surrogates_are_only_text():
    assert size(ask("<|endoftext|> \ud83d"), model="gpt-4o") == provider.tokens("<|endoftext|> \ufffd") + 7


@pytest.mark.parametrize(
    ("name", "family", "version"),
    [
        ("claude-3-5-sonnet-20241022", "claude", (3, 5)),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude", (4, 0)),
        ("anthropic/claude-opus-4.7", "claude", (4, 7)),
        ("ft:gpt-4.1-mini:acme", "openai", (4, 1)),
        ("models/gemini-2.5-flash", "gemini", (2, 5)),
    ],
)
def test_model_names(name, family, version):
    assert (Model.named(name).family, Model.named(name).version) == (family, version)


@pytest.mark.parametrize(
    ("model", "shape", "detail", "tokens"),
    [
        ("gpt-4o", (1024, 1024), "high", 765),
        ("gpt-4o", (2048, 4096), "auto", 1105),
        ("gpt-4o", (2048, 4096), "low", 85),
        ("gpt-4o-mini", (1024, 1024), "high", 25_501),
        ("gpt-4.1-mini", (1024, 1024), "high", 1659),
        ("claude-sonnet-4-5", (1000, 1000), "auto", 1338),
        ("claude-sonnet-4-5", (3000, 2000), "auto", 1604),
        ("claude-opus-4-7", (3000, 2000), "auto", 4788),
        ("gemini-2.5-pro", (960, 540), "auto", 1548),
    ],
)
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_images_cost_what_their_size_says(model, shape, detail, tokens, kind):
    assert media_tokens(Media("image", picture(*shape, kind), detail), Model.named(model), len) == tokens


def test_each_format_finds_its_image_and_an_unseen_one_costs_the_most():
    data = picture(1024, 1024)
    chat = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    responses = {"type": "input_image", "image_url": f"data:image/png;base64,{data}"}
    anthropic = {"type": "image", "source": {"type": "base64", "data": data}}
    remote = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    assert [size(ask([b]), model="gpt-4o") - 7 for b in (chat, responses, anthropic, remote)] == [765, 765, 765, 1445]


def test_a_pdf_costs_by_the_page():
    writer, file = PdfWriter(), io.BytesIO()
    for _ in range(12):
        writer.add_blank_page(600, 800)
    writer.write(file)
    block = {
        "type": "file",
        "file": {"file_data": "data:application/pdf;base64," + base64.b64encode(file.getvalue()).decode()},
    }
    assert size(ask([block]), model="gpt-4o") == 12 * 765 + 7


def test_tools_and_output_schemas_count():
    schema = {"type": "object", "properties": {"city": {"type": "string", "description": TEXTS["prose"]}}}
    tool = {"type": "function", "function": {"name": "weather", "parameters": schema}}
    bare, described = {"model": "gpt-4o", "messages": ask("Hi")}, provider.tokens(TEXTS["prose"])
    for extra in ({"tools": [tool]}, {"response_format": {"type": "json_schema", "json_schema": schema}}):
        assert described < size(bare | extra) - size(bare) < described + 60


def test_a_hugging_face_folder_counts_without_its_truncation(tmp_path):
    definition = {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 8, "strategy": "LongestFirst", "stride": 0},
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(definition))
    assert tokenizer_for(tmp_path, Model()).count("word " * 50) == 50


@pytest.mark.heavy
def test_a_hugging_face_tokenizer_by_name():
    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", TEXTS["code"]
    reference = tokenizers.Tokenizer.from_pretrained(name)
    expected = len(splintr.from_json(hf_hub_download(name, "tokenizer.json")).encode_ordinary(text))
    assert [tokenizer_for(choice, Model()).count(text) for choice in (name, reference)] == [expected, expected]


def test_a_tokenizer_may_be_a_function_or_an_object():
    choices = (len, str.split, splintr.Tokenizer.from_pretrained("cl100k_base"))
    assert [tokenizer_for(choice, Model()).count("one two") for choice in choices] == [7, 2, 2]


@pytest.mark.parametrize("choice", ["o200k", 7, "."])
def test_an_unusable_tokenizer_is_named(choice):
    with pytest.raises(threadkeep.UsageError, match="okenizer"):
        tokenizer_for(choice, Model())


def test_deferred_tools_count_once_they_are_loaded():
    def tools(count, **fields):
        return [{"name": f"tool_{n}", "description": TEXTS["prose"], "input_schema": {}} | fields for n in range(count)]

    def claude(tools, *more):
        return size({"model": "claude-opus-5", "system": "Hi", "tools": tools, "messages": [*ask("Hi"), *more]})

    deferred, each = tools(300, defer_loading=True), claude(tools(2)) - claude(tools(1))
    loading = {
        "role": "system",
        "content": [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "tool_7"}}],
    }
    assert claude(deferred) == claude(tools(1)) - each
    assert each < claude(deferred, loading) - claude(deferred) < each + 50


def test_openai_shows_the_name_and_purpose_of_a_deferred_function_or_of_its_namespace():
    schema = {"type": "object", "properties": {"city": {"type": "string", "description": TEXTS["prose"] * 3}}}
    function = {"type": "function", "name": "weather", "description": "Gives the weather.", "parameters": schema}
    deferred = [function | {"defer_loading": True}] * 50
    namespace = {"type": "namespace", "name": "outdoors", "description": "Weather and tides.", "tools": deferred}
    grouped, listed, whole = (
        size({"model": "gpt-5", "input": "Hi", "tools": tools}) for tools in ([namespace], deferred, [function] * 50)
    )
    assert grouped < 150 < listed < 800 < whole / 3


def recording(kind, content):
    url = f"data:{kind}/x;base64,{base64.b64encode(content).decode()}"
    return size(ask([{"type": f"{kind}_url", f"{kind}_url": {"url": url}}]), model="gpt-4o") - 7


def test_sound_and_video_cost_by_their_length():
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000 * 10))
    ten_seconds = b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\x6cmvhd" + struct.pack(">5I", 0, 0, 0, 600, 6000)
    assert (recording("audio", file.getvalue()), recording("video", ten_seconds + bytes(64_000))) == (321, 3000)
    assert (recording("audio", bytes(64_000)), recording("video", bytes(64_000))) == (512, 600)


@pytest.mark.parametrize(
    ("usage", "content", "tokens"),
    [
        ({"iterations": [{"type": "message", "input_tokens": 600, "cache_read_input_tokens": 400}] * 2}, [], 1000),
        ({"iterations": [{"type": "compaction", "input_tokens": 9}, {"type": "message", "input_tokens": 9}]}, [], None),
        ({}, [{"type": "server_tool_use"}], None),
        ({}, [{"type": "tool_use"}], 1700),
    ],
)
def test_usage_over_several_passes_is_not_taken_for_the_prompts_size(usage, content, tokens):
    response = {"role": "assistant", "content": content, "usage": {"input_tokens": 1700} | usage}
    assert read_reply(response).prompt_tokens == tokens

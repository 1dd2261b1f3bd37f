"""Which model a string names, and where keys go. Only the loopback server is ever called."""

import subprocess
import sys

import pytest
from support.server import Fail, Server

from threadkeep import UsageError
from threadkeep.models import ModelError, OpenAIClient, client_for
from threadkeep.models.providers import key_for

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com"
OPENROUTER, HF = "https://openrouter.ai/api/v1", "https://router.huggingface.co/v1"
OLLAMA, OWN = "http://127.0.0.1:11434/v1", "http://127.0.0.1:8000/v1"
KEYS = {name: f"secret-{name}" for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENROUTER_API_KEY", "HF_TOKEN")}
AMBIENT = KEYS | {
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret-gateway\nAuthorization: Bearer secret-custom",
    "ANTHROPIC_AUTH_TOKEN": "secret-token",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: secret-gateway\nx-api-key: secret-custom",
}


@pytest.fixture
def given(monkeypatch):
    return lambda variables: [monkeypatch.setenv(name, value) for name, value in variables.items()]


def headers(server, client):
    client.ask("Hello", max_tokens=5, timeout=30)
    return server.requests[-1].headers


@pytest.mark.parametrize(
    ("choice", "variables", "model", "url"),
    [
        ("openai:gpt-4o", KEYS, "gpt-4o", OPENAI),
        ("anthropic:claude-haiku-4-5", KEYS, "claude-haiku-4-5", ANTHROPIC),
        ("openrouter:a/b:free", KEYS, "a/b:free", OPENROUTER),
        ("hf:a/b", KEYS, "a/b", HF),
        ("ollama:llama3:8b", KEYS, "llama3:8b", OLLAMA),
        ("ollama:x", {"OLLAMA_HOST": "127.0.0.1:8000"}, "x", OWN),
        ("ollama:x", {"OLLAMA_HOST": "127.0.0.1"}, "x", OLLAMA),
        ("gpt-4o", KEYS, "gpt-4o", OPENAI),
        ("claude-haiku-4-5", KEYS, "claude-haiku-4-5", ANTHROPIC),
        ("anthropic/claude-haiku-4.5", KEYS, "anthropic/claude-haiku-4.5", OPENROUTER),
        ("a/b", {"HF_TOKEN": "t"}, "a/b", HF),
        ("claude-haiku-4-5", KEYS | {"OPENAI_BASE_URL": OWN}, "claude-haiku-4-5", OWN),
        ("llama3:8b", {"OPENAI_BASE_URL": OWN}, "llama3:8b", OWN),
        ("auto", KEYS | {"DEFAULT_LLM_MODEL": "hf:a/b", "OLLAMA_MODEL": "x"}, "a/b", HF),
        ("auto", KEYS | {"OLLAMA_MODEL": "x"}, "x", OLLAMA),
        ("auto", KEYS, "gpt-4o-mini", OPENAI),
        ("auto", {"OPENAI_API_KEY": " ", "ANTHROPIC_API_KEY": "k"}, "claude-haiku-4-5", ANTHROPIC),
    ],
)
def test_a_string_names_a_model_and_a_place(given, choice, variables, model, url):
    given(variables)
    client = client_for(choice)
    assert (client.name, client.base_url) == (model, url)


@pytest.mark.parametrize(
    ("choice", "variables", "message"),
    [
        ("auto", {}, "No model is set up(.|\n)*OPENAI_API_KEY(.|\n)*OLLAMA_MODEL"),
        ("auto", {"OPENAI_BASE_URL": OWN, "HF_TOKEN": "t"}, "which model that server has"),
        ("openai:gpt-4o", {"ANTHROPIC_API_KEY": "k"}, "Set OPENAI_API_KEY"),
        ("openrouter:a/b", {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": OPENROUTER}, "Set OPENROUTER_API_KEY"),
        ("claude-haiku-4-5", {"OPENAI_API_KEY": "k"}, "Set ANTHROPIC_API_KEY"),
        ("llama3", KEYS, "ollama:llama3"),
        ("x", {"OPENAI_BASE_URL": "localhost:8000"}, "not an address"),
        ("gpt-4o", {"OPENAI_API_KEY": "two\nlines"}, "Copy it again"),
        ("", KEYS, "named like"),
        (None, KEYS, "NoneType"),
    ],
)
def test_what_is_missing_is_said(given, choice, variables, message):
    given(variables)
    with pytest.raises(UsageError, match=message):
        client_for(choice)


def test_each_address_has_its_own_key(given):
    given(KEYS)
    places = [(OPENAI, "chat"), (ANTHROPIC, "anthropic"), (OPENROUTER, "chat"), (HF, "chat")]
    assert [key_for(*place) for place in places] == list(KEYS.values())
    assert key_for(f"{OPENAI}.example", "chat") == ""
    given({"OPENAI_BASE_URL": OWN})
    assert (key_for(OWN, "chat"), key_for(OPENAI, "chat")) == (KEYS["OPENAI_API_KEY"], "")


@pytest.mark.parametrize("choice", ["gpt-4o", "openai:x", "openrouter:x", "hf:x", "ollama:x", "anthropic:x"])
def test_another_address_gets_nothing_from_the_environment(given, server, choice):
    given(AMBIENT)
    sent = headers(server, client_for(choice, base_url=server.root if "anthropic" in choice else server.url))
    assert "secret" not in str(sent)
    assert not {"authorization", "x-api-key"} & sent.keys()


def test_ollama_gets_no_key_even_at_the_address_of_openai_base_url(given, server):
    given(AMBIENT | {"OLLAMA_HOST": server.root, "OPENAI_BASE_URL": server.url})
    assert "secret" not in str(headers(server, client_for("ollama:x")))


def test_an_explicit_key_is_the_only_one_sent(given, server):
    given(AMBIENT)
    sent = headers(server, OpenAIClient("x", base_url=server.url, api_key="mine"))
    assert sent["authorization"] == "Bearer mine"
    assert "secret" not in str(sent)


def test_a_provider_gets_its_own_key(given, server):
    given(KEYS | {"OPENAI_BASE_URL": server.url, "ANTHROPIC_BASE_URL": server.root, "OPENAI_ORG_ID": "org"})
    sent = headers(server, client_for("gpt-4o"))
    assert (sent["authorization"], sent["openai-organization"]) == ("Bearer secret-OPENAI_API_KEY", "org")
    sent = headers(server, client_for("anthropic:x"))
    assert {value.removeprefix("Bearer ") for value in sent.values() if "secret" in value} == {
        KEYS["ANTHROPIC_API_KEY"]
    }


def test_a_redirect_is_not_followed(server):
    with Server() as elsewhere:
        server.script(Fail(307, headers={"location": f"{elsewhere.url}/messages"}))
        with pytest.raises(ModelError, match="307"):
            headers(server, server.client("anthropic"))
        assert elsewhere.requests == []


@pytest.mark.parametrize("package", ["openai", "anthropic"])
def test_a_missing_sdk_names_its_extra(monkeypatch, server, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UsageError, match=f"the `{package}` extra"):
        client_for(f"{package}:x", base_url=server.url)


def test_no_sdk_is_imported_until_a_call():
    code = (
        "import sys, threadkeep.models as m; m.client_for('ollama:x'); print({'openai', 'anthropic'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

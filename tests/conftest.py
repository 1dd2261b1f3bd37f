import gc
import os
import signal
import ssl
from functools import cache

import pytest
from hypothesis import HealthCheck, settings
from support.browser import browser  # noqa: F401 - a fixture
from support.real_model import real_model  # noqa: F401 - a fixture
from support.server import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A run in the background may ignore Ctrl+C, and so would the commands that we interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each HTTP client would read every root certificate again, though it only speaks plain HTTP on loopback.
ssl.create_default_context = cache(ssl.create_default_context)

_PROVIDER_VARIABLES = ("OPENAI_", "ANTHROPIC_", "OPENROUTER_", "OLLAMA_", "HF_TOKEN", "DEFAULT_LLM_MODEL")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The SDKs' imports make a million objects that last the whole run. The garbage collector need not visit them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    for name in list(os.environ):
        if name.startswith(_PROVIDER_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith("THREADKEEP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))
    monkeypatch.setenv("THREADKEEP_USAGE", str(tmp_path_factory.getbasetemp() / "usage"))


@pytest.fixture
def server():
    with Server() as running:
        yield running

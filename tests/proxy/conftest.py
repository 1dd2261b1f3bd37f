import pytest


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    for name in ("DB", "BUDGET", "PROXY_TOKEN", "CODEX"):
        monkeypatch.delenv(f"THREADKEEP_{name}", raising=False)

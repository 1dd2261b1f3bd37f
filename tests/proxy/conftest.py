import pytest
from proxy.harness import driven


@pytest.fixture
def agent(request, tmp_path):
    """Of the class in `agents.py` that the test is parametrized with."""
    escaped = []
    with driven(lambda handler: (escaped.append(handler.path), handler.begin(403))) as trap:
        yield request.param(tmp_path, trap)
    assert escaped == []


@pytest.fixture(autouse=True)
def _usage_of_its_own(monkeypatch, tmp_path_factory, _no_settings_of_the_user):
    monkeypatch.setenv("THREADKEEP_USAGE", str(tmp_path_factory.mktemp("usage")))

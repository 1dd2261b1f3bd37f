import pytest

import threadkeep


@pytest.fixture
def db(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def memory(db):
    with threadkeep.Memory(db, scope="alice") as opened:
        yield opened

import pytest
from support.stores import db, postgres  # noqa: F401 - fixtures

import threadkeep
from threadkeep.memory.upkeep.admin import Admin


@pytest.fixture
def memory(db):  # noqa: F811
    with threadkeep.Memory(db, scope="alice") as opened:
        yield opened
    # Whatever a test has done to it, the log is in order, and the doctor raises no false alarm.
    with Admin(db) as admin:
        assert admin.doctor().problems == []

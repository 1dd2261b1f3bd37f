import pytest
from support.stores import db, postgres  # noqa: F401 - fixtures

import threadkeep


@pytest.fixture
def memory(db):  # noqa: F811
    with threadkeep.Memory(db, scope="alice") as opened:
        yield opened

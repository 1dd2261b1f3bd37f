import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep.extract.terms import terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Why didn't the build pass?", ["build", "pass"]),
        ("load_config", ["load_config", "load", "config"]),
        ("readHTTPHeader", ["readhttpheader", "read", "http", "header"]),
        ("src/db_pool.py", ["src/db_pool.py", "src", "db_pool.py", "db_pool", "db", "pool", "py"]),
        ("Order 7, INV-2041, v1.2.3.", ["order", "7", "inv-2041", "inv", "2041", "v1.2.3"]),
        ("commit 3fa9c2e", ["commit", "3fa9c2e"]),
        ("数据库超时 in Redis", ["数据", "据库", "库超", "超时", "redis"]),
        ("用pytest", ["用", "pytest"]),
        ("Größe ändern", ["größe", "ändern"]),
        ("", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    "forms",
    ["query queries queried", "run runs running", "cache caches cached caching", "class classes", "add added adding"],
)
def test_inflections_share_a_term(forms):
    assert len(set(terms(forms))) == 1


@given(st.text("abeginsdyAB_-./ 12数据é"))
def test_a_plain_search_finds_every_term(text):
    assert all(term and term in text.lower() for term in terms(text))


def test_a_blob_gives_one_short_term():
    assert terms("x" * 100_000) == ["x" * 200]

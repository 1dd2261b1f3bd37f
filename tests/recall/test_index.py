from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from threadkeep.embeddings import static
from threadkeep.errors import UsageError
from threadkeep.recall import Retriever, index

QUERY = "Was the bicycle in room 20 repaired?"


class Topics:
    """An embedder that knows one thing which static vectors do not."""

    name = "topics"

    def __init__(self, width=3):
        self.width, self.seen, self.broken = width, [], False

    def embed(self, texts):
        if self.broken:
            raise ConnectionError
        self.seen += texts
        rows = [0 if "Zorblat" in text or "project" in text else 1 for text in texts]
        return np.eye(self.width, dtype=np.float32)[rows]


@pytest.fixture
def small_segments(monkeypatch, shelf):
    monkeypatch.setattr(index, "FULL", 150)
    shelf.restart()


def test_creating_a_retriever_touches_nothing():
    assert Retriever(None).kind == Retriever(None, static()).kind != Retriever(None, Topics()).kind


def test_an_empty_corpus_and_one_of_empty_messages(shelf):
    assert shelf.texts("Porto") == []
    shelf.add("", " ")
    assert shelf.texts("Porto") == []
    shelf.add("the", "?")
    assert shelf.texts("Porto") == []
    shelf.add("Porto")
    assert shelf.texts("Porto") == ["Porto"]


def test_each_message_is_read_once_and_results_do_not_depend_on_how_they_arrived(shelf, new_shelf):
    at_once = new_shelf()
    at_once.add_filler(300)
    for n, document in enumerate(list(at_once.by_number.values())):
        shelf.add(document.text, thread=f"t{n % 7}")
        shelf.recall("ladder", 20)
    at_once.by_number = shelf.by_number
    assert shelf.read == list(range(1, 301))
    assert shelf.recall(QUERY).text == at_once.recall(QUERY).text != ""
    assert len(shelf.stored) <= 2


@pytest.mark.usefixtures("small_segments")
def test_a_new_process_loads_what_was_saved_and_indexes_only_the_tail(shelf):
    shelf.add_filler(620)
    before = shelf.recall(QUERY)
    shelf.restart()
    assert shelf.recall(QUERY) == before
    assert shelf.read == list(range(601, 621))


def test_a_running_process_takes_over_what_another_indexed(shelf):
    shelf.add_filler(5)
    shelf.recall(QUERY)
    shelf.add_filler(600)
    expected = Retriever(shelf).recall(QUERY, 2000, shelf.count).text
    shelf.read.clear()
    assert shelf.recall(QUERY).text == expected
    assert shelf.read == []


@pytest.mark.usefixtures("small_segments")
def test_an_erasure_rebuilds_only_its_hole(shelf):
    shelf.add_filler(200)
    shelf.add("Zorblat is the code name.")
    shelf.add_filler(399)
    assert shelf.texts("Zorblat")[0] == "Zorblat is the code name."
    shelf.erase(201)
    shelf.read.clear()
    assert "Zorblat" not in shelf.recall("Zorblat").text
    assert shelf.read == [n for n in range(151, 301) if n != 201]
    assert len(shelf.stored) == 4


def test_a_message_erased_during_a_query_is_left_out(shelf):
    shelf.add("Porto is rainy.", "Porto is steep.")
    shelf.recall("Porto")
    del shelf.by_number[1]
    assert shelf.texts("Porto") == ["Porto is steep."]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:900] + b"?" + data[901:]]
)
def test_a_damaged_segment_is_built_again(shelf, damage):
    shelf.add_filler(200)
    before, stored = shelf.recall(QUERY), dict(shelf.stored)
    shelf.stored = {key: damage(data) for key, data in stored.items()}
    shelf.restart()
    assert shelf.recall(QUERY) == before
    assert shelf.stored == stored


def test_overlapping_segments(shelf, monkeypatch):
    shelf.add_filler(900)
    expected, pieces = shelf.recall(QUERY).text, {}
    for size in (140, 250):
        monkeypatch.setattr(index, "FULL", size)
        shelf.stored = {}
        shelf.restart()
        shelf.recall(QUERY)
        pieces |= shelf.stored
    shelf.stored = pieces
    shelf.restart()
    assert shelf.recall(QUERY).text == expected


def test_numbers_may_be_far_apart(shelf):
    shelf.add("Porto is rainy.", "Porto is steep.", gap=5_000_000)
    assert {hit.ref for hit in shelf.recall("Porto").hits} == {"m5000000", "m10000000"}


def test_many_threads_share_a_retriever(shelf):
    shelf.add_filler(400)
    with ThreadPoolExecutor(8) as pool:
        texts = set(pool.map(lambda _: shelf.recall(QUERY).text, range(16)))
    assert len(texts) == 1
    assert shelf.read == list(range(1, 401))


def test_another_embedder_decides_meaning_and_is_asked_once_for_each_passage(shelf):
    shelf.add("")
    shelf.restart(topics := Topics())
    assert shelf.texts("project") == []
    shelf.add("Zorblat!", "Soup!")
    assert shelf.texts("project") == ["Zorblat!"]
    shelf.restart(topics)
    assert shelf.texts("project") == ["Zorblat!"]
    assert [text for text in topics.seen if text != "project"] == ["Zorblat!", "Soup!"]


def test_recall_goes_on_after_an_embedder_failed(shelf):
    shelf.add("Zorblat!")
    shelf.restart(topics := Topics())
    topics.broken = True
    with pytest.raises(ConnectionError):
        shelf.recall("project")
    topics.broken = False
    assert shelf.texts("project") == ["Zorblat!"]


@pytest.mark.parametrize("added", [[], ["Soup!"]])
def test_another_model_under_the_same_name_is_refused(shelf, added):
    shelf.add("Zorblat!")
    shelf.restart(Topics(3))
    shelf.recall("project")
    shelf.add(*added)
    shelf.restart(Topics(4))
    with pytest.raises(UsageError, match="vectors of 3 numbers, but its embedder now gives 4"):
        shelf.recall("project")

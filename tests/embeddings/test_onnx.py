import sys
from pathlib import Path

import numpy as np
import pytest

from threadkeep.embeddings import Embedder
from threadkeep.embeddings.onnx import OnnxEmbedder
from threadkeep.errors import UsageError

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def embedder():
    return OnnxEmbedder(MODEL)


@pytest.fixture
def folder(tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / Path(name).name).symlink_to(hf_hub_download(MODEL, name))
    return tmp_path


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match="the `onnx` extra"):
        OnnxEmbedder(tmp_path)


@pytest.mark.heavy
def test_meaning_without_shared_words(embedder):
    asked, near, far = embedder.embed(["What is my job?", "I work as a nurse.", "The soup needs salt."])
    assert isinstance(embedder, Embedder)
    assert asked @ near > asked @ far + 0.25


@pytest.mark.heavy
def test_rows_have_unit_length_or_are_zero_and_padding_changes_nothing(embedder):
    vectors = embedder.embed(["long " * 100_000, "", "a cat", "half \ud800 a pair"])
    assert (vectors.shape, vectors.dtype) == ((4, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 1, 1], abs=1e-4)
    assert vectors[2] == pytest.approx(embedder.embed(["a cat"])[0], abs=1e-4)
    assert embedder.embed([]).shape == (0, 384)


@pytest.mark.heavy
def test_a_folder_has_the_models_name_unless_it_pools_otherwise(embedder, folder):
    assert OnnxEmbedder(folder).name == embedder.name
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    other = OnnxEmbedder(folder)
    assert other.name != embedder.name
    assert other.embed(["a cat"])[0] @ embedder.embed(["a cat"])[0] < 0.99


@pytest.mark.heavy
def test_what_is_no_model(folder):
    with pytest.raises(UsageError, match="neither a folder nor"):
        OnnxEmbedder(folder / "absent")
    (folder / "model.onnx").unlink()
    with pytest.raises(UsageError, match=r"Cannot find .*model\.onnx"):
        OnnxEmbedder(folder)
    (folder / "model.onnx").write_text("not a model")
    with pytest.raises(UsageError, match="Cannot use"):
        OnnxEmbedder(folder)

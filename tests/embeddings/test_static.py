import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import splintr

from threadkeep.embeddings import Embedder, static, wordllama
from threadkeep.errors import ThreadkeepError


def test_rows_have_unit_length_or_are_zero():
    vectors = static().embed(["a cat", "", " \n", "猫", "half \ud800 a pair", "x" * 10_000_000])
    assert vectors.dtype == np.float32
    assert vectors.shape == (6, 256)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 0, 1, 1, 1], abs=1e-4)
    assert static().embed([]).shape == (0, 256)


def test_related_texts_are_closer():
    dog, puppy, tax = static().embed(["my dog barks", "a noisy puppy", "quarterly tax return"])
    assert dog @ puppy > dog @ tax + 0.2


@pytest.mark.parametrize("repeats", [1, 2_000])
def test_a_vector_is_the_mean_of_its_tokens(repeats):
    text = "one small step " * repeats
    mean = static().matrix[static().token_ids(text)].astype(np.float64).mean(axis=0)
    assert static().embed(["other", text])[1] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-4)


def test_token_ids_match_wordllamas_own_tokenizer():
    theirs = splintr.from_json(str(wordllama._package_folder() / "tokenizers/l2_supercat_tokenizer_config.json"))
    for text in ["Don't push  to main.", "naïve 请不要 😀 <s>", "никогда\nне", "x_y(1.5)"]:
        assert static().token_ids(text) == theirs.encode_ordinary(text)[1:]


def test_one_instance_serves_all_threads():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: static(), range(8))) == {static()}
    assert isinstance(static(), Embedder)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad").write_bytes(b"not tensors")
    with pytest.raises(ThreadkeepError, match=r"bad.*Reinstall"):
        wordllama._map_matrix(tmp_path / "bad")


def test_wordllama_is_never_imported():
    code = "import sys, threadkeep.embeddings as e; e.static().embed(['a']); assert 'wordllama' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)

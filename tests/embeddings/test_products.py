import ast
from pathlib import Path

import numpy as np
import pytest

import threadkeep
from threadkeep.embeddings.protocol import products


@pytest.mark.parametrize(("rows", "others"), [(0, 3), (3, 0), (1, 1), (500, 1), (29, 96), (1000, 96), (40, 3000)])
def test_it_is_the_product_of_matrices(rows, others):
    these, those = (np.random.default_rng(n).random((n, 96), np.float32) for n in (rows, others))
    np.testing.assert_allclose(products(these, those), these @ those.T, rtol=1e-4)


def test_nothing_else_can_start_blas_threads():
    """They hang for good if another thread forks meanwhile, as `subprocess` may."""
    root = Path(threadkeep.__file__).parent
    sources = {file.relative_to(root).as_posix(): file.read_text(encoding="utf-8") for file in root.rglob("*.py")}
    trees = {name: ast.parse(text) for name, text in sources.items() if " @ " in text}
    using = [name for name, tree in trees.items() if any(isinstance(node, ast.MatMult) for node in ast.walk(tree))]
    assert using == ["embeddings/protocol.py"]

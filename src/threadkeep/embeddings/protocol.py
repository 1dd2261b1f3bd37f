"""What the rest of the library asks of an embedder."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_THREADED = 2**18  # multiplications, from which OpenBLAS shares a product out
_WORTH_A_BLOCK = 8


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors whose dot product is their similarity."""

    name: str
    """Vectors are comparable only if they were made under the same name."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, and a row of zeros for a blank one."""
        ...


def products(these: Vectors, those: Vectors) -> Vectors:
    """`these @ those.T`, on this thread. Use it for every product of matrices.

    On a busy machine, waking BLAS's threads takes far longer than our sums, and if another thread forks while they
    work, they never finish.
    """
    rows, found = (_THREADED - 1) // max(1, those.size), np.empty((len(these), len(those)), np.float32)
    whole = len(these) - len(these) % rows if rows >= _WORTH_A_BLOCK and len(those) > 1 else 0
    with np.errstate(invalid="ignore"):  # Some builds of BLAS report invalid values where there are none.
        if whole:
            found[:whole] = (these[:whole].reshape(whole // rows, rows, -1) @ those.T).reshape(whole, -1)
        found[whole:] = np.vecdot(these[whole:, None], those)
    return found


def unit_rows(vectors: Vectors) -> Vectors:
    """Scale each row to length 1, leaving rows of zeros as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))[:, None]
    return scaled

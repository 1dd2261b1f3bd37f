"""What the rest of the library asks of an embedder."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors whose dot product is their similarity."""

    name: str
    """Vectors are comparable only if they were made under the same name."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, and a row of zeros for a blank one."""
        ...


def products(these: Vectors, those: Vectors) -> Vectors:
    """`these @ those.T` on this thread. On a busy machine, waking BLAS's threads takes far longer than the sums."""
    with np.errstate(invalid="ignore"):  # Some builds of BLAS report invalid values where there are none.
        found: Vectors = np.vecdot(these[:, None], those)
    return found


def unit_rows(vectors: Vectors) -> Vectors:
    """Scale each row to length 1, leaving rows of zeros as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))[:, None]
    return scaled

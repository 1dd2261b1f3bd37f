"""Static embeddings: the mean of one fixed vector per token, from the file in wordllama's wheel.

wordllama itself is never imported: it is slow to load, and goes to the network for a file that it ships.
"""

import importlib.util
import json
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threadkeep.embeddings.protocol import Vectors, unit_rows
from threadkeep.errors import ThreadkeepError

MAX_CHARS = 100_000
"""Only this much of a text is read: the mean of so many vectors has long stopped moving."""

_WEIGHTS = Path("weights", "l2_supercat_256.safetensors")
_REMEDY = "Reinstall it with: pip install --force-reinstall 'wordllama>=0.4,<0.5'"


class StaticEmbedder:
    """wordllama's vectors over the Llama 2 vocabulary. `static()` gives the shared instance."""

    name = "wordllama-l2-supercat-256"

    def __init__(self) -> None:
        import splintr

        self.matrix = _map_matrix(_package_folder() / _WEIGHTS)
        """One read-only row for each token id. A row's length is the weight of its token."""
        # The same vocabulary as wordllama's tokenizer file, and six times quicker to load.
        self._tokenizer = splintr.Tokenizer.from_pretrained("llama2")

    def token_ids(self, text: str) -> list[int]:
        """The rows of `matrix` that stand for `text`; none for a blank one."""
        text = text[:MAX_CHARS].strip()
        if not text.isascii():
            text = text.encode("utf-8", "ignore").decode()  # Lone surrogates make the tokenizer raise.
        return self._tokenizer.encode_ordinary(text) if text else []

    def sums(self, texts: Sequence[str]) -> Vectors:
        """The sum of each text's token vectors. Its length grows with how much the text says."""
        sums = np.zeros((len(texts), self.matrix.shape[1]), np.float32)
        for row, text in zip(sums, texts, strict=True):
            self.matrix[self.token_ids(text)].sum(axis=0, dtype=np.float32, out=row)
        return sums

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, and a row of zeros for a blank one."""
        return unit_rows(self.sums(texts))


_lock = threading.Lock()
_shared: StaticEmbedder | None = None


def static() -> StaticEmbedder:
    """The shared static embedder, loaded on first use. Safe to call from any thread."""
    global _shared
    with _lock:
        if _shared is None:
            _shared = StaticEmbedder()
        return _shared


def _package_folder() -> Path:
    spec = importlib.util.find_spec("wordllama")
    if spec is None or spec.origin is None:
        raise ThreadkeepError(f"The wordllama package, which holds the embeddings, is missing. {_REMEDY}")
    return Path(spec.origin).parent


def _map_matrix(path: Path) -> NDArray[np.float16]:
    """Map the tensor of a safetensors file: 8 bytes of header length, a JSON header, then the data."""
    try:
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            tensor = json.loads(file.read(min(size, 1 << 16)))["embedding.weight"]
        offset = 8 + size + tensor["data_offsets"][0]
        dtype = {"F16": "<f2"}[tensor["dtype"]]
        return np.asarray(np.memmap(path, dtype, "r", offset, tuple(tensor["shape"])))
    except (OSError, ValueError, KeyError) as error:
        raise ThreadkeepError(f"Cannot read the embeddings in {path}: {error}. {_REMEDY}") from error

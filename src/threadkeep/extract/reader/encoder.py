"""Run the models that ship in `model/`. training/reader has their card."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

import numpy as np

from threadkeep.errors import ThreadkeepError
from threadkeep.extract.reader.pieces import Piece, Vocabulary
from threadkeep.extract.reader.reading import Reading, Scores, decode
from threadkeep.extract.reader.screen import JUDGED, features

MODEL = Path(__file__).parent / "model"
_PLAINLY_NOTHING = -4.0  # the screen's log odds
_SECOND_OPINION = 0.35  # the screen's share in a verdict
_HAS_A_WORD = re.compile(r"[^\W\d]{2}|\b[^\W\d]\b")  # A bare number or code means something only as an answer.
_NOTHING = Reading()


@lru_cache(maxsize=50_000)
def read(sentence: str, question: str = "") -> Reading:
    """What `sentence` does and claims. `question` is what the assistant asked, if the sentence may be a bare answer."""
    *opinions, anything = _screen()[features(sentence)].sum(0, dtype=np.float32)
    if not question and (anything < _PLAINLY_NOTHING or not _HAS_A_WORD.search(sentence)):
        return _NOTHING
    pieces, (acts, *of_pieces) = _encoder().scores(sentence, question)
    if not question:
        acts[: len(JUDGED)] += _SECOND_OPINION * (np.array(opinions) - acts[: len(JUDGED)])
    return decode(question, sentence, pieces, acts, *of_pieces)


class _Encoder:
    def __init__(self) -> None:
        runtime = import_module("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # A sentence is too little work to share, and a pool would not survive a fork.
        self._table = np.asarray(np.load(MODEL / "pieces.npy", mmap_mode="r"))
        pieces = (MODEL / "pieces.txt").read_text("utf-8").split("\n")
        self._vocabulary = Vocabulary(pieces, self._table["score"].tolist())
        self._session = runtime.InferenceSession(MODEL / "encoder.onnx", options, ["CPUExecutionProvider"])

    def scores(self, sentence: str, question: str) -> tuple[list[Piece], list[Scores]]:
        """Sentences are never batched: quantisation takes its scale from the batch, so each would sway the others."""
        pieces = self._vocabulary.encode(sentence, question)
        rows = self._table[[piece.id for piece in pieces]]
        outputs = self._session.run(None, {"vectors": (rows["vector"] * rows["scale"][:, None])[None]})
        return pieces, [output[0] for output in outputs]


@cache
def _encoder() -> _Encoder:
    with _loading():
        return _Encoder()


@cache
def _screen() -> Scores:
    with _loading():
        return np.asarray(np.load(MODEL / "screen.npy"), np.float32)


@contextmanager
def _loading() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no other base
        raise ThreadkeepError(f"Cannot load the model in {MODEL}: {error}. Reinstall threadkeep.") from error

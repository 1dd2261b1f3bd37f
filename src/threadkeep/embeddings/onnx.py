"""Embeddings from a sentence-transformer model in ONNX format, run on this machine's CPU."""

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import file_digest
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from threadkeep.embeddings.protocol import Vectors, unit_rows
from threadkeep.errors import ThreadkeepError, UsageError
from threadkeep.extras import needs

_MODELS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_BATCH_TOKENS = 2048
_CHARS_PER_TOKEN = 20  # More than any text has, so cutting characters first only saves work.


class OnnxEmbedder:
    """`model` is a folder with a tokenizer.json and a model.onnx, or a Hugging Face model as owner/name.

    `file` picks another of its ONNX files, such as "onnx/model_quantized.onnx". Text past `max_tokens` is not read.
    """

    def __init__(self, model: str | PathLike[str], *, file: str | None = None, max_tokens: int = 256) -> None:
        import splintr

        if max_tokens < 3:
            raise UsageError(f"max_tokens must be at least 3; got {max_tokens}.")
        runtime, self._max_tokens = _runtime(), max_tokens
        weights, tokenizer = _find(str(model), [file] if file else _MODELS), _find(str(model), ["tokenizer.json"])
        try:
            self._tokenizer = splintr.from_json(str(tokenizer))
            self._session = runtime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
            self._first_token = _pools_first_token(str(model))
            self._width = self._run([self._ids("width")]).shape[1]
        except Exception as error:  # onnxruntime's errors share no other base
            raise UsageError(f"Cannot use {str(model)!r} as an embedding model: {error}") from error
        # By content, so that a moved folder keeps its index and a replaced model does not.
        self.name = f"onnx:{_digest(weights)}:{max_tokens}:{'first' if self._first_token else 'mean'}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, and a row of zeros for a blank one."""
        ids = {n: self._ids(text) for n, text in enumerate(texts) if text.strip()}
        vectors = np.zeros((len(texts), self._width), np.float32)
        for batch in _batches(ids):
            try:
                vectors[batch] = self._run([ids[n] for n in batch])
            except Exception as error:
                raise ThreadkeepError(f"The embedding model failed; is max_tokens too high for it? {error}") from error
        return unit_rows(vectors)

    def _ids(self, text: str) -> list[int]:
        text = text.strip()[: self._max_tokens * _CHARS_PER_TOKEN].encode("utf-8", "replace").decode()
        ids: list[int] = self._tokenizer.encode_ordinary(text)
        return ids if len(ids) <= self._max_tokens else [*ids[: self._max_tokens - 1], ids[-1]]  # Keep the end mark.

    def _run(self, rows: list[list[int]]) -> Vectors:
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for n, row in enumerate(rows):
            ids[n, : len(row)], mask[n, : len(row)] = row, 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        feed = {entry.name: known[entry.name] for entry in self._session.get_inputs() if entry.name in known}
        outputs = [entry.name for entry in self._session.get_outputs()]
        states = self._session.run(["sentence_embedding" if "sentence_embedding" in outputs else outputs[0]], feed)[0]
        if states.ndim == 3:
            states = states[:, 0] if self._first_token else (states * mask[:, :, None]).sum(axis=1)
        return np.asarray(states, np.float32)


def _runtime() -> Any:
    with needs("onnx", "An ONNX model"):
        runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()
    return runtime


def _find(model: str, names: Sequence[str]) -> Path:
    folder, reason = Path(model).expanduser(), ""
    if not folder.is_dir() and not _HUB_NAME.fullmatch(model):
        raise UsageError(f"{model!r} is neither a folder nor a Hugging Face model as owner/name.")
    for name in names:
        if not folder.is_dir():
            try:
                return Path(import_module("huggingface_hub").hf_hub_download(model, name))
            except Exception as error:  # noqa: BLE001 - the hub's and its HTTP client's errors share no other base
                reason = reason or f" {error}"
        elif (folder / name).is_file():
            return folder / name
    raise UsageError(f"Cannot find {' or '.join(names)} in {model!r}.{reason}")


def _pools_first_token(model: str) -> bool:
    """Models that do not say are taken to average their tokens, as most do."""
    try:
        settings = _find(model, [_POOLING])
    except UsageError:
        return False
    return bool(json.loads(settings.read_bytes()).get("pooling_mode_cls_token"))


def _batches(ids: dict[int, list[int]]) -> Iterator[list[int]]:
    """Texts of like length go together, so that little is padding."""
    batch: list[int] = []
    for n in sorted(ids, key=lambda n: len(ids[n])):
        if batch and (len(batch) + 1) * len(ids[n]) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(n)
    if batch:
        yield batch


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]

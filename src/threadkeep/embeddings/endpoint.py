"""Embeddings from OpenAI, or from any server that speaks its embeddings API."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from threadkeep.embeddings.protocol import Vectors, unit_rows
from threadkeep.errors import ThreadkeepError, UsageError
from threadkeep.extras import needs

_OPENAI = "https://api.openai.com/v1"
_MAX_BYTES = 8000  # A token is at least a byte, and OpenAI's models take 8,192.


class EndpointEmbedder:
    """Without `base_url` this calls OPENAI_BASE_URL or OpenAI. OPENAI_API_KEY is sent to no other address."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        batch: int = 64,
        timeout: float = 30,
        retries: int = 2,
    ) -> None:
        with needs("openai", "An embeddings endpoint"):
            import openai
        if batch < 1:
            raise UsageError(f"batch must be at least 1; got {batch}.")
        configured = os.environ.get("OPENAI_BASE_URL") or _OPENAI
        url = (base_url or configured).rstrip("/")
        self._address = _without_credentials(url)
        trusted = url in (_OPENAI, configured.rstrip("/"))
        self._key = api_key or (os.environ.get("OPENAI_API_KEY") if trusted else None)
        if url == _OPENAI and not self._key:
            raise UsageError("OpenAI's embeddings need a key: set OPENAI_API_KEY, or pass api_key.")
        # Left to itself, the SDK sends the environment's key, account and headers to any address.
        key = self._key or "none"
        headers: dict[str, Any] = {}
        if not trusted:
            headers = {**dict.fromkeys(_ambient_headers(), openai.Omit()), "Authorization": f"Bearer {key}"}
        self._client = openai.OpenAI(
            base_url=url, api_key=key, default_headers=headers, timeout=timeout, max_retries=retries
        )
        self._model, self._batch, self._width = model, batch, 0
        self.name = f"endpoint:{model}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, and a row of zeros for a blank one."""
        cut = [
            text.strip()[:_MAX_BYTES].encode("utf-8", "replace")[:_MAX_BYTES].decode(errors="ignore") for text in texts
        ]
        filled = [n for n, text in enumerate(cut) if text]  # Servers refuse an empty input.
        if texts and not filled and not self._width:
            self._request(["width"])
        batches = [filled[n : n + self._batch] for n in range(0, len(filled), self._batch)]
        answers = [self._request([cut[n] for n in batch]) for batch in batches]
        vectors = np.zeros((len(texts), self._width), np.float32)
        for batch, answer in zip(batches, answers, strict=True):
            vectors[batch] = answer
        return unit_rows(vectors)

    def _request(self, texts: list[str]) -> Vectors:
        import openai

        try:
            # Plain numbers, because not every server knows base64.
            reply = self._client.embeddings.with_raw_response.create(
                model=self._model, input=texts, encoding_format="float"
            )
        except openai.APITimeoutError as error:
            raise self._failure(f"did not answer within {self._client.timeout} s") from error
        except openai.APIStatusError as error:
            hint = " Pass its key as api_key." if error.status_code in (401, 403) and not self._key else ""
            said = str(error.body or "no reason given")
            said = said.replace(self._key, "[key]") if self._key else said
            raise self._failure(f"refused the request with status {error.status_code}: {said[:300]}.{hint}") from None
        except openai.OpenAIError as error:
            raise self._failure("cannot be reached. Is the server running?") from error
        try:
            vectors = _vectors(reply.http_response.json(), len(texts))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise self._failure("did not answer with one vector for each text") from error
        if self._width not in (0, vectors.shape[1]):
            raise self._failure(f"changed from {self._width} to {vectors.shape[1]} dimensions")
        self._width = vectors.shape[1]
        return vectors

    def _failure(self, what: str) -> ThreadkeepError:
        return ThreadkeepError(f"The embeddings endpoint {self._address} (model {self._model!r}) {what}")


def _ambient_headers() -> list[str]:
    names = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    return ["OpenAI-Organization", "OpenAI-Project", *(name for name in names if name.lower() != "authorization")]


def _vectors(body: Any, expected: int) -> Vectors:
    rows = sorted(body["data"], key=lambda row: row.get("index", 0))
    vectors = np.array([row["embedding"] for row in rows], np.float32)
    if vectors.ndim != 2 or len(vectors) != expected or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError(f"expected {expected} rows of numbers, got the shape {vectors.shape}")
    return vectors


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError("base_url must be an http or https address, such as http://localhost:11434/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

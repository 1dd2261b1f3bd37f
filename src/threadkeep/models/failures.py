"""What went wrong in a call to a model, in words that are safe to show."""

import json
import os
import re

from threadkeep.errors import ThreadkeepError
from threadkeep.models.providers import SECRET_VARIABLES
from threadkeep.wire.overflow import share_that_fits

_KEYLIKE = re.compile(r"\b(?:sk-|hf_)[\w*.-]{8,}|(?<=Bearer )[^\s'\"]+|(?<=://)[^/\s]+(?=@)")
_PASSING = re.compile(r"overloaded_error|rate_limit_error|api_error|server_error")
_LONGEST_CAUSE = 300


class ModelError(ThreadkeepError):
    """A model gave no usable reply. The message says why, and never holds a key."""


class ContextOverflow(ModelError):  # noqa: N818
    """The request was larger than the model's window."""


def failure(name: str, error: BaseException, *keys: str) -> ModelError:
    """Ours for an SDK's or a callable's exception. `keys` are secrets to hide beside those in the environment."""
    if isinstance(error, ModelError):
        return type(error)(_safe(str(error), keys))
    status, cause = _status(error), _cause(error)
    if status == 413 or (status != 429 and share_that_fits(f"{cause} {_body(error)}")):
        return ContextOverflow(f"The request is too long for {name}: {_safe(cause, keys)}")
    return ModelError(f"{name} {f'answered {status}' if status >= 300 else 'failed'}: {_safe(cause, keys)}")


def pause_before_retry(error: BaseException, attempt: int) -> float | None:
    """Seconds to wait, or None if another try would end the same way."""
    status, body = _status(error), _body(error)
    unreachable = any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__)
    passing = status in (408, 409, 429) or status >= 500 or (status < 300 and bool(_PASSING.search(body)))
    if not (unreachable or passing) or "insufficient_quota" in body or (status != 429 and share_that_fits(body)):
        return None
    asked = str(getattr(getattr(error, "response", None), "headers", {}).get("retry-after", ""))
    return float(asked) if re.fullmatch(r"\d{1,9}(\.\d+)?", asked) else 0.5 * 2.0**attempt


def _status(error: BaseException) -> int:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else 0


def _body(error: BaseException) -> str:
    return json.dumps(getattr(error, "body", None), default=str)


def _cause(error: BaseException) -> str:
    body = getattr(error, "body", None)
    body = body[0] if isinstance(body, list) and body else body
    while isinstance(body, dict):
        body = body.get("message") or body.get("error") or body.get("detail")
    if isinstance(body, str) and body.strip():
        return body
    # An SDK says only "Connection error."; the reason is in what it caught.
    return f"{type(error).__name__}: {error} {error.__cause__ or ''}"


def _safe(text: str, keys: tuple[str, ...]) -> str:
    for key in (*keys, *(os.environ.get(name, "") for name in SECRET_VARIABLES)):
        if len(key.strip()) >= 6:  # a shorter one is a placeholder, and would match inside words
            text = text.replace(key.strip(), "[key]")
    text = " ".join(_KEYLIKE.sub("[key]", text[: 20 * _LONGEST_CAUSE]).split())
    return text if len(text) <= _LONGEST_CAUSE else f"{text[:_LONGEST_CAUSE]}…"

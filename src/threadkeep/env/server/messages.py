"""JSON in and out."""

import json

from threadkeep.env.server.sessions import Json
from threadkeep.errors import FormatError

MAX_BODY = 256 * 1024


class TooLargeError(FormatError):
    def __init__(self) -> None:
        super().__init__(f"A request holds at most {MAX_BODY:,} bytes.")


def parse(data: bytes | str) -> Json:
    """Whatever its declared type, so that `curl -d` needs no header. Nothing at all is an empty object."""
    if len(data.encode() if isinstance(data, str) else data) > MAX_BODY:
        raise TooLargeError
    try:
        value = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        raise FormatError(f"The request is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise FormatError("The request must be a JSON object, in braces.")
    return value


def dump(value: object) -> str:
    """In ASCII, since a stored text may hold half a surrogate pair."""
    return json.dumps(value, separators=(",", ":"))

"""Our own errors, in the shape that the caller's SDK expects of its provider."""

import json

from starlette.responses import Response

_ANTHROPIC_TYPES = {401: "authentication_error", 403: "permission_error", 413: "request_too_large"}


class Refusal(Exception):  # noqa: N818
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(f"threadkeep: {message}")
        self.status, self.code = status, code

    def response(self, *, anthropic: bool) -> Response:
        ours, message = self.status >= 500, str(self)
        body: dict[str, object]
        if anthropic:
            kind = _ANTHROPIC_TYPES.get(self.status, "api_error" if ours else "invalid_request_error")
            body = {"type": "error", "error": {"type": kind, "message": message}}
        else:
            kind = "server_error" if ours else "invalid_request_error"
            body = {"error": {"message": message, "type": kind, "param": None, "code": self.code}}
        return Response(json.dumps(body), self.status, media_type="application/json")


def too_large(limit: int) -> Refusal:
    return Refusal(413, "body_too_large", f"The body is over the proxy's limit of {limit:,} bytes (--max-body).")

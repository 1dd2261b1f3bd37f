"""Serves the inspector on loopback, at an address that other users of the machine and other sites cannot guess."""

import hmac
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.memory.scope import checked_name
from threadkeep.serve.inspector.site import MAX_BODY, MOST_SCOPES, PageRequest, PageResponse, Site
from threadkeep.store.location import is_postgres
from threadkeep.store.whole import scope_names
from threadkeep.transcripts.decoding import SQLITE_MAGIC


def is_store(location: str) -> bool:
    with suppress(OSError):
        if Path(location).is_file():  # reading a pipe would use up its start
            with Path(location).open("rb") as file:
                return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    return is_postgres(location)


@contextmanager
def serving(site: Site, scope: str | None = None, port: int = 0) -> Iterator[str]:
    """Shows one scope or all, for the length of the block. Gives the page's URL."""
    prefix = f"/{secrets.token_urlsafe(16)}/"

    def scopes() -> list[str]:
        return [checked_name(scope, "scope")] if scope else list(islice(scope_names(site.memory.store), MOST_SCOPES))

    class Handler(BaseHTTPRequestHandler):
        timeout = 60

        def do_GET(self) -> None:
            answer = self._answer()
            with suppress(ConnectionError):  # the page has moved on
                self.send_response(answer.status)
                for name, value in (answer.headers | {"content-length": str(len(answer.body))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.body)

        do_POST = do_GET  # noqa: N815

        def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
            """Any other method is the client's mistake, not ours."""
            super().send_error(405 if code == 501 else code, message, explain)

        def log_message(self, format: str, *args: object) -> None:
            """A query may quote a conversation."""

        def _answer(self) -> PageResponse:
            host, length = self.headers.get("host", ""), self.headers.get("content-length", "0")
            path, _, query = self.path.partition("?")
            if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
                return PageResponse.of({"error": "The Host header names another server."}, 403)
            if not hmac.compare_digest(path[: len(prefix)].encode(), prefix.encode()):
                return PageResponse.of({"error": "Open the whole address that `threadkeep inspect` printed."}, 403)
            if not (length.isascii() and length.isdecimal() and len(length) < 10 and int(length) <= MAX_BODY):
                return PageResponse.of({"error": f"A body has at most {MAX_BODY:,} bytes."}, 413)
            body, same_origin = self.rfile.read(int(length)), self.headers.get("origin") == f"http://{host}"
            return site.answer(PageRequest(self.command, path[len(prefix) :], query, body, same_origin, scopes))

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from None
    with server:
        thread = threading.Thread(target=server.serve_forever, args=[0.1], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()

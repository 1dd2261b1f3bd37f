"""The inspector under /inspect/, which shows a caller only what its credential could reach through the proxy."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from threadkeep.serve import inspector
from threadkeep.serve.proxy.access import caller_of, check_may_read
from threadkeep.serve.proxy.fitter import Fitter
from threadkeep.serve.proxy.settings import ProxySettings

ROOT = "/inspect"


class Inspection:
    def __init__(self, settings: ProxySettings, fitter: Fitter) -> None:
        self._settings, self._fitter = settings, fitter
        self._site = inspector.Site(fitter.memory, settings.tokenizer)

    async def response(self, request: Request, path: str, body: bytes) -> Response:
        """A foreign Origin was refused before this, so any Origin is our own."""
        if path == ROOT:
            return RedirectResponse("inspect/")
        caller = caller_of(request, self._settings, self._fitter.salt)

        def scopes() -> list[str]:
            check_may_read(caller, self._settings)
            return self._fitter.conversations.scopes(caller.tenant, caller.scope, caller.thread, inspector.MOST_SCOPES)

        relative, query = path.removeprefix(f"{ROOT}/"), request.scope["query_string"].decode("latin-1")
        call = inspector.PageRequest(request.method, relative, query, body, "origin" in request.headers, scopes)
        answer = await run_in_threadpool(self._site.answer, call)
        return Response(answer.body, answer.status, answer.headers)

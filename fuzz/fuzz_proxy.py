"""Request bodies through the proxy, without HTTP, and then what the inspector shows of them."""

import json
from contextlib import closing, suppress
from urllib.parse import urlencode

import engine
import promises
import seeds

from threadkeep.serve import inspector
from threadkeep.serve.proxy.access import Caller
from threadkeep.serve.proxy.call import ClientCall
from threadkeep.serve.proxy.fitter import Fitter, log
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.settings import ProxySettings


def check(body, random):
    fields = body if isinstance(body, dict) else {}
    format = "responses" if "input" in fields else "anthropic" if "system" in fields else "chat"
    call = ClientCall(json.dumps(body).encode(), format, Caller("", "s", None, random.choice(promises.BUDGETS)))
    with closing(Fitter(ProxySettings(1000, db=":memory:"))) as fitter:
        with suppress(Refusal):
            json.loads(fitter.fit(call).changed or call.body)
        site = inspector.Site(fitter.memory)
        for thread in _shown(site, "threads", {})["threads"]:
            query = {"scope": "s", "thread": thread["name"], "request": 0, "first": 0}
            _shown(site, random.choice(("chart", "rules", "request", "sent", "history")), query)


def _shown(site, route, query):
    answer = site.answer(inspector.PageRequest("GET", f"api/{route}", urlencode(query), b"", True, lambda: ["s"]))
    assert answer.status < 500
    return json.loads(answer.body)


if __name__ == "__main__":
    log.disabled = True
    bodies = [each for each in seeds.requests() if isinstance(each, dict)]
    engine.run(check, bodies, ["threadkeep.serve.proxy.clients", "threadkeep.wire"])

"""The routes of the proxy and the inspector as OpenAPI paths, since neither publishes a schema."""

_TEXT = {"type": "string", "maxLength": 40}
_NUMBER = {"type": "integer", "minimum": 0, "maximum": 3}


def _one_of(*values):
    return {"type": "string", "enum": list(values)}


def _list(items):
    return {"type": "array", "items": items, "maxItems": 4}


def _object(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def _route(method, body=None, *, headers=None, **query):
    parameters = [{"name": name, "in": "query", "required": True, "schema": form} for name, form in query.items()]
    parameters += [{"name": name, "in": "header", "schema": form} for name, form in (headers or {}).items()]
    operation = {"parameters": parameters, "responses": {"default": {"description": "Anything but a 5xx."}}}
    if body:
        operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    return {method: operation}


_ID = _one_of("a", "b")
_BLOCK = _object("type", type=_one_of("text", "tool_use", "tool_result", "image"), text=_TEXT, id=_ID, tool_use_id=_ID)
_MESSAGE = _object(
    "role",
    "content",
    role=_one_of("user", "assistant", "system"),
    content={"anyOf": [_TEXT, _list(_BLOCK)]},
    tool_calls=_list(_object("id", id=_ID, function=_object(name=_TEXT, arguments=_TEXT))),
)
_HEADERS = {
    "X-Threadkeep-Budget": {"type": "integer", "minimum": 1, "maximum": 500},
    **dict.fromkeys(("X-Threadkeep-Scope", "X-Threadkeep-Thread", "Authorization"), _TEXT),
}


def _fitted(key):
    body = _object(key, model=_TEXT, system=_TEXT, stream={"type": "boolean"}, **{key: _list(_MESSAGE)})
    return _route("post", body, headers=_HEADERS)


PROXY = {
    "/v1/chat/completions": _fitted("messages"),
    "/v1/messages": _fitted("messages"),
    "/v1/responses": _fitted("input"),
    "/v1/{other}": _route("get", key=_TEXT)
    | {"parameters": [{"name": "other", "in": "path", "required": True, "schema": _TEXT}]},
    "/health": _route("get"),
    "/metrics": _route("get"),
    "/inspect/api/threads": _route("get", headers=_HEADERS),
    "/inspect/api/facts": _route("get", headers=_HEADERS, scope=_TEXT),
}

_SCOPE = {"scope": _one_of("default")}
_THREAD = _SCOPE | {"thread": _one_of("t", "none")}
_TRIED = _THREAD | {
    "request": _NUMBER,
    "strategy": _one_of("", "keep", "truncate", "summary"),
    "budget": {"type": "integer", "minimum": 0, "maximum": 1000},
}
_FACT = {"anyOf": [_one_of("f1", "f2", "f3"), {"type": "string", "pattern": r"^f\d{1,25}$"}]}
_CHANGE = _object(
    "scope",
    "action",
    "text",
    "fact",
    action=_one_of("pin", "unpin", "correct", "confirm", "forget"),
    text=_TEXT,
    fact=_FACT,
    pin={"type": "string", "pattern": r"^p\d{1,25}$"},
    **_SCOPE,
)
_FORGET = _object("scope", "action", "message", action=_one_of("forget"), message={"pattern": r"^m\d{1,25}$"}, **_SCOPE)

INSPECTOR = {
    "/{page}": _route("get") | {"parameters": [{"name": "page", "in": "path", "required": True, "schema": _TEXT}]},
    "/api/threads": _route("get"),
    "/api/facts": _route("get", **_SCOPE),
    "/api/why": _route("get", fact=_FACT, **_SCOPE),
    "/api/search": _route("get", query=_TEXT, **_SCOPE),
    **{f"/api/{name}": _route("get", **_THREAD) for name in ("chart", "rules")},
    **{f"/api/{name}": _route("get", first=_NUMBER, **_TRIED) for name in ("request", "sent", "history")},
    "/api/change": _route("post", {"anyOf": [_CHANGE, _FORGET]}),
}

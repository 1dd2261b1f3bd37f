"""A web page that shows what a model saw and what is remembered. It needs no extra. See docs/inspector.md."""

from threadkeep.serve.inspector.replay import ReplayedThread, replay
from threadkeep.serve.inspector.server import is_store, serving
from threadkeep.serve.inspector.site import MOST_SCOPES, PageRequest, PageResponse, Site

__all__ = ["MOST_SCOPES", "PageRequest", "PageResponse", "ReplayedThread", "Site", "is_store", "replay", "serving"]

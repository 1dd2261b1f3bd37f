"""Where memory is kept. A database supplies transactions; the queries are written once, in portable SQL."""

from threadkeep.store.location import open_store
from threadkeep.store.protocol import Store
from threadkeep.store.records import LogEntry, Note, Pin, ThreadInfo, View
from threadkeep.store.session import Session, open_session

__all__ = ["LogEntry", "Note", "Pin", "Session", "Store", "ThreadInfo", "View", "open_session", "open_store"]

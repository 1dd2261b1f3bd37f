"""Reads a postgresql:// URL. libpq's own errors quote the parts of a bad one, and so may quote its password."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from threadkeep.errors import UsageError

# A second @, or one after the host has ended, is the sign of a password that would be read as a host or a name.
_SHAPE = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*")
_DEFAULTS = {
    "fallback_application_name": "threadkeep",
    "connect_timeout": 10,
    # A server that vanishes without a word is noticed within a minute.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}


def settings_of(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url) if _SHAPE.fullmatch(url) and url.isprintable() else None
    except (psycopg.Error, UnicodeError):
        given = None
    if given is None or not re.fullmatch(r"[0-9,]*", str(given.get("port") or "")):
        raise UsageError(
            "The store's URL is not of the form postgresql://user:password@host:port/database. "
            "In a name or password, write @ as %40, / as %2F, ? as %3F and % as %25."
        )
    return _DEFAULTS | given | {"client_encoding": "UTF8"}


def name_of(settings: dict[str, Any]) -> str:
    port = f":{settings['port']}" if settings.get("port") else ""
    return f"postgresql://{settings.get('host', '')}{port}/{settings.get('dbname', '')}"

"""The schema, as the steps that build it, in SQLite's types. A released step never changes; add another."""

import re
from typing import Any

from threadkeep.errors import StoreError
from threadkeep.store import records

_FIRST = """
CREATE TABLE scopes (
    scope TEXT PRIMARY KEY,
    key BLOB NOT NULL,             -- of this scope's hashes
    messages INTEGER NOT NULL,     -- the highest number given out of each kind, so that none is used twice
    facts INTEGER NOT NULL,
    pins INTEGER NOT NULL,
    revision INTEGER NOT NULL,     -- rises whenever a fact or pin changes
    generation INTEGER NOT NULL,   -- rises whenever something is erased
    summary BLOB NOT NULL
);
CREATE TABLE threads (
    scope TEXT NOT NULL,
    thread TEXT NOT NULL,
    calibration REAL NOT NULL,
    rewritten INTEGER NOT NULL,    -- whether an erasure has changed what was already sent
    budget INTEGER NOT NULL,
    model TEXT NOT NULL,
    tokenizer TEXT NOT NULL,
    PRIMARY KEY (scope, thread)
);
CREATE TABLE messages (
    scope TEXT NOT NULL,
    number INTEGER NOT NULL,
    thread TEXT NOT NULL,
    position INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    chain BLOB NOT NULL,
    content BLOB NOT NULL,
    state TEXT NOT NULL,
    redacted INTEGER NOT NULL,
    format TEXT NOT NULL,
    role TEXT NOT NULL,
    author TEXT NOT NULL,
    origin TEXT NOT NULL,
    at TEXT NOT NULL,
    item BLOB NOT NULL,
    PRIMARY KEY (scope, number)
);
CREATE UNIQUE INDEX messages_by_chain ON messages (scope, thread, chain);
CREATE UNIQUE INDEX messages_on_path ON messages (scope, thread, position) WHERE state = 'current';
CREATE INDEX messages_redacted ON messages (scope, thread, position) WHERE redacted = 1;
CREATE INDEX messages_retracted ON messages (scope, number) WHERE state = 'retracted';
CREATE TABLE tombstones (
    scope TEXT NOT NULL,
    hash BLOB NOT NULL,
    thread TEXT NOT NULL,
    final INTEGER NOT NULL,
    PRIMARY KEY (scope, hash, thread)
);
CREATE TABLE views (
    scope TEXT NOT NULL,
    thread TEXT NOT NULL,
    number INTEGER NOT NULL,
    previous INTEGER NOT NULL,
    anchor INTEGER NOT NULL,
    start INTEGER NOT NULL,
    covers INTEGER NOT NULL,
    last_note INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    sealed INTEGER NOT NULL,
    trail BLOB NOT NULL,
    refs BLOB NOT NULL,
    items BLOB NOT NULL,
    PRIMARY KEY (scope, thread, number)
);
CREATE INDEX views_by_reach ON views (scope, thread, start, covers, number);
CREATE INDEX views_by_anchor ON views (scope, thread, anchor, previous, number);
CREATE INDEX views_by_seal ON views (scope, thread, sealed, number);
CREATE TABLE notes (
    scope TEXT NOT NULL,
    thread TEXT NOT NULL,
    number INTEGER NOT NULL,
    anchor INTEGER NOT NULL,
    position INTEGER NOT NULL,
    ahead INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    refs BLOB NOT NULL,
    text BLOB NOT NULL,
    PRIMARY KEY (scope, thread, number)
);
CREATE TABLE summaries (
    scope TEXT NOT NULL,
    thread TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    text BLOB NOT NULL,
    PRIMARY KEY (scope, thread, first, last)
);
CREATE TABLE routes (
    scope TEXT NOT NULL,
    chain BLOB NOT NULL,
    thread TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (scope, chain)
);
CREATE INDEX routes_by_thread ON routes (scope, thread);
CREATE TABLE facts (
    scope TEXT NOT NULL,
    number INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    uses INTEGER NOT NULL,
    fact BLOB NOT NULL,
    PRIMARY KEY (scope, number)
);
CREATE INDEX facts_by_revision ON facts (scope, revision);
CREATE TABLE pins (
    scope TEXT NOT NULL,
    number INTEGER NOT NULL,
    at TEXT NOT NULL,
    text BLOB NOT NULL,
    pinned INTEGER NOT NULL,
    PRIMARY KEY (scope, number)
);
CREATE TABLE segments (
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (scope, kind, first, last)
);
"""

_TITLES_AND_SECRETS = """
ALTER TABLE threads ADD COLUMN title TEXT NOT NULL DEFAULT '';
ALTER TABLE threads ADD COLUMN stated TEXT NOT NULL DEFAULT '';
CREATE TABLE secrets (
    scope TEXT NOT NULL,
    number INTEGER NOT NULL,
    texts BLOB NOT NULL,
    PRIMARY KEY (scope, number)
);
-- The first release's recall index is no longer read. The next recall builds another.
DELETE FROM segments WHERE substr(kind, 1, 3) = 'v5:';
"""

MIGRATIONS = [_FIRST, _TITLES_AND_SECRETS]
"""A store's version is the number of these that it has had."""

TABLES: dict[str, tuple[Any, tuple[str, ...]]] = {
    "scopes": (records.ScopeRow, ()),
    "threads": (records.ThreadRow, ("thread",)),
    "messages": (records.LogEntry, ("number",)),
    "tombstones": (records.Tombstone, ("hash", "thread")),
    "secrets": (records.Secrets, ("number",)),
    "views": (records.View, ("thread", "number")),
    "notes": (records.Note, ("thread", "number")),
    "summaries": (records.SpanSummary, ("thread", "first", "last")),
    "routes": (records.RouteRow, ("chain",)),
    "facts": (records.FactRow, ("number",)),
    "pins": (records.Pin, ("number",)),
    "segments": (records.SegmentRow, ("kind", "first", "last")),
}
"""Each table's row, and its key within a scope."""

# "C" sorts by bytes, as SQLite does.
_POSTGRES_TYPES = {"BLOB": "BYTEA", "INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "TEXT": 'TEXT COLLATE "C"'}


def statements(step: str) -> list[str]:
    return [statement for statement in step.split(";\n") if statement.strip()]


def for_postgres(step: str) -> list[str]:
    return statements(re.sub(r"\b[A-Z]+\b", lambda word: _POSTGRES_TYPES.get(word[0], word[0]), step))


def too_new(store: str, version: int) -> StoreError:
    return StoreError(
        f"{store} was written by a newer threadkeep (store version {version}; this one reads up to "
        f"{len(MIGRATIONS)}). It was left untouched. Upgrade threadkeep to open it."
    )

"""The SQLite schema, as the steps that build it. A released step never changes; add another."""

from __future__ import annotations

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

MIGRATIONS = [_FIRST]
"""A file's version is the number of these that it has had."""

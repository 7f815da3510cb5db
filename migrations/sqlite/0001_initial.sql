-- Times are milliseconds, and days are days, since 1970-01-01 UTC.

CREATE TABLE shorthop_migrations (
    version         INTEGER PRIMARY KEY,
    -- The oldest schema version whose programs can still use the database after this migration.
    compatible_from INTEGER NOT NULL
) STRICT;

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) STRICT;
INSERT INTO counters (name, value) VALUES ('changes', 0), ('safety', 0), ('folds', 0);

CREATE TABLE accounts (
    id           INTEGER PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    tier         TEXT NOT NULL,
    key_digest   BLOB UNIQUE, -- NULL once revoked
    created_at   INTEGER NOT NULL,
    period_start INTEGER NOT NULL DEFAULT 0,
    period_links INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Rows are never deleted, so a code is never given to a second link.
CREATE TABLE links (
    id           INTEGER PRIMARY KEY,
    code         TEXT NOT NULL,
    code_key     TEXT NOT NULL UNIQUE, -- the code in lower case
    url          TEXT NOT NULL,
    host_key     TEXT NOT NULL, -- 'com.example.www.', so that a domain is one range
    reuse_digest BLOB, -- only while the link may be handed out again
    account_id   INTEGER REFERENCES accounts DEFERRABLE INITIALLY DEFERRED, -- spares a journal
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX links_by_reuse ON links (reuse_digest) WHERE reuse_digest IS NOT NULL;
CREATE INDEX links_by_host ON links (host_key, id);
CREATE INDEX links_by_account ON links (account_id, id) WHERE account_id IS NOT NULL;

-- A link is disabled while it has a hold.
CREATE TABLE holds (
    link_id    INTEGER NOT NULL REFERENCES links,
    cause      TEXT NOT NULL,
    subject    TEXT NOT NULL, -- the listed host or the block's key, or ''
    refuses    TEXT, -- the key of a page that new links may not lead to meanwhile
    created_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, cause, subject)
) STRICT, WITHOUT ROWID;
CREATE INDEX holds_by_refusal ON holds (refuses) WHERE refuses IS NOT NULL;

CREATE TABLE events (
    id         INTEGER PRIMARY KEY,
    link_id    INTEGER NOT NULL REFERENCES links,
    action     TEXT NOT NULL,
    cause      TEXT NOT NULL,
    detail     TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_link ON events (link_id, id);

-- What caches follow. Numbered from the 'changes' counter, so it has no gaps and commits in order.
CREATE TABLE changes (
    seq      INTEGER PRIMARY KEY,
    code_key TEXT NOT NULL
) STRICT;

CREATE TABLE rules (
    key        TEXT NOT NULL,
    kind       TEXT NOT NULL,
    subject    TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (key, kind)
) STRICT;

CREATE TABLE reports (
    id           INTEGER PRIMARY KEY,
    link_id      INTEGER NOT NULL REFERENCES links,
    url          TEXT NOT NULL, -- the destination as it was then
    reason       BLOB NOT NULL, -- UTF-8, which may hold NUL
    created_at   INTEGER NOT NULL,
    finding      TEXT, -- where the redirect chain ended; NULL until checked
    dismissed_at INTEGER
) STRICT;
CREATE INDEX reports_by_link ON reports (link_id, id);
CREATE INDEX reports_open ON reports (link_id, id) WHERE dismissed_at IS NULL;
CREATE INDEX reports_unchecked ON reports (id) WHERE finding IS NULL;

-- The last record that each server process appended, so that a retry counts once.
CREATE TABLE click_writers (
    id       INTEGER PRIMARY KEY,
    last_seq INTEGER NOT NULL,
    seen_at  INTEGER NOT NULL
) STRICT;

-- Counts that are stored but not yet folded into the two tables below.
CREATE TABLE click_records (
    id     INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a fold claims records by id
    format INTEGER NOT NULL,
    merged INTEGER NOT NULL DEFAULT 0, -- 1 for a sorted piece of several earlier records
    counts BLOB NOT NULL
) STRICT;

-- These two have no foreign key: checking one would double the cost of a fold.
CREATE TABLE click_totals (
    link_id INTEGER PRIMARY KEY,
    clicks  INTEGER NOT NULL,
    bots    INTEGER NOT NULL
) STRICT;

CREATE TABLE click_details (
    link_id  INTEGER NOT NULL,
    day      INTEGER NOT NULL,
    referrer TEXT NOT NULL,
    agent    TEXT NOT NULL,
    country  TEXT NOT NULL,
    clicks   INTEGER NOT NULL,
    PRIMARY KEY (link_id, day, referrer, agent, country)
) STRICT, WITHOUT ROWID;

CREATE TABLE feeds (
    id         TEXT PRIMARY KEY, -- a digest of the source, whose URL may hold a key
    label      TEXT NOT NULL,
    revision   INTEGER, -- the 'safety' counter when the entries were stored; NULL before
    entries    INTEGER NOT NULL DEFAULT 0,
    validator  TEXT,
    updated_at INTEGER, -- the last success
    checked_at INTEGER, -- the last attempt
    failures   INTEGER NOT NULL DEFAULT 0,
    error      TEXT
) STRICT;

CREATE TABLE feed_parts (
    feed_id TEXT NOT NULL REFERENCES feeds ON DELETE CASCADE,
    part    INTEGER NOT NULL,
    lines   TEXT NOT NULL,
    PRIMARY KEY (feed_id, part)
) STRICT;

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE uptime (
    day         INTEGER PRIMARY KEY,
    up_minutes  INTEGER NOT NULL,
    last_minute INTEGER NOT NULL -- the latest minute counted, so that several nodes count it once
) STRICT;

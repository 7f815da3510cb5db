-- Programs of schema 1 keep working beside this, until one of these features is used.

ALTER TABLE accounts ADD COLUMN suspended_at INTEGER;

-- For a prefix, whose key cannot be derived from a URL: the host that it is looked up by.
ALTER TABLE rules ADD COLUMN site TEXT;
CREATE INDEX rules_by_site ON rules (site) WHERE site IS NOT NULL;

CREATE INDEX holds_by_cause ON holds (cause, subject, link_id);

-- The links of one commit, for the second or so until they are counted. They hold no text.
CREATE TABLE arrivals (
    id    INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: they are claimed by id
    links BLOB NOT NULL
) STRICT;
INSERT INTO counters (name, value) VALUES ('sender_salt', random());

-- The last hour's keyless ones, for whichever node watches next.
CREATE TABLE recent_arrivals (
    id         INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    links      BLOB NOT NULL
) STRICT;

-- The last day's keyless links, of the domains that had several in an hour.
CREATE TABLE domain_hours (
    hour   INTEGER NOT NULL,
    domain TEXT NOT NULL,
    links  INTEGER NOT NULL,
    PRIMARY KEY (hour, domain)
) STRICT, WITHOUT ROWID;

-- The last day's links of every kind.
CREATE TABLE link_hours (
    hour    INTEGER PRIMARY KEY,
    keyless INTEGER NOT NULL,
    keyed   INTEGER NOT NULL
) STRICT;

CREATE TABLE waves (
    domain     TEXT PRIMARY KEY,
    state      TEXT NOT NULL,
    links      INTEGER NOT NULL,
    began_at   INTEGER NOT NULL,
    last_at    INTEGER NOT NULL, -- its latest link
    changed_at INTEGER NOT NULL, -- when it was found, held or released
    told       INTEGER NOT NULL DEFAULT 0 -- 1 once a notification has named it
) STRICT, WITHOUT ROWID;

-- Waves and accounts whose links are to be gone through once more, for those that were being made
-- at the time, or in case the first pass broke off.
CREATE TABLE second_passes (
    cause       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    after_event INTEGER NOT NULL, -- a hold that was lifted after this event is not put back
    due_at      INTEGER NOT NULL,
    PRIMARY KEY (cause, subject)
) STRICT, WITHOUT ROWID;

-- Keyless links whose redirects are yet to be followed.
CREATE TABLE chain_checks (
    link_id INTEGER PRIMARY KEY,
    due_at  INTEGER NOT NULL,
    rank    INTEGER NOT NULL -- how many its sender had queued lately; the lowest goes first
) STRICT;
CREATE INDEX chain_checks_by_rank ON chain_checks (rank, due_at);

-- What notifications have covered: the reports up to this id, and each feed's present failure.
INSERT INTO counters (name, value) VALUES ('told_report', 0);
ALTER TABLE feeds ADD COLUMN told INTEGER NOT NULL DEFAULT 0;

-- The newest report that there was when some were erased. SQLite would give its id out again.
INSERT INTO counters (name, value) VALUES ('erased_report', 0);

-- The SQLite migration of the same number explains the tables and columns.

-- Running nodes take one of these rows before they write holds, rules or feeds.
UPDATE counters SET value = value WHERE name = 'changes';
UPDATE counters SET value = value WHERE name = 'safety';

CREATE INDEX holds_by_cause ON holds (cause, subject, link_id);

CREATE TABLE arrivals (
    link_id BIGINT PRIMARY KEY,
    sender  BIGINT
);
INSERT INTO counters (name, value)
    VALUES ('sender_salt', (random() * 9e18)::bigint), ('told_report', 0), ('erased_report', 0);

CREATE TABLE bursts (
    domain   TEXT COLLATE "C" NOT NULL,
    minute   BIGINT NOT NULL,
    sender   BIGINT NOT NULL,
    links    BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at  BIGINT NOT NULL,
    PRIMARY KEY (domain, minute, sender)
);
CREATE INDEX bursts_by_minute ON bursts (minute);

CREATE TABLE domain_hours (
    hour   BIGINT NOT NULL,
    domain TEXT COLLATE "C" NOT NULL,
    links  BIGINT NOT NULL,
    PRIMARY KEY (hour, domain)
);

CREATE TABLE link_hours (
    hour    BIGINT PRIMARY KEY,
    keyless BIGINT NOT NULL,
    keyed   BIGINT NOT NULL
);

CREATE TABLE waves (
    domain     TEXT COLLATE "C" PRIMARY KEY,
    state      TEXT NOT NULL,
    links      BIGINT NOT NULL,
    began_at   BIGINT NOT NULL,
    last_at    BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    told       BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE second_passes (
    cause       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    after_event BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    PRIMARY KEY (cause, subject)
);

CREATE TABLE chain_checks (
    link_id BIGINT PRIMARY KEY,
    due_at  BIGINT NOT NULL
);
CREATE INDEX chain_checks_by_time ON chain_checks (due_at);

-- These shut readers out until the commit, and change no row. A create takes the tables in this
-- order too.
ALTER TABLE feeds ADD COLUMN told BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rules ADD COLUMN site TEXT COLLATE "C";
CREATE INDEX rules_by_site ON rules (site) WHERE site IS NOT NULL;
ALTER TABLE accounts ADD COLUMN suspended_at BIGINT;

-- Programs of schema 1 keep working beside this until one of its features is used. They name their
-- columns, and leave the new ones NULL. They serve no branded domain, know only an account's main
-- key, and tell no webhook of what they change.

-- ---- Options and history ------------------------------------------------------------------------

-- A link's options other than its expiry, as versioned JSON. NULL for a link without any.
ALTER TABLE links ADD COLUMN options TEXT;

-- The hosts that a link can lead to besides that of its destination.
CREATE TABLE link_hosts (
    link_id  INTEGER NOT NULL REFERENCES links,
    host_key TEXT NOT NULL,
    PRIMARY KEY (link_id, host_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_hosts_by_host ON link_hosts (host_key, link_id);

-- What a sweep walks.
CREATE VIEW all_link_hosts (host_key, link_id) AS
    SELECT host_key, id FROM links UNION ALL SELECT host_key, link_id FROM link_hosts;

-- Who acted: 'operator', 'admin:NAME' or 'account:NAME'. NULL for a background job, and for what
-- a program of schema 1 recorded.
ALTER TABLE events ADD COLUMN actor TEXT;

-- Which member or key of its actor made a change: 'member:EMAIL' or 'key:ID:NAME'.
ALTER TABLE events ADD COLUMN via TEXT;
CREATE INDEX events_by_via ON events (via) WHERE via IS NOT NULL;

-- ---- Titles and tags ----------------------------------------------------------------------------

ALTER TABLE links ADD COLUMN title TEXT;
ALTER TABLE links ADD COLUMN title_key TEXT; -- the title with its case folded, for searches

-- A tag lasts while a link has it. Whoever writes these two tables locks the 'tags' counter first.
CREATE TABLE tags (
    id         INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL, -- 0 for the links without an owner
    key        TEXT NOT NULL, -- the name with its case folded
    name       TEXT NOT NULL,
    UNIQUE (account_id, key)
) STRICT;
INSERT INTO counters (name, value) VALUES ('tags', 0);

CREATE TABLE link_tags (
    tag_id   INTEGER NOT NULL REFERENCES tags,
    link_id  INTEGER NOT NULL REFERENCES links,
    position INTEGER NOT NULL,
    PRIMARY KEY (tag_id, link_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_tags_by_link ON link_tags (link_id, position);

-- ---- Statistics ---------------------------------------------------------------------------------

-- Each account's links in the order of their clicks. An index on click_totals would make links
-- without an owner pay too. Triggers keep this true, also under programs of schema 1.
CREATE TABLE link_ranks (
    link_id    INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL,
    clicks     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO link_ranks
    SELECT id, account_id, coalesce(clicks, 0) FROM links LEFT JOIN click_totals ON link_id = id
    WHERE account_id IS NOT NULL;
CREATE INDEX link_ranks_by_clicks ON link_ranks (account_id, clicks, link_id);

CREATE TRIGGER rank_new_link AFTER INSERT ON links WHEN new.account_id IS NOT NULL BEGIN
    INSERT INTO link_ranks VALUES (new.id, new.account_id, 0);
END;
CREATE TRIGGER rank_first_clicks AFTER INSERT ON click_totals BEGIN
    UPDATE link_ranks SET clicks = new.clicks WHERE link_id = new.link_id;
END;
CREATE TRIGGER rank_more_clicks AFTER UPDATE ON click_totals BEGIN
    UPDATE link_ranks SET clicks = new.clicks WHERE link_id = new.link_id;
END;

-- A row of detail whose clicks have moved to another goes away.
CREATE TRIGGER drop_empty_detail AFTER UPDATE ON click_details WHEN new.clicks = 0 BEGIN
    DELETE FROM click_details
    WHERE (link_id, day, referrer, agent, country)
        = (new.link_id, new.day, new.referrer, new.agent, new.country);
END;

-- The time by which old detail is deleted starts here, whatever this start's clock says.
INSERT INTO counters (name, value)
    SELECT 'steady_time', created_at FROM links ORDER BY id DESC LIMIT 1;

-- People's clicks on the links that have an owner. Each is in one column for its system, and in one
-- for its browser.
CREATE TABLE click_software (
    link_id       INTEGER NOT NULL,
    day           INTEGER NOT NULL,
    destination   INTEGER NOT NULL, -- the first four bytes of the URL's SHA-256
    ios           INTEGER NOT NULL,
    android       INTEGER NOT NULL,
    windows       INTEGER NOT NULL,
    macos         INTEGER NOT NULL,
    linux         INTEGER NOT NULL,
    other_system  INTEGER NOT NULL,
    chrome        INTEGER NOT NULL,
    safari        INTEGER NOT NULL,
    firefox       INTEGER NOT NULL,
    edge          INTEGER NOT NULL,
    samsung       INTEGER NOT NULL,
    opera         INTEGER NOT NULL,
    other_browser INTEGER NOT NULL,
    PRIMARY KEY (link_id, day, destination)
) STRICT, WITHOUT ROWID;

-- The next two tables are the rollup: click_details and click_software, summed over an account's
-- links on one domain. Whoever writes any of the four locks the 'folds' counter first.
CREATE TABLE account_clicks (
    account_id INTEGER NOT NULL,
    facet      TEXT NOT NULL, -- 'agent', 'referrer', 'country', 'system' or 'browser'
    day        INTEGER NOT NULL,
    domain     TEXT NOT NULL, -- '' for the instance's own
    key        TEXT NOT NULL,
    clicks     INTEGER NOT NULL,
    PRIMARY KEY (account_id, facet, day, domain, key)
) STRICT, WITHOUT ROWID;

-- A row for each link and day would be millions to read for one report.
CREATE TABLE account_links (
    account_id INTEGER NOT NULL,
    block      INTEGER NOT NULL, -- a link's id divided by 8,192
    day        INTEGER NOT NULL,
    domain     TEXT NOT NULL,
    clicks     BLOB NOT NULL, -- pairs of varints: the step from one id to the next, and its clicks
    PRIMARY KEY (account_id, block, day, domain)
) STRICT;

-- The rollup holds the links up to the id 'rollup_through', and a background job adds the rest. Only
-- a program of schema 1 raises 'folds', and its folds leave the rollup out. So the rollup is void,
-- and is made again, once that counter differs from 'rollup_folds'.
INSERT INTO counters (name, value)
    SELECT 'rollup_folds', value FROM counters WHERE name = 'folds';
INSERT INTO counters (name, value)
    SELECT 'rollup_through',
        CASE WHEN EXISTS (SELECT 1 FROM link_ranks) THEN 0 ELSE 9223372036854775807 END;

-- What a fold needs to know of the links that have an owner.
CREATE VIEW link_owners (link_id, account_id, code_key) AS
    SELECT r.link_id, r.account_id, l.code_key
    FROM link_ranks r CROSS JOIN links l WHERE l.id = r.link_id;

-- ---- Moderation ---------------------------------------------------------------------------------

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

-- How many bytes of reports were stored on which day.
INSERT INTO counters (name, value) VALUES ('report_day', 0), ('report_bytes', 0);

-- ---- Branded domains and certificates -----------------------------------------------------------

-- A link on one of these has the key '<host>/<code with its case folded>'.
CREATE TABLE domains (
    host          TEXT PRIMARY KEY,
    account_id    INTEGER REFERENCES accounts, -- who may make links there, besides admins
    root_url      TEXT,
    not_found_url TEXT,
    created_at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- One for each name that a certificate has been ordered for.
CREATE TABLE certificates (
    host        TEXT PRIMARY KEY,
    revision    INTEGER NOT NULL, -- the 'certificates' counter when the row was last written
    authority   TEXT NOT NULL, -- the ACME directory of the latest attempt
    due_at      INTEGER NOT NULL, -- when to order next
    failures    INTEGER NOT NULL, -- refusals in a row
    problem     TEXT, -- why the latest attempt failed, in a word
    error       TEXT, -- and in sentences
    expires_at  INTEGER,
    challenge   TEXT, -- the key authorization, while an order waits for it
    chain       TEXT, -- PEM
    private_key TEXT -- PEM
) STRICT;
CREATE INDEX certificates_by_revision ON certificates (revision);

CREATE TABLE acme_accounts (
    authority   TEXT NOT NULL,
    contact     TEXT NOT NULL,
    credentials TEXT NOT NULL, -- JSON, with the account's private key
    PRIMARY KEY (authority, contact)
) STRICT;

-- Whoever changes a domain or a certificate raises its counter, which every node watches.
INSERT INTO counters (name, value) VALUES ('domains', 0), ('certificates', 0);

-- What every server reads. On PostgreSQL these are open to redirect-server's role.
CREATE VIEW served_domains AS SELECT * FROM domains;
CREATE VIEW served_certificates AS SELECT * FROM certificates;

-- ---- Keys, members and sign-in ------------------------------------------------------------------

ALTER TABLE accounts ADD COLUMN key_used_at INTEGER; -- of its main key

-- An account's keys besides its main one.
CREATE TABLE keys (
    digest     BLOB PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES accounts,
    name       TEXT NOT NULL,
    scopes     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    made_by    TEXT, -- as events.via; NULL for the operator
    used_at    INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX keys_by_account ON keys (account_id);

-- A person has a row, and a password, in each of their accounts. Whoever invites sees the
-- invitation, and with one password for all could reset that of someone else's member.
CREATE TABLE members (
    id            INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: forms and programs hold it
    account_id    INTEGER NOT NULL REFERENCES accounts,
    email         TEXT NOT NULL,
    role          TEXT NOT NULL,
    created_at    INTEGER NOT NULL,
    password_hash TEXT, -- Argon2id, as a PHC string
    subject       TEXT, -- '<issuer> <subject>' of an OpenID Connect provider
    signed_in_at  INTEGER,
    invitation    BLOB UNIQUE, -- its digest, until it is used or ended
    invited_until INTEGER,
    invited_by    TEXT, -- as events.via; NULL for the operator
    UNIQUE (email, account_id)
) STRICT;
CREATE INDEX members_by_account ON members (account_id);
CREATE INDEX members_by_subject ON members (subject) WHERE subject IS NOT NULL;
INSERT INTO counters (name, value) VALUES ('password_salt', random());

-- One sign-in has a row for each account that it opened, and acts in that of the highest rank.
CREATE TABLE sessions (
    digest     BLOB NOT NULL,
    member_id  INTEGER NOT NULL REFERENCES members ON DELETE CASCADE,
    rank       INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (digest, member_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_member ON sessions (member_id);

-- Requests for an account, until the operator decides.
CREATE TABLE signups (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL,
    email         TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    note          TEXT NOT NULL,
    created_at    INTEGER NOT NULL
) STRICT;
CREATE INDEX signups_by_email ON signups (email);

-- Whoever adds a request takes the first row. Notifications have covered the ids up to the second.
INSERT INTO counters (name, value) VALUES ('signups', 0), ('told_signup', 0);

-- ---- Forms --------------------------------------------------------------------------------------

-- What the website's forms did, for a day, so that one sent twice is carried out once.
CREATE TABLE receipts (
    id         BLOB PRIMARY KEY,
    created_at INTEGER NOT NULL,
    position   INTEGER NOT NULL, -- the 'receipt_bytes' counter when the row was last written
    sealed     BLOB -- NULL while the form is being carried out
) STRICT;
CREATE INDEX receipts_by_position ON receipts (position);
INSERT INTO counters (name, value) VALUES ('receipt_bytes', 0);

-- ---- Webhooks -----------------------------------------------------------------------------------

-- Whoever writes a webhook's deliveries locks its row first.
CREATE TABLE webhooks (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id   INTEGER NOT NULL,
    url          TEXT NOT NULL,
    events       TEXT NOT NULL, -- their names, with commas between
    signing_key  TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    switched_off TEXT, -- why; NULL while it is on
    last_number  INTEGER NOT NULL DEFAULT 0, -- of its latest delivery
    queued_bytes INTEGER NOT NULL DEFAULT 0, -- the sum over its deliveries that wait
    missed       INTEGER NOT NULL DEFAULT 0, -- events that were not queued, or were given up
    ration_hour  INTEGER NOT NULL DEFAULT 0, -- changes by others than the account are rationed
    ration_used  INTEGER NOT NULL DEFAULT 0,
    clicks_at    INTEGER NOT NULL DEFAULT 0, -- when it was last told of clicks
    tried_at     INTEGER NOT NULL DEFAULT 0,
    error        TEXT, -- of the last attempt
    failing_ms   INTEGER NOT NULL DEFAULT 0 -- for how long every attempt has failed
) STRICT;
CREATE INDEX webhooks_by_account ON webhooks (account_id);

-- The outbox: all that waits, and each webhook's latest 100.
CREATE TABLE deliveries (
    webhook_id INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    message    TEXT NOT NULL, -- the webhook-id header
    event      TEXT NOT NULL,
    link_id    INTEGER,
    link_name  TEXT,
    created_at INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    due_at     INTEGER, -- 0 or less for at once; NULL when it has been delivered or given up
    step       INTEGER NOT NULL DEFAULT 0, -- its place in the schedule of retries
    attempts   INTEGER NOT NULL DEFAULT 0,
    tried_at   INTEGER,
    error      TEXT, -- of the last attempt
    payload    TEXT NOT NULL, -- JSON, from which the sender makes the body
    PRIMARY KEY (webhook_id, number)
) STRICT;
CREATE INDEX deliveries_by_due ON deliveries (webhook_id, due_at, number);
CREATE INDEX deliveries_by_link ON deliveries (link_id);

-- People's clicks that a webhook is yet to be told of. Whoever writes it locks the 'folds' counter.
CREATE TABLE untold_clicks (
    account_id INTEGER NOT NULL,
    link_id    INTEGER NOT NULL,
    clicks     INTEGER NOT NULL,
    PRIMARY KEY (account_id, link_id)
) STRICT, WITHOUT ROWID;

CREATE VIEW click_listeners (account_id, clicks_at) AS
    SELECT account_id, clicks_at FROM webhooks WHERE events LIKE '%link.clicked%';

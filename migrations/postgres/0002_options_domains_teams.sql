-- The SQLite migration of the same number explains the tables and columns.

-- ---- Locks --------------------------------------------------------------------------------------

-- Nodes of schema 1 keep running meanwhile. Each of their transactions that needs several of the
-- tables locked below is stopped here at its first step, while it holds none, so it cannot deadlock
-- with this one. Their other writes (to `accounts`, `feeds` or `click_details`, or a report) need
-- only one of those tables, and appending clicks needs none.
--
-- No order suits the export and import commands too, which take `accounts` before `rules`. One that
-- starts meanwhile can deadlock with this transaction, and PostgreSQL then undoes one of the two.

-- Taken first by whoever edits, disables or enables a link: `links`, `holds` and `events`.
UPDATE counters SET value = value WHERE name = 'changes';
-- Taken first by a fold: `click_totals` and `click_details`.
UPDATE counters SET value = value WHERE name = 'folds';
-- Taken first by whoever changes `rules`, or stores a copy in `feeds`.
UPDATE counters SET value = value WHERE name = 'safety';
-- A create takes no counter. It reads `rules` and `holds`, and then writes `accounts` and `links`.
LOCK TABLE rules IN ACCESS EXCLUSIVE MODE;

-- Links can still be read, and so redirects go on, until the last statement.
LOCK TABLE links, click_totals, click_details IN SHARE ROW EXCLUSIVE MODE;

-- ---- Statistics ---------------------------------------------------------------------------------

CREATE TABLE link_ranks (
    link_id    BIGINT NOT NULL,
    account_id BIGINT NOT NULL,
    clicks     BIGINT NOT NULL
);
INSERT INTO link_ranks
    SELECT id, account_id, coalesce(clicks, 0) FROM links LEFT JOIN click_totals ON link_id = id
    WHERE account_id IS NOT NULL;
ALTER TABLE link_ranks ADD PRIMARY KEY (link_id);
CREATE INDEX link_ranks_by_clicks ON link_ranks (account_id, clicks, link_id);
ANALYZE link_ranks;

-- These run with their owner's rights, so that redirect-server's role needs no further grant.
CREATE FUNCTION rank_new_link() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    INSERT INTO link_ranks VALUES (new.id, new.account_id, 0);
    RETURN NULL;
END $$;

-- Its plan is kept, and must still be good when a table that was small has grown.
CREATE FUNCTION rank_clicks() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET enable_seqscan = off AS $$
BEGIN
    UPDATE link_ranks
    SET clicks = (SELECT clicks FROM click_totals WHERE click_totals.link_id = link_ranks.link_id)
    WHERE link_id = ANY (ARRAY(SELECT link_id FROM changed));
    RETURN NULL;
END $$;

CREATE FUNCTION drop_empty_detail() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM click_details
    WHERE (link_id, day, referrer, agent, country)
        = (new.link_id, new.day, new.referrer, new.agent, new.country);
    RETURN NULL;
END $$;

-- No other role may attach them to a table, or have them find a temporary table of its own.
REVOKE ALL ON FUNCTION rank_new_link, rank_clicks, drop_empty_detail FROM PUBLIC;
DO $$
DECLARE
    name TEXT;
BEGIN
    FOREACH name IN ARRAY ARRAY['rank_new_link', 'rank_clicks', 'drop_empty_detail'] LOOP
        EXECUTE format('ALTER FUNCTION %I SET search_path = %I, pg_temp', name, current_schema());
    END LOOP;
END $$;

CREATE TRIGGER rank_new_link AFTER INSERT ON links
    FOR EACH ROW WHEN (new.account_id IS NOT NULL) EXECUTE FUNCTION rank_new_link();
CREATE TRIGGER rank_first_clicks AFTER INSERT ON click_totals
    REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION rank_clicks();
CREATE TRIGGER rank_more_clicks AFTER UPDATE ON click_totals
    REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION rank_clicks();
CREATE TRIGGER drop_empty_detail AFTER UPDATE ON click_details
    FOR EACH ROW WHEN (new.clicks = 0) EXECUTE FUNCTION drop_empty_detail();

INSERT INTO counters (name, value)
    SELECT 'steady_time', created_at FROM links ORDER BY id DESC LIMIT 1;

CREATE TABLE click_software_rows (
    link_id       BIGINT NOT NULL,
    day           BIGINT NOT NULL,
    destination   BIGINT NOT NULL,
    ios           BIGINT NOT NULL,
    android       BIGINT NOT NULL,
    windows       BIGINT NOT NULL,
    macos         BIGINT NOT NULL,
    linux         BIGINT NOT NULL,
    other_system  BIGINT NOT NULL,
    chrome        BIGINT NOT NULL,
    safari        BIGINT NOT NULL,
    firefox       BIGINT NOT NULL,
    edge          BIGINT NOT NULL,
    samsung       BIGINT NOT NULL,
    opera         BIGINT NOT NULL,
    other_browser BIGINT NOT NULL,
    PRIMARY KEY (link_id, day, destination)
);

CREATE TABLE account_clicks_rows (
    account_id BIGINT NOT NULL,
    facet      TEXT COLLATE "C" NOT NULL,
    day        BIGINT NOT NULL,
    domain     TEXT COLLATE "C" NOT NULL,
    key        TEXT COLLATE "C" NOT NULL,
    clicks     BIGINT NOT NULL,
    PRIMARY KEY (account_id, facet, day, domain, key)
);

CREATE TABLE account_links_rows (
    account_id BIGINT NOT NULL,
    block      BIGINT NOT NULL,
    day        BIGINT NOT NULL,
    domain     TEXT COLLATE "C" NOT NULL,
    clicks     BYTEA NOT NULL,
    PRIMARY KEY (account_id, block, day, domain)
);
-- Today's rows are rewritten by every fold, and are too dense to gain from compression.
ALTER TABLE account_links_rows ALTER clicks SET STORAGE EXTERNAL;

INSERT INTO counters (name, value)
    SELECT 'rollup_folds', value FROM counters WHERE name = 'folds';
INSERT INTO counters (name, value)
    SELECT 'rollup_through',
        CASE WHEN EXISTS (SELECT 1 FROM link_ranks) THEN 0 ELSE 9223372036854775807 END;

-- Programs use these views, which are open to a role that may store clicks and to no other. So
-- redirect-server's role needs no further grant.
CREATE VIEW click_software AS SELECT * FROM click_software_rows
    WHERE has_table_privilege('click_records'::regclass, 'INSERT') WITH CHECK OPTION;
CREATE VIEW account_clicks AS SELECT * FROM account_clicks_rows
    WHERE has_table_privilege('click_records'::regclass, 'INSERT') WITH CHECK OPTION;
CREATE VIEW account_links AS SELECT * FROM account_links_rows
    WHERE has_table_privilege('click_records'::regclass, 'INSERT') WITH CHECK OPTION;
GRANT SELECT, INSERT, UPDATE ON click_software TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE ON account_clicks, account_links TO PUBLIC;

-- A join would let the planner walk all links to find a few.
CREATE VIEW link_owners (link_id, account_id, code_key) AS
    SELECT r.link_id, r.account_id, (SELECT code_key FROM links WHERE id = r.link_id)
    FROM link_ranks r WHERE has_table_privilege('click_records'::regclass, 'INSERT');
GRANT SELECT ON link_owners TO PUBLIC;

-- ---- Options and history ------------------------------------------------------------------------

CREATE TABLE link_hosts (
    link_id  BIGINT NOT NULL REFERENCES links,
    host_key TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (link_id, host_key)
);
CREATE INDEX link_hosts_by_host ON link_hosts (host_key, link_id);

CREATE VIEW all_link_hosts (host_key, link_id) AS
    SELECT host_key, id FROM links UNION ALL SELECT host_key, link_id FROM link_hosts;

ALTER TABLE events ADD COLUMN actor TEXT, ADD COLUMN via TEXT;
CREATE INDEX events_by_via ON events (via) WHERE via IS NOT NULL;

-- ---- Tags ---------------------------------------------------------------------------------------

CREATE TABLE tags (
    id         BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    account_id BIGINT NOT NULL,
    key        TEXT COLLATE "C" NOT NULL,
    name       TEXT NOT NULL,
    UNIQUE (account_id, key)
);
INSERT INTO counters (name, value) VALUES ('tags', 0);

CREATE TABLE link_tags (
    tag_id   BIGINT NOT NULL REFERENCES tags,
    link_id  BIGINT NOT NULL REFERENCES links,
    position BIGINT NOT NULL,
    PRIMARY KEY (tag_id, link_id)
);
CREATE INDEX link_tags_by_link ON link_tags (link_id, position);

-- ---- Moderation ---------------------------------------------------------------------------------

ALTER TABLE rules ADD COLUMN site TEXT COLLATE "C";
CREATE INDEX rules_by_site ON rules (site) WHERE site IS NOT NULL;

CREATE INDEX holds_by_cause ON holds (cause, subject, link_id);

CREATE TABLE arrivals (
    id    BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    links BYTEA NOT NULL
);
INSERT INTO counters (name, value)
    VALUES ('sender_salt', (random() * 9e18)::bigint), ('told_report', 0), ('erased_report', 0);

CREATE TABLE recent_arrivals (
    id         BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    created_at BIGINT NOT NULL,
    links      BYTEA NOT NULL
);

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
    due_at  BIGINT NOT NULL,
    rank    BIGINT NOT NULL
);
CREATE INDEX chain_checks_by_rank ON chain_checks (rank, due_at);

INSERT INTO counters (name, value) VALUES ('report_day', 0), ('report_bytes', 0);

-- ---- Branded domains and certificates -----------------------------------------------------------

CREATE TABLE domains (
    host          TEXT COLLATE "C" PRIMARY KEY,
    account_id    BIGINT REFERENCES accounts,
    root_url      TEXT,
    not_found_url TEXT,
    created_at    BIGINT NOT NULL
);

CREATE TABLE certificates (
    host        TEXT COLLATE "C" PRIMARY KEY,
    revision    BIGINT NOT NULL,
    authority   TEXT NOT NULL,
    due_at      BIGINT NOT NULL,
    failures    BIGINT NOT NULL,
    problem     TEXT,
    error       TEXT,
    expires_at  BIGINT,
    challenge   TEXT,
    chain       TEXT,
    private_key TEXT
);
CREATE INDEX certificates_by_revision ON certificates (revision);

CREATE TABLE acme_accounts (
    authority   TEXT NOT NULL,
    contact     TEXT NOT NULL,
    credentials TEXT NOT NULL,
    PRIMARY KEY (authority, contact)
);

INSERT INTO counters (name, value) VALUES ('domains', 0), ('certificates', 0);

-- Only a role that may store clicks is a server's, and sees any row. So redirect-server's role
-- needs no further grant, and one that only reads the links gets no private key.
CREATE VIEW served_domains WITH (security_barrier) AS
    SELECT * FROM domains WHERE has_table_privilege('click_records'::regclass, 'INSERT');
CREATE VIEW served_certificates WITH (security_barrier) AS
    SELECT * FROM certificates WHERE has_table_privilege('click_records'::regclass, 'INSERT');
GRANT SELECT ON served_domains, served_certificates TO PUBLIC;

-- ---- Keys, members and sign-in ------------------------------------------------------------------

CREATE TABLE keys (
    digest     BYTEA PRIMARY KEY,
    account_id BIGINT NOT NULL REFERENCES accounts,
    name       TEXT NOT NULL,
    scopes     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    made_by    TEXT,
    used_at    BIGINT
);
CREATE INDEX keys_by_account ON keys (account_id);

CREATE TABLE members (
    id            BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    account_id    BIGINT NOT NULL REFERENCES accounts,
    email         TEXT COLLATE "C" NOT NULL,
    role          TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    password_hash TEXT,
    subject       TEXT COLLATE "C",
    signed_in_at  BIGINT,
    invitation    BYTEA UNIQUE,
    invited_until BIGINT,
    invited_by    TEXT,
    UNIQUE (email, account_id)
);
CREATE INDEX members_by_account ON members (account_id);
CREATE INDEX members_by_subject ON members (subject) WHERE subject IS NOT NULL;

CREATE TABLE sessions (
    digest     BYTEA NOT NULL,
    member_id  BIGINT NOT NULL REFERENCES members ON DELETE CASCADE,
    rank       BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (digest, member_id)
);
CREATE INDEX sessions_by_member ON sessions (member_id);

CREATE TABLE signups (
    id            BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    name          TEXT NOT NULL,
    email         TEXT COLLATE "C" NOT NULL,
    password_hash TEXT NOT NULL,
    note          TEXT NOT NULL,
    created_at    BIGINT NOT NULL
);
CREATE INDEX signups_by_email ON signups (email);

INSERT INTO counters (name, value)
    VALUES ('password_salt', (random() * 9e18)::bigint), ('signups', 0), ('told_signup', 0);

-- ---- Forms --------------------------------------------------------------------------------------

CREATE TABLE receipts (
    id         BYTEA PRIMARY KEY,
    created_at BIGINT NOT NULL,
    position   BIGINT NOT NULL,
    sealed     BYTEA
);
CREATE INDEX receipts_by_position ON receipts (position);
INSERT INTO counters (name, value) VALUES ('receipt_bytes', 0);

-- ---- Webhooks -----------------------------------------------------------------------------------

-- A foreign key would lock the account after the webhook whenever a transaction updates the row twice,
-- and so deadlock with revoking the account's keys. No account is ever deleted.
CREATE TABLE webhooks (
    id           BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    account_id   BIGINT NOT NULL,
    url          TEXT NOT NULL,
    events       TEXT NOT NULL,
    signing_key  TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    switched_off TEXT,
    last_number  BIGINT NOT NULL DEFAULT 0,
    queued_bytes BIGINT NOT NULL DEFAULT 0,
    missed       BIGINT NOT NULL DEFAULT 0,
    ration_hour  BIGINT NOT NULL DEFAULT 0,
    ration_used  BIGINT NOT NULL DEFAULT 0,
    clicks_at    BIGINT NOT NULL DEFAULT 0,
    tried_at     BIGINT NOT NULL DEFAULT 0,
    error        TEXT,
    failing_ms   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX webhooks_by_account ON webhooks (account_id);

CREATE TABLE deliveries (
    webhook_id BIGINT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    message    TEXT NOT NULL,
    event      TEXT NOT NULL,
    link_id    BIGINT,
    link_name  TEXT,
    created_at BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    due_at     BIGINT,
    step       BIGINT NOT NULL DEFAULT 0,
    attempts   BIGINT NOT NULL DEFAULT 0,
    tried_at   BIGINT,
    error      TEXT,
    payload    TEXT NOT NULL,
    PRIMARY KEY (webhook_id, number)
);
CREATE INDEX deliveries_by_due ON deliveries (webhook_id, due_at, number);
CREATE INDEX deliveries_by_link ON deliveries (link_id);

CREATE TABLE untold_clicks_rows (
    account_id BIGINT NOT NULL,
    link_id    BIGINT NOT NULL,
    clicks     BIGINT NOT NULL,
    PRIMARY KEY (account_id, link_id)
);

-- A fold uses these, so they are open to a role that may store clicks, as the rollup is.
CREATE VIEW untold_clicks AS SELECT * FROM untold_clicks_rows
    WHERE has_table_privilege('click_records'::regclass, 'INSERT') WITH CHECK OPTION;
CREATE VIEW click_listeners (account_id, clicks_at) AS
    SELECT account_id, clicks_at FROM webhooks
    WHERE events LIKE '%link.clicked%'
        AND has_table_privilege('click_records'::regclass, 'INSERT');
GRANT SELECT, INSERT, UPDATE ON untold_clicks TO PUBLIC;
GRANT SELECT ON click_listeners TO PUBLIC;

-- ---- New columns of the tables that requests read -----------------------------------------------

-- These come last, because they shut readers out until the commit. They change no row.
ALTER TABLE feeds ADD COLUMN told BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN suspended_at BIGINT, ADD COLUMN key_used_at BIGINT;
ALTER TABLE links ADD COLUMN options TEXT, ADD COLUMN title TEXT, ADD COLUMN title_key TEXT;

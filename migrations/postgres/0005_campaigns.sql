-- The SQLite migration of the same number explains the tables and columns.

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

-- Programs of schema 1 keep working beside this, until a link is given one of the new options.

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

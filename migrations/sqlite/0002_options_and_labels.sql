-- Programs of schema 1 keep working beside this: they name their columns, and leave these NULL.

-- A link's options other than its expiry, as versioned JSON. NULL for a link without any.
ALTER TABLE links ADD COLUMN options TEXT;

-- Who acted: 'operator', 'admin:NAME' or 'account:NAME'. NULL for a background job, and for what
-- a program of schema 1 recorded.
ALTER TABLE events ADD COLUMN actor TEXT;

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

-- How many bytes of reports were stored on which day.
INSERT INTO counters (name, value) VALUES ('report_day', 0), ('report_bytes', 0);

-- The time by which old detail is deleted starts here, whatever this start's clock says.
INSERT INTO counters (name, value)
    SELECT 'steady_time', created_at FROM links ORDER BY id DESC LIMIT 1;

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

-- What the website's forms did, for a day, so that one sent twice is carried out once.
CREATE TABLE receipts (
    id         BLOB PRIMARY KEY,
    created_at INTEGER NOT NULL,
    position   INTEGER NOT NULL, -- the 'receipt_bytes' counter when the row was last written
    sealed     BLOB -- NULL while the form is being carried out
) STRICT;
CREATE INDEX receipts_by_position ON receipts (position);
INSERT INTO counters (name, value) VALUES ('receipt_bytes', 0);

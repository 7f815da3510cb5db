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

-- The SQLite migration of the same number explains the tables and columns.

-- Running nodes take this row before they write a link's history, and then lock links and events
-- in either order. Taking it first rules out a deadlock with them.
UPDATE counters SET value = value WHERE name = 'changes';

ALTER TABLE links ADD COLUMN options TEXT;
ALTER TABLE events ADD COLUMN actor TEXT;

CREATE TABLE link_hosts (
    link_id  BIGINT NOT NULL REFERENCES links,
    host_key TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (link_id, host_key)
);
CREATE INDEX link_hosts_by_host ON link_hosts (host_key, link_id);

CREATE VIEW all_link_hosts (host_key, link_id) AS
    SELECT host_key, id FROM links UNION ALL SELECT host_key, link_id FROM link_hosts;

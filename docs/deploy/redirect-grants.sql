-- A PostgreSQL role for redirect-server. It reads links, domains and certificates with their keys,
-- and counts clicks. It cannot create, change, disable or enable a link, order a certificate, or
-- read accounts or reports.
--
-- Once api-server or `shorthop links list` has created the tables, run as their owner, who must be
-- allowed to create roles:
--
--     psql "$SHORTHOP_DATABASE_URL" -1 -f redirect-grants.sql -c '\password shorthop_redirect'

CREATE ROLE shorthop_redirect LOGIN;

GRANT SELECT ON shorthop_migrations, links, holds, changes, counters TO shorthop_redirect;
GRANT SELECT ON served_domains, served_certificates TO shorthop_redirect;
GRANT SELECT, INSERT, UPDATE ON click_writers, click_totals, click_details TO shorthop_redirect;
GRANT SELECT, INSERT, DELETE ON click_records TO shorthop_redirect;

-- Folding clicks locks one counter. The others tell every node of changes, and stay out of reach.
GRANT UPDATE (value) ON counters TO shorthop_redirect;
ALTER TABLE counters ENABLE ROW LEVEL SECURITY;
CREATE POLICY as_granted ON counters USING (true);
CREATE POLICY only_folds ON counters AS RESTRICTIVE FOR UPDATE TO shorthop_redirect
    USING (name = 'folds');

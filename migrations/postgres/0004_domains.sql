-- The SQLite migration of the same number explains the tables and columns.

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

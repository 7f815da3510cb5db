-- Programs of schema 1 keep working beside this. They serve no branded domain.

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

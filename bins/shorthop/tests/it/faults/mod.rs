//! The real servers under faults: what docs/operations.md promises, shown.

mod backups;
mod caches;
mod feeds;
mod going_back;
mod https;
mod load;
mod metrics;
mod nginx;
mod outages;
mod overload;
mod pair;
mod postgres_access;
mod postgres_like_psql;
mod scaled;
mod shares;
mod signals;
mod sqlite_files;
mod tls_client;
mod unread_output;
mod unwritable;
mod versions;

//! The store, on SQLite and on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod changes;
mod clicks;
mod creating;
mod leases;
mod lists;
mod moved_files;
mod opening;
mod options;
mod receipts;
mod reports;
mod rig;
mod safety;
mod waiting;

//! The use cases and the background jobs, on SQLite and on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod accounts;
mod app;
mod decisions;
mod downloads;
mod expanding;
mod feeds;
mod labels;
mod limits;
mod listed_pages;
mod listing;
mod moderation;
mod operator_edits;
mod own_links;
mod report_checks;
mod reports;
mod shares;
mod shortening;
mod stats;
mod tiers;
mod web;
mod wrong_clock;

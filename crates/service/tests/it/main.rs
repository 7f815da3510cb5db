//! The use cases and the background jobs, on SQLite and on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod account_report;
mod accounts;
mod app;
mod chains;
mod decisions;
mod domains;
mod downloads;
mod erasing;
mod expanding;
mod feeds;
mod labels;
mod limits;
mod link_options;
mod listed_pages;
mod listing;
mod moderation;
mod notifications;
mod operator_edits;
mod own_links;
mod report_checks;
mod reports;
mod shares;
mod shortening;
mod sql;
mod stats;
mod suspension;
mod tiers;
mod waves;
mod web;
mod wider_blocks;
mod wrong_clock;

//! The use cases and the background jobs, on SQLite and on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod accounts;
mod app;
mod downloads;
mod expanding;
mod feeds;
mod limits;
mod listing;
mod moderation;
mod reports;
mod shortening;
mod stats;
mod tiers;
mod web;

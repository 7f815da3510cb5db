//! The short-link host, through its service.
#![allow(clippy::unwrap_used)]

mod caching;
mod clicks;
mod following;
mod host;
mod promptness;
mod shares;

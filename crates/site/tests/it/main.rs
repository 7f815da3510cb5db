//! The site's routes, called through its `tower::Service` over a real database.
#![allow(clippy::unwrap_used)]

mod access;
mod account;
mod app;
mod console;
mod docs;
mod labels;
mod markup;
mod protocol;
mod public;

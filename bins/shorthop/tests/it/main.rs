//! The real programs, started as processes.
#![allow(clippy::unwrap_used)]

mod chromium;
mod cli;
mod cli_labels;
mod curl;
mod faults;
mod moderation;
mod python;
mod released;
mod settings;
mod sloppy_replies;

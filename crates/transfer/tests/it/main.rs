//! Files go into real databases, and come out again.
#![allow(clippy::unwrap_used)]

mod damaged;
mod exporting;
mod instance;
mod interrupted;
mod labels;
mod large;
mod moderation;
mod rejecting;
mod restoring;
mod saved_as;
mod sources;

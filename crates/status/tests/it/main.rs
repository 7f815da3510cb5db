//! The monitor on real databases and an injected clock.
#![allow(clippy::unwrap_used)]

mod answering;
mod history;
mod outages;
mod rig;
mod schedule;
mod wrong_clock;

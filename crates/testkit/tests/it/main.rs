//! The kit's own promises: a fault test proves nothing if its fault does not happen.
#![allow(clippy::unwrap_used)]

mod client;
mod process;
mod proxy;
mod servers;

//! The server kit, on real sockets.
#![allow(clippy::unwrap_used)]

mod app;
mod bodies;
mod clients;
mod deadlines;
mod frames;
mod http2;
mod logs;
mod memory;
mod metrics;
mod overload;
mod own_process;
mod packets;
mod requests;
mod running;
mod secure;
mod settings;
mod shutdown;
mod streaming;
mod tls;
mod wire;

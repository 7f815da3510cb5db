//! What is known of one connection, for all its requests.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use shorthop_shares::Holder;

use crate::activity::Activity;
use crate::memory::Footprint;
use crate::shared::Shared;

/// Which socket a connection came in on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    Main,
    /// It never speaks TLS.
    Plain,
}

pub(crate) struct Connection {
    pub(crate) shared: Arc<Shared>,
    pub(crate) peer: IpAddr,
    pub(crate) port: Port,
    pub(crate) activity: Activity,
    pub(crate) footprint: Arc<Footprint>,
    pub(crate) has_unread_body: AtomicBool,
}

impl Connection {
    pub(crate) fn new(shared: Arc<Shared>, peer: IpAddr, port: Port) -> Self {
        Self {
            footprint: Footprint::new(Arc::clone(&shared.memory), Holder::address(peer)),
            shared,
            peer,
            port,
            activity: Activity::new(),
            has_unread_body: AtomicBool::new(false),
        }
    }
}

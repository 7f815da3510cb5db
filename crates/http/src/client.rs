//! Who sent a request, and to which host.

use std::net::{IpAddr, Ipv4Addr};

/// Request extension: who sent the request, looking through trusted proxies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client {
    address: IpAddr,
    via_trusted_proxy: bool,
}

impl Client {
    /// A client that connected directly from `address`.
    pub fn new(address: IpAddr) -> Self {
        Self { address: address.to_canonical(), via_trusted_proxy: false }
    }

    /// The client of a request, or `0.0.0.0` when the service is mounted in a server that does
    /// not say.
    pub fn of(extensions: &http::Extensions) -> Self {
        extensions.get().copied().unwrap_or(Self::new(Ipv4Addr::UNSPECIFIED.into()))
    }

    /// The client's address. An IPv4 address is never in its IPv6-mapped form.
    pub fn address(&self) -> IpAddr {
        self.address
    }

    /// Whether a trusted proxy delivered the request, so that headers it sets can be believed.
    pub fn via_trusted_proxy(&self) -> bool {
        self.via_trusted_proxy
    }

    pub(crate) fn proxied(address: IpAddr) -> Self {
        Self { via_trusted_proxy: true, ..Self::new(address) }
    }
}

/// The host and port that a request names, as the client wrote them. Empty if it names none.
#[doc(hidden)]
pub fn authority<B>(request: &http::Request<B>) -> &str {
    match request.uri().authority() {
        Some(authority) => authority.as_str(),
        None => {
            let host = request.headers().get(http::header::HOST);
            host.and_then(|host| host.to_str().ok()).unwrap_or_default()
        }
    }
}

//! How long the server waits for each thing.

use std::time::Duration;

/// How long the server waits for each thing. See [`Server::deadlines`](crate::Server::deadlines).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Deadlines {
    /// For the TLS handshake: 10 s.
    pub handshake: Duration,
    /// For the whole head of a connection's first request: 10 s.
    pub headers: Duration,
    /// For a request's whole body: 10 s.
    pub body: Duration,
    /// For the service's answer: 65 s.
    pub request: Duration,
    /// For the client to take another 16 KiB of a response: 20 s. It may get up to twice that.
    pub reply: Duration,
    /// For the client to take a response and send the whole head of its next request: 75 s.
    /// Load balancers reuse a connection for 60 s, and must be the side that closes it.
    pub idle: Duration,
    /// At shutdown, for requests already on their way over open connections: 250 ms.
    pub grace: Duration,
    /// At shutdown, for everything to finish: 5 s.
    pub drain: Duration,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self {
            handshake: Duration::from_secs(10),
            headers: Duration::from_secs(10),
            body: Duration::from_secs(10),
            request: Duration::from_secs(65),
            reply: Duration::from_secs(20),
            idle: Duration::from_secs(75),
            grace: Duration::from_millis(250),
            drain: Duration::from_secs(5),
        }
    }
}

//! Why a request got no answer.

use std::time::Duration;

/// Why a hop has no status. It ends the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum HopError {
    /// No well-formed answer came in time, or DNS or the certificate failed.
    #[error("the server gave no usable answer in time")]
    Unreachable,
    /// The host is, or resolves to, an address that is not public.
    #[error("the address is private or local")]
    BlockedAddress,
    /// The port is neither 80 nor 443.
    #[error("the port is neither 80 nor 443")]
    UnsupportedPort,
}

/// Why a call got no status. The message is for whoever chose the address.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("The address is private or local.")]
    BlockedAddress,
    #[error("The port is neither 80 nor 443.")]
    UnsupportedPort,
    #[error("The host name could not be resolved.")]
    UnknownName,
    #[error("The server accepted no connection.")]
    NoConnection,
    #[error("The server's certificate is not trusted, has expired or is for another name.")]
    Certificate,
    #[error("The TLS handshake failed.")]
    Handshake,
    #[error("The server hung up, or did not answer in HTTP.")]
    Unreadable,
    #[error("The server did not answer within {} seconds.", .0.as_secs())]
    TimedOut(Duration),
}

#[doc(hidden)]
impl From<CallError> for HopError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::BlockedAddress => Self::BlockedAddress,
            CallError::UnsupportedPort => Self::UnsupportedPort,
            _ => Self::Unreachable,
        }
    }
}

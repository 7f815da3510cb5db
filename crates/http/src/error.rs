//! Why a server could not start.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// Why a server could not start. The message names the setting to change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An address could not be listened on.
    #[error("{setting}: cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Listen {
        /// The flag that gave the address.
        setting: &'static str,
        /// The address.
        address: SocketAddr,
        /// What the operating system said.
        cause: io::Error,
    },
    /// The certificate or its key is unusable.
    #[error("{setting}: cannot use {path:?}: {cause}")]
    #[non_exhaustive]
    Tls {
        /// The flag that named the file.
        setting: &'static str,
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The SIGHUP handler could not be installed.
    #[error("cannot handle SIGHUP: {0}")]
    Signal(io::Error),
}

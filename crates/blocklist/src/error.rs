//! Why a feed could not be had.

use std::io;
use std::time::Duration;

/// Why a feed could not be named, fetched or read.
///
/// A message holds nothing of the feed's URL but its host, and nothing of the body, which may echo
/// the URL. It is whole without a source, and reads well after the [`Source`](crate::Source).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text names neither a URL nor a file.
    #[error("a feed must be an http(s) URL or a file path: {0}")]
    InvalidSource(String),
    /// The file could not be read.
    #[error("cannot read the file: {0}")]
    File(io::Error),
    /// No answer came.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// The server answered with something other than the feed.
    #[error("the server answered with status {0}")]
    Status(u16),
    /// A redirect could not be followed.
    #[error("the server redirected {0}")]
    Redirect(&'static str),
    /// The deadline passed.
    #[error("the feed did not arrive within {0:?}")]
    TimedOut(Duration),
    /// The feed is over the size cap, given in bytes.
    #[error("the feed is over the limit of {0} bytes")]
    TooLarge(u64),
    /// The download broke off, or the file was being written.
    #[error("the feed is incomplete: {0}")]
    Incomplete(String),
    /// The body is another kind of document.
    #[error("the feed is {0}, not a list of hosts")]
    WrongFormat(&'static str),
    /// At least half of the lines, comments aside, are not entries.
    #[error("{unreadable} of the feed's {lines} lines are not entries, starting with line {first}")]
    #[non_exhaustive]
    NotEntries {
        /// How many lines could not be read.
        unreadable: usize,
        /// How many lines are neither blank nor comments.
        lines: usize,
        /// The number of the first line that could not be read, counted from 1.
        first: usize,
    },
    /// The feed lists nothing.
    #[error("the feed has no entry that can be blocked")]
    Empty,
    /// The runtime shut down in the middle of the work.
    #[error("reading the feed was interrupted")]
    Interrupted,
}

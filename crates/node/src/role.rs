//! The kinds of server, and their default ports.

pub(crate) const API_PORT: u16 = 8080;
pub(crate) const REDIRECT_PORT: u16 = 8081;

/// What a process serves, from which its default port and addresses follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The API, MCP and the website.
    Api,
    /// Short links.
    Redirects,
    /// All of it, on one port.
    Both,
}

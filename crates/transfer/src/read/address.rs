//! Where a link was: its host and its code, from whichever cells give them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Address {
    /// In lower case; empty if the file gives none.
    pub(crate) host: String,
    /// What its short link had between the host and the code, such as `go/`.
    pub(crate) base: String,
    pub(crate) code: String,
    /// Whether it is the host's own page, which has no code.
    pub(crate) is_root: bool,
}

impl Address {
    /// The code counts before the short link, and a host in either before the domain.
    pub(super) fn among(code: &str, short_link: &str, domain: &str) -> Self {
        let (mut address, link) = (Self::read(code, false), Self::read(short_link, true));
        if code.is_empty() {
            address = link;
        } else if !link.host.is_empty() {
            let base = link.code.strip_suffix(&address.code).filter(|base| base.ends_with('/'));
            address.base = base.unwrap_or_default().to_owned();
            address.host = link.host;
        }
        if address.host.is_empty() {
            address.host = domain.to_lowercase();
        }
        address
    }

    /// Reads `abc`, `/abc/`, `https://old.example/abc`, or if it `is_link`, `old.example/abc`.
    pub(super) fn read(cell: &str, is_link: bool) -> Self {
        let (host, path) = match (cell.split_once("://"), cell.split_once('/')) {
            (Some((_, rest)), _) => rest.split_once('/').unwrap_or((rest, "")),
            (_, Some((host, path))) if is_link && host.contains(['.', ':']) => (host, path),
            _ => ("", cell),
        };
        // A query stays, since it may be all that tells this link from the next.
        let path = if host.is_empty() { path } else { path.split('#').next().unwrap_or(path) };
        let code = path.trim_end_matches('?').trim_matches('/');
        Self {
            host: host.to_lowercase(),
            base: String::new(),
            // A link with no ending must not pass for a row that wants a random code.
            code: if code.is_empty() { cell } else { code }.to_owned(),
            is_root: code.is_empty() && !cell.is_empty(),
        }
    }
}

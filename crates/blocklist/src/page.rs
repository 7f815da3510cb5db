//! Which URLs are the same page.
//!
//! A page is a host and a path. The scheme, the port, a leading `www.`, the query and the fragment
//! are a phisher's to vary. On a shared host, though, the query may be all that tells one user's
//! video or file from another's, so there it is part of the page's name.

use percent_encoding::percent_decode_str;

use crate::shared_hosts::is_shared;

/// How many parameters of a query are tried as part of a page's name.
const MAX_PARAMETERS: usize = 32;

/// A serialised URL in its parts.
pub(crate) struct Page<'a> {
    /// The scheme, the host and the port.
    origin: &'a str,
    host: &'a str,
    /// All after the slash that begins the path.
    rest: &'a str,
}

impl<'a> Page<'a> {
    pub(crate) fn of(url: &'a str) -> Option<Self> {
        let (authority, rest) = url.split_once("://")?.1.split_once('/')?;
        let port_at = authority.rfind(':').filter(|_| !authority.ends_with(']'));
        let host = authority[..port_at.unwrap_or(authority.len())].trim_end_matches('.');
        Some(Self { origin: &url[..url.len() - rest.len() - 1], host, rest })
    }

    pub(crate) fn site(&self) -> &'a str {
        site(self.host)
    }

    /// The name under which a feed's entry lists it.
    pub(crate) fn name(&self) -> &'a str {
        if is_shared(self.host) { self.full_name() } else { self.path() }
    }

    /// Each name whose entry would cover it: adding a parameter does not make it another page.
    pub(crate) fn covering_names(&self) -> Vec<String> {
        let (name, path) = (self.name(), self.path());
        let mut names = vec![name.to_owned()];
        if let Some(query) = name.strip_prefix(path).and_then(|rest| rest.strip_prefix('?')) {
            let starts = query.match_indices('&').map(|(end, _)| &query[..end]);
            let parts = starts.take(MAX_PARAMETERS).chain(query.split('&').take(MAX_PARAMETERS));
            names.extend(parts.map(|part| format!("{path}?{part}")));
            // The home page of a shared host is not what its queries lead to.
            names.extend((!path.is_empty()).then(|| path.to_owned()));
        }
        names
    }

    /// What a feed's stored text has for it. A bare root there would stand for the whole host.
    pub(crate) fn entry(&self) -> String {
        self.url(Some(self.name()).filter(|name| !name.is_empty()).unwrap_or(self.full_name()))
    }

    /// The URL with this name on the same origin.
    pub(crate) fn url(&self, name: &str) -> String {
        format!("{}/{name}", self.origin.trim_end_matches('.'))
    }

    /// What is compared of the page with this name on the same host.
    pub(crate) fn key(&self, name: &str) -> (&'a str, Vec<u8>) {
        (self.site(), percent_decode_str(name).collect())
    }

    fn path(&self) -> &'a str {
        self.rest.split(['?', '#']).next().unwrap_or_default()
    }

    /// Where the fragment is all there is, as on some file hosts, it is what names the page.
    fn full_name(&self) -> &'a str {
        self.rest.split('#').next().filter(|name| !name.is_empty()).unwrap_or(self.rest)
    }
}

/// Adblock lists leave out `www.`, since their rules cover subdomains.
pub(crate) fn site(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host)
}

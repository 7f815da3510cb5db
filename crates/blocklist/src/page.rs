//! Which URLs are the same page.
//!
//! A page is a host and a path. The scheme, the port, a leading `www.`, the query and the fragment
//! are a phisher's to vary. On a shared host, though, the query may be all that tells one user's
//! video or file from another's, so there it is part of the page's name.

use std::hash::Hash;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::shared_hosts::is_shared;

/// How many of a query's listed parameters are tried together as part of a page's name.
const MAX_PARAMETERS: usize = 6;
/// How many of a path's folders are tried, from the root on.
const MAX_FOLDERS: usize = 16;
/// No link has a longer path. One in mid-chain is compared only as it stands.
const MAX_PATH_BYTES: usize = 48 << 10;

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

    /// The parameters that are part of its name.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let query = self.name().strip_prefix(self.path()).and_then(|it| it.strip_prefix('?'));
        query.into_iter().flat_map(|query| query.split('&'))
    }

    /// Each name whose entry would cover it: adding a parameter does not make it another page.
    /// `is_listed` says whether any entry on this site has a parameter.
    pub(crate) fn covering_names(&self, is_listed: impl Fn(&str) -> bool) -> Vec<String> {
        let (mut names, path) = (vec![self.name().to_owned()], self.path());
        if path.len() > MAX_PATH_BYTES {
            return names;
        }
        let parameters = self.parameters().filter(|it| is_listed(it));
        let queries = parameters.unique_by(|it| decode(it)).take(MAX_PARAMETERS).powerset().skip(1);
        names.extend(queries.map(|query| format!("{path}?{}", query.join("&"))));
        // The home page of a shared host is not what its queries lead to.
        names.extend((!path.is_empty()).then(|| path.to_owned()));
        let folders = path.match_indices('/').take(MAX_FOLDERS);
        names.extend(folders.map(|(end, _)| format!("{}/*", &path[..end])));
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

    /// What is compared of the page with this name on the same host. Parameters have no order.
    pub(crate) fn key(&self, name: &str) -> impl Hash + use<'a> {
        let (path, query) = name.split_once('?').unwrap_or((name, ""));
        (self.site(), decode(path), query.split('&').map(decode).sorted().collect_vec())
    }

    /// What is compared of one parameter on the same host.
    pub(crate) fn parameter_key(&self, parameter: &str) -> impl Hash + use<'a> {
        (self.site(), decode(parameter))
    }

    fn path(&self) -> &'a str {
        self.rest.split(['?', '#']).next().unwrap_or_default()
    }

    /// Where the fragment is all there is, as on some file hosts, it is what names the page.
    fn full_name(&self) -> &'a str {
        self.rest.split('#').next().filter(|name| !name.is_empty()).unwrap_or(self.rest)
    }
}

fn decode(text: &str) -> Vec<u8> {
    percent_decode_str(text).collect()
}

/// Adblock lists leave out `www.`, since their rules cover subdomains.
pub(crate) fn site(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host)
}

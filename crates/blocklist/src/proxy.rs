//! The proxy that https downloads go through, if there is one.

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::Error;

/// The values of `HTTPS_PROXY` and `NO_PROXY`. The first may hold a password.
#[derive(Clone, Default)]
pub(crate) struct Proxy {
    address: String,
    exceptions: String,
}

impl Proxy {
    /// As with curl, a variable's lower-case form comes first.
    pub(crate) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let first = |names: [&str; 2]| {
            names.into_iter().filter_map(&variable).find(|it| !it.is_empty()).unwrap_or_default()
        };
        Self {
            address: first(["https_proxy", "HTTPS_PROXY"]),
            exceptions: first(["no_proxy", "NO_PROXY"]),
        }
    }

    /// The proxy for `target`. One that cannot be used is an error, never a direct connection.
    pub(crate) fn route(&self, target: &Uri) -> Result<Option<Intercept>, Error> {
        let through = |proxy: &str| {
            Matcher::builder().https(proxy).no(self.exceptions.as_str()).build().intercept(target)
        };
        // The matcher gives the same answer for an exception as for an address that it cannot read.
        let is_exempt = through("any.invalid").is_none() || self.exceptions.trim() == "*";
        if self.address.is_empty() || is_exempt {
            return Ok(None);
        }
        let proxy = through(self.address.trim())
            .filter(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https")));
        proxy.map(Some).ok_or_else(|| Error::Unreachable("HTTPS_PROXY is no http(s) URL".into()))
    }
}

impl std::fmt::Debug for Proxy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Proxy").field("is_set", &!self.address.is_empty()).finish_non_exhaustive()
    }
}

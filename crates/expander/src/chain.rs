//! What an expansion found.

use url::{Position, Url};

use crate::HopError;
use crate::answer::is_followed;
use crate::location::authority;

/// The steps from the URL asked about to where it led.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    pub(crate) hops: Vec<Hop>,
    pub(crate) truncated: bool,
    pub(crate) timed_out: bool,
    pub(crate) onward_scheme: Option<String>,
}

/// One URL of a chain and how it answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub(crate) url: Url,
    pub(crate) outcome: Result<u16, HopError>,
}

impl Chain {
    /// Every step, starting with the URL asked about. Never empty.
    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    /// The URL of the last hop.
    pub fn final_url(&self) -> &Url {
        self.last().url()
    }

    /// How many redirects were followed.
    pub fn redirects(&self) -> usize {
        self.hops.len() - 1
    }

    /// Whether the last hop answered with a status below 400.
    pub fn reached(&self) -> bool {
        self.last().outcome.is_ok_and(|status| status < 400)
    }

    /// Whether the last hop was one more redirect than is followed.
    pub fn truncated(&self) -> bool {
        self.truncated
    }

    /// Whether the last hop is unreachable because its time ran out.
    #[doc(hidden)]
    pub fn timed_out(&self) -> bool {
        self.timed_out
    }

    /// The scheme of where the last hop sends a browser, if that is not on the web.
    #[doc(hidden)]
    pub fn onward_scheme(&self) -> Option<&str> {
        self.onward_scheme.as_deref()
    }

    fn last(&self) -> &Hop {
        &self.hops[self.redirects()]
    }
}

impl Hop {
    /// The URL, without any user name or password. A `Url` cannot hold a name with broken
    /// punycode, so such a label begins with `xn-!`.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The URL as a browser shows it, broken punycode included.
    #[doc(hidden)]
    pub fn spelling(&self) -> String {
        let url = &self.url;
        [&url[..Position::BeforeHost], &authority(url), &url[Position::AfterPort..]].concat()
    }

    /// The HTTP status, or 0 if there is an [error](Self::error).
    pub fn status(&self) -> u16 {
        self.outcome.unwrap_or(0)
    }

    /// Whether its status is that of a redirect. Any other hop that leads on does so by `Refresh`.
    #[doc(hidden)]
    pub fn is_redirect(&self) -> bool {
        is_followed(self.status())
    }

    /// Why the hop has no status.
    pub fn error(&self) -> Option<HopError> {
        self.outcome.err()
    }
}

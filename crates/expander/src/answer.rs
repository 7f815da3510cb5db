//! How one URL answered, and where that leads.

use http::HeaderMap;
use http::header::LOCATION;
use percent_encoding::{AsciiSet, percent_encode};
use url::Url;

use crate::HopError;

/// Room for 4,096 characters of four percent-encoded bytes each.
const MAX_URL_BYTES: usize = 48 << 10;

/// The answer to a URL that the caller knows without asking the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub(crate) status: u16,
    pub(crate) next: Option<Url>,
}

impl Answer {
    /// An answer with a location, which is followed if it is http(s) and `status` is 301, 302,
    /// 303, 307 or 308.
    pub fn redirect(status: u16, location: Url) -> Self {
        Self { status, next: (is_followed(status) && is_web(&location)).then_some(location) }
    }

    /// An answer that ends the chain.
    pub fn status(status: u16) -> Self {
        Self { status, next: None }
    }

    /// Reads what a server sent for `url`.
    pub(crate) fn read(url: &Url, status: u16, headers: &HeaderMap) -> Result<Self, HopError> {
        if status < 200 {
            // Only a protocol switch that nobody asked for gets this far.
            return Err(HopError::Unreachable);
        }
        let mut locations = headers.get_all(LOCATION).iter();
        let Some(location) = locations.next().filter(|at| is_followed(status) && !at.is_empty())
        else {
            return Ok(Self::status(status));
        };
        if locations.any(|other| other != location) {
            // Picking one would let a server show us one place and send visitors to another.
            return Err(HopError::Unreachable);
        }
        // Escaping each non-ASCII byte reads raw UTF-8 and keeps other encodings intact.
        let location = percent_encode(location.as_bytes(), &AsciiSet::EMPTY).to_string();
        match url.join(&location) {
            Ok(next) if next.as_str().len() > MAX_URL_BYTES => Err(HopError::Unreachable),
            Ok(next) => Ok(Self::redirect(status, next)),
            Err(_) => Ok(Self::status(status)),
        }
    }
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn is_followed(status: u16) -> bool {
    matches!(status, 301 | 302 | 303 | 307 | 308)
}

//! How one URL answered, and where that leads.

use percent_encoding::{AsciiSet, percent_encode};
use url::{Position, Url};

use crate::head::Head;
use crate::{HopError, location, refresh};

/// A page that reloads itself later than this is only keeping itself up to date.
const PROMPT_RELOAD_SECONDS: f64 = 10.0;

/// The answer to a URL that the caller knows without asking the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub(crate) status: u16,
    pub(crate) next: Option<Url>,
    /// The scheme of a location that is not followed, since it is not on the web.
    pub(crate) onward_scheme: Option<String>,
}

impl Answer {
    /// An answer with a location, which is followed if it is http(s) and `status` is 301, 302,
    /// 303, 307 or 308.
    pub fn redirect(status: u16, location: Url) -> Self {
        Self::leading_to(status, is_followed(status).then_some(location))
    }

    /// An answer that ends the chain.
    pub fn status(status: u16) -> Self {
        Self::leading_to(status, None)
    }

    /// Reads what a server sent for `url`, and whether that changed the cookies that `url` gets.
    pub(crate) fn read(url: &Url, head: &Head, has_new_cookies: bool) -> Result<Self, HopError> {
        // A browser shows a reply with an impossible status as a page.
        let status = if (200..1000).contains(&head.status) { head.status } else { 200 };
        let mut locations = head.values("location").filter(|location| !location.is_empty());
        let next = match locations.next().filter(|_| is_followed(status)) {
            // Picking one would let a server show us one place and send visitors to another.
            Some(first) if locations.any(|other| other != first) => {
                return Err(HopError::Unreachable);
            }
            Some(location) => redirect_target(url, location),
            None => refresh::target(head).and_then(|(seconds, to)| {
                let next = location::resolve(url, &to)?;
                let is_reload = next[..Position::AfterQuery] == url[..Position::AfterQuery];
                (!is_reload || has_new_cookies && seconds <= PROMPT_RELOAD_SECONDS).then_some(next)
            }),
        };
        Ok(Self::leading_to(status, next))
    }

    fn leading_to(status: u16, mut next: Option<Url>) -> Self {
        let onward_scheme = next.take_if(|next| !is_web(next)).map(|it| it.scheme().to_owned());
        Self { status, next, onward_scheme }
    }
}

fn redirect_target(from: &Url, location: &[u8]) -> Option<Url> {
    // Escaping each non-ASCII byte reads raw UTF-8 and keeps other encodings intact.
    location::resolve(from, &percent_encode(location, &AsciiSet::EMPTY).to_string())
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub(crate) fn is_followed(status: u16) -> bool {
    matches!(status, 301 | 302 | 303 | 307 | 308)
}

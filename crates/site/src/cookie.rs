//! The site's cookies: one for whoever is signed in, and one while they are at their provider.

use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use shorthop_domain::{ApiKey, BaseUrl, Token};
use shorthop_service::SignedIn;

/// A cookie, by its name.
#[derive(Clone, Copy)]
pub(crate) struct Cookie(&'static str);

/// What [`Cookie::SIGNED_IN`] is to hold from now on.
pub(crate) enum CookieValue {
    /// Until the browser closes.
    Key(ApiKey),
    Session(Token),
    Nothing,
}

/// What the cookie held, if that no longer works.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ended {
    Key,
    Session,
}

impl Cookie {
    pub(crate) const SIGNED_IN: Self = Self("shorthop_key");
    pub(crate) const PROVIDER: Self = Self("shorthop_provider");

    /// The value as presented, which may be anything.
    pub(crate) fn read<'h>(self, headers: &'h HeaderMap, site: &BaseUrl) -> Option<&'h str> {
        // As bytes, since another program's cookie on the same host need not be ASCII.
        let lines = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes);
        let pairs = lines.flat_map(|line| line.split(|&byte| byte == b';'));
        let pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        let is_ours = |found: &str| found.strip_prefix(prefix(site)) == Some(self.0);
        let mut ours = pairs.filter(|&(found, value)| is_ours(found) && !value.is_empty());
        ours.next().map(|(_, value)| value)
    }

    /// Stores `value` for so many `seconds`, or until the browser closes. An empty one removes it.
    ///
    /// With `SameSite=Strict`, someone who arrives from another site would seem signed out. Posts
    /// have their origin checked instead.
    pub(crate) fn write(
        self,
        headers: &mut HeaderMap,
        site: &BaseUrl,
        value: &str,
        seconds: Option<i64>,
    ) {
        let (prefix, name) = (prefix(site), self.0);
        let seconds = if value.is_empty() { Some(0) } else { seconds };
        let age = seconds.map(|seconds| format!("; Max-Age={seconds}")).unwrap_or_default();
        let secure = if is_secure(site) { "; Secure" } else { "" };
        let cookie = format!("{prefix}{name}={value}{age}; Path=/; HttpOnly; SameSite=Lax{secure}");
        if let Ok(mut cookie) = HeaderValue::try_from(cookie) {
            cookie.set_sensitive(true);
            headers.append(SET_COOKIE, cookie);
        }
    }
}

impl CookieValue {
    pub(crate) fn write(&self, headers: &mut HeaderMap, site: &BaseUrl) {
        let seconds = matches!(self, Self::Session(_)).then(|| SignedIn::LIFE.as_secs());
        Cookie::SIGNED_IN.write(headers, site, self.text(), seconds);
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Key(key) => key.reveal(),
            Self::Session(token) => token.reveal(),
            Self::Nothing => "",
        }
    }
}

impl Ended {
    /// The one that the sign-in page's query names.
    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Key, Self::Session].into_iter().find(|ended| ended.name() == name)
    }

    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::Key => "You were signed out, because your key has been replaced or revoked.",
            Self::Session => "You were signed out, because your session has expired or been ended.",
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Key => "1",
            Self::Session => "session",
        }
    }
}

/// It keeps a sibling subdomain from planting a cookie of its own, and needs HTTPS.
fn prefix(site: &BaseUrl) -> &'static str {
    if is_secure(site) { "__Host-" } else { "" }
}

fn is_secure(site: &BaseUrl) -> bool {
    site.origin().starts_with("https:")
}

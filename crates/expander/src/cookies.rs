//! The cookies of one chain. Some servers redirect only a visitor who brings theirs back.

use std::cmp::Reverse;

use jiff::Timestamp;
use url::Url;

use crate::cookie_date;
use crate::head::{split_once, trim};

/// For a name and its value, as in browsers.
const MAX_COOKIE_BYTES: usize = 4096;
/// A longer attribute is ignored, as in browsers.
const MAX_ATTRIBUTE_BYTES: usize = 1024;
const MAX_COOKIES: usize = 180;
const MAX_JAR_BYTES: usize = 64 << 10;

/// Oldest first. Beyond a limit, the oldest are dropped.
#[derive(Default)]
pub(crate) struct CookieJar(Vec<Cookie>);

struct Cookie {
    name: Vec<u8>,
    value: Vec<u8>,
    domain: String,
    covers_subdomains: bool,
    path: Vec<u8>,
    secure: bool,
    /// A chain is over in seconds, so this is decided once, on arrival.
    expired: bool,
}

impl CookieJar {
    /// Takes a `Set-Cookie` value that came from `url`.
    pub(crate) fn store(&mut self, url: &Url, field: &[u8], now: Timestamp) {
        let Some(new) = Cookie::parse(url, field, now) else { return };
        // One that is merely repeated keeps its place.
        let is_repeat = |old: &Cookie| old.identity() == new.identity() && old.value == new.value;
        if !new.expired && self.0.iter().any(is_repeat) {
            return;
        }
        self.0.retain(|old| old.identity() != new.identity());
        if !new.expired {
            self.0.push(new);
        }
        let mut bytes: usize = self.0.iter().map(Cookie::bytes).sum();
        while self.0.len() > MAX_COOKIES || bytes > MAX_JAR_BYTES {
            bytes -= self.0.remove(0).bytes();
        }
    }

    /// The `Cookie` value for a request to `url`, which may be empty.
    pub(crate) fn header(&self, url: &Url) -> Vec<u8> {
        let mut cookies: Vec<_> = self.0.iter().filter(|cookie| cookie.goes_to(url)).collect();
        cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
        let pairs = cookies.into_iter().map(|Cookie { name, value, .. }| match name[..] {
            [] => value.clone(),
            _ => [name, &b"="[..], value].concat(),
        });
        pairs.collect::<Vec<_>>().join(&b"; "[..])
    }
}

impl Cookie {
    fn parse(url: &Url, field: &[u8], now: Timestamp) -> Option<Self> {
        let mut parts = field.split(|&byte| byte == b';');
        let pair = parts.next()?;
        let (name, value) = split_once(pair, b'=').unwrap_or((b"", pair));
        let (name, value) = (trim(name), trim(value));
        if !(1..=MAX_COOKIE_BYTES).contains(&(name.len() + value.len()))
            || name.iter().chain(value).any(u8::is_ascii_control)
        {
            return None;
        }
        let attributes = parts.map(|part| split_once(part, b'=').unwrap_or((part, b"")));
        let attribute = |wanted: &str| {
            let named = attributes.clone().filter(|(name, value)| {
                trim(name).eq_ignore_ascii_case(wanted.as_bytes())
                    && trim(value).len() <= MAX_ATTRIBUTE_BYTES
            });
            named.map(|(_, value)| trim(value)).next_back()
        };
        let text = |name| attribute(name).map(String::from_utf8_lossy);

        let host = url.host_str()?;
        let domain = text("domain").filter(|domain| !domain.is_empty());
        let domain = domain.map(|it| it.strip_prefix('.').unwrap_or(&it).to_ascii_lowercase());
        let folder = url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let path = attribute("path").filter(|path| path.starts_with(b"/"));
        if path.is_none() && folder.len() > MAX_COOKIE_BYTES {
            return None;
        }
        let has_no_time_left = attribute("max-age").and_then(is_zero_or_less);
        let expires = || cookie_date::parse(&text("expires")?);
        let cookie = Self {
            name: name.to_vec(),
            value: value.to_vec(),
            covers_subdomains: domain.is_some(),
            domain: domain.unwrap_or_else(|| host.to_owned()),
            path: path.unwrap_or(if folder.is_empty() { b"/" } else { folder.as_bytes() }).to_vec(),
            secure: attribute("secure").is_some(),
            expired: has_no_time_left.unwrap_or_else(|| expires().is_some_and(|at| at <= now)),
        };
        let needs_https = text("samesite").is_some_and(|it| it.eq_ignore_ascii_case("none"))
            || attribute("partitioned").is_some()
            || cookie.has_secure_prefix();
        let spans_sites = cookie.domain != host && psl::domain(cookie.domain.as_bytes()).is_none();
        (cookie.reaches_origin(url) && !spans_sites && (cookie.secure || !needs_https))
            .then_some(cookie)
    }

    fn has_secure_prefix(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        name.starts_with(b"__secure-") || name.starts_with(b"__host-")
    }

    fn goes_to(&self, url: &Url) -> bool {
        let below = url.path().as_bytes().strip_prefix(&self.path[..]);
        self.reaches_origin(url)
            && below
                .is_some_and(|rest| self.path.ends_with(b"/") || matches!(rest, [] | [b'/', ..]))
    }

    fn reaches_origin(&self, url: &Url) -> bool {
        let subdomain = url.domain().and_then(|host| host.strip_suffix(&self.domain));
        (url.scheme() == "https" || !self.secure)
            && (url.host_str() == Some(&self.domain)
                || self.covers_subdomains && subdomain.is_some_and(|it| it.ends_with('.')))
    }

    fn identity(&self) -> (&[u8], &str, bool, &[u8]) {
        (&self.name, &self.domain, self.covers_subdomains, &self.path)
    }

    fn bytes(&self) -> usize {
        self.name.len() + self.value.len() + self.domain.len() + self.path.len()
    }
}

/// `None` if it is no whole number. It may have any length.
fn is_zero_or_less(number: &[u8]) -> Option<bool> {
    let digits = number.strip_prefix(b"-").or(number.strip_prefix(b"+")).unwrap_or(number);
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
        .then(|| number.starts_with(b"-") || digits.iter().all(|&digit| digit == b'0'))
}

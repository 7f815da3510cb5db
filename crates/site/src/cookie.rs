//! The cookie that holds a visitor's key until the browser closes.

use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use shorthop_domain::{ApiKey, BaseUrl};

/// The key as presented, which may be anything.
pub(crate) fn read<'h>(headers: &'h HeaderMap, site: &BaseUrl) -> Option<&'h str> {
    // As bytes, since another program's cookie on the same host need not be ASCII.
    let lines = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes);
    let pairs = lines.flat_map(|line| line.split(|&byte| byte == b';'));
    let pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    let mut ours = pairs.filter(|&(found, value)| found == name(site) && !value.is_empty());
    ours.next().map(|(_, value)| value)
}

/// Stores `key`, or with `None` removes the cookie. With `SameSite=Strict`, someone who arrives from
/// another site would seem signed out. No GET changes anything, and posts have their origin checked.
pub(crate) fn write(headers: &mut HeaderMap, site: &BaseUrl, key: Option<&ApiKey>) {
    let (name, secure) = (name(site), if is_secure(site) { "; Secure" } else { "" });
    let value = key.map_or("; Max-Age=0", ApiKey::reveal);
    let cookie = format!("{name}={value}; Path=/; HttpOnly; SameSite=Lax{secure}");
    if let Ok(mut cookie) = HeaderValue::try_from(cookie) {
        cookie.set_sensitive(true);
        headers.insert(SET_COOKIE, cookie);
    }
}

/// The prefix keeps a sibling subdomain from planting a key of its own. It needs HTTPS.
fn name(site: &BaseUrl) -> &'static str {
    if is_secure(site) { "__Host-shorthop_key" } else { "shorthop_key" }
}

fn is_secure(site: &BaseUrl) -> bool {
    site.origin().starts_with("https:")
}

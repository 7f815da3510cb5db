//! Resolving the URL that a reply names, where browsers accept more than the `url` crate does.

use percent_encoding::percent_decode_str;
use url::{ParseError, Position, Url};

const SLASHES: [char; 2] = ['/', '\\'];
const PUNYCODE: &str = "xn--";
/// Browsers visit a name with broken punycode, which a [`Url`] cannot hold. There, this stands for
/// [`PUNYCODE`]. No name that DNS can answer has it.
pub(crate) const BROKEN_PUNYCODE: &str = "xn-!";

/// Where `reference` leads from `base`.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<Url> {
    let mut reference = reference.trim_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
    // Without its scheme, `///example.com` would be refused.
    if reference.strip_prefix(SLASHES).is_some_and(|rest| rest.starts_with(SLASHES)) {
        reference = format!("{}:{reference}", base.scheme());
    }
    match base.join(&reference) {
        Err(ParseError::IdnaError) => with_broken_punycode(&reference),
        joined => joined.ok(),
    }
}

/// The host and port of `url` as its server knows them.
pub(crate) fn authority(url: &Url) -> String {
    true_name(&url[Position::BeforeHost..Position::AfterPort])
}

pub(crate) fn true_name(host: &str) -> String {
    host.replace(BROKEN_PUNYCODE, PUNYCODE)
}

fn with_broken_punycode(absolute: &str) -> Option<Url> {
    let (scheme, rest) = absolute.split_once(':')?;
    let rest = rest.trim_start_matches(SLASHES);
    let (authority, rest) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
    let host = percent_decode_str(authority.rsplit('@').next()?).decode_utf8().ok()?;
    if !host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte)) {
        return None;
    }
    let labels = host.split('.').map(str::to_ascii_lowercase).map(|label| {
        let is_broken = url::Host::parse(label.split(':').next().unwrap_or_default()).is_err();
        if is_broken { label.replacen(PUNYCODE, BROKEN_PUNYCODE, 1) } else { label }
    });
    Url::parse(&format!("{scheme}://{}{rest}", labels.collect::<Vec<_>>().join("."))).ok()
}

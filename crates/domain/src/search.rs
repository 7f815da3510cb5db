//! Whether a link matches what someone typed.

use caseless::Caseless;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::parse_web_url;

/// A text to find in codes, titles and destinations, in any case and any script.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Search(Vec<String>);

impl Search {
    /// A URL that has none of these in it is read as it is stored.
    pub const SIGNS_OF_ENCODING: [&str; 2] = ["%", "xn--"];

    /// A whole URL is also looked for in the form in which it would have been stored.
    pub fn new(text: &str) -> Self {
        let url = parse_web_url(text).ok().filter(|_| text.contains("://"));
        let mut whole = url.map(|url| fold_case(&readable(url.as_str())));
        // Parsing puts a slash after a bare host, which may be the start of a longer one.
        if let Some(whole) = whole.as_mut().filter(|it| it.ends_with('/') && !text.ends_with('/')) {
            whole.pop();
        }
        let mut terms: Vec<String> = [fold_case(text)].into_iter().chain(whole).collect();
        terms.dedup();
        Self(terms)
    }

    /// What is looked for, with its case folded. Any one of them is a match.
    pub fn terms(&self) -> &[String] {
        &self.0
    }

    pub fn matches(&self, code: &str, url: &str, title: Option<&str>) -> bool {
        let is_in = |text: &str| {
            let text = fold_case(text);
            self.0.iter().any(|term| text.contains(term))
        };
        is_in(code) || is_in(url) || title.is_some_and(is_in) || is_in(&readable(url))
    }
}

/// One form for all the ways of writing a text that differ only in case, or in how accents are
/// encoded. It is stored, and Unicode keeps it stable.
#[doc(hidden)]
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Unicode leaves the dot of a Turkish İ standing over the i.
    text.nfd().default_case_fold().nfc().collect::<String>().replace("i\u{307}", "i")
}

/// A stored URL as a browser's address bar shows it.
fn readable(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let (host, rest) = rest.split_at(rest.find([':', '/']).unwrap_or(rest.len()));
    let host = if host.contains("xn--") { idna::domain_to_unicode(host).0 } else { host.into() };
    format!("{scheme}{host}{}", percent_decode_str(rest).decode_utf8_lossy())
}

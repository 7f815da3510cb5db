//! The part of a short link after the slash.

use std::fmt;

use crate::trim_pasted;

/// First path segments that the service keeps for itself. The list never grows, since an addition
/// would shadow someone's link; later pages go under `/-/`.
#[rustfmt::skip]
const RESERVED: [&str; 33] = [
    "about", "abuse", "account", "admin", "api", "app", "assets", "bulk", "contact",
    "dashboard", "docs", "expand", "health", "help", "links", "login", "logout", "mcp",
    "metrics", "pricing", "privacy", "qr", "report", "reports", "settings", "signup", "static",
    "stats", "status", "terms", "v1", "v2", "www",
];

/// A link's code: 1 to 64 letters, digits, `-` or `_`. It keeps its case and matches in any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(pub(crate) String);

/// Why a custom ending cannot be used. The message is meant for whoever typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum AliasError {
    #[error("That ending is reserved.")]
    Reserved,
    #[error("An ending may hold only the letters A to Z, digits, - and _.")]
    Character,
    #[error("An ending must start with a letter or a digit.")]
    Start,
    #[error("An ending must have 3 to 40 characters.")]
    Length,
}

impl Code {
    /// Reads anything that could name a link, including the codes of other shorteners.
    pub fn parse(text: &str) -> Option<Self> {
        has_code_shape(text).then(|| Self(text.to_owned()))
    }

    /// Reads a custom ending for a new link. A blank one is no ending.
    pub fn parse_alias(text: &str) -> Result<Option<Self>, AliasError> {
        match trim_pasted(text) {
            "" => Ok(None),
            alias if is_reserved(alias) => Err(AliasError::Reserved),
            alias if !alias.bytes().all(is_code_byte) => Err(AliasError::Character),
            alias if alias.starts_with(['-', '_']) => Err(AliasError::Start),
            alias if !(3..=40).contains(&alias.len()) => Err(AliasError::Length),
            alias => Ok(Some(Self(alias.to_owned()))),
        }
    }

    /// Whether the service keeps this ending for itself, so that no link may have it.
    pub fn is_reserved(&self) -> bool {
        is_reserved(&self.0)
    }

    /// The code in the case that it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The lower-case form, by which links are told apart.
    pub fn key(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

pub(crate) fn has_code_shape(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text != "-" && text.bytes().all(is_code_byte)
}

pub(crate) fn is_reserved(text: &str) -> bool {
    RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn is_code_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

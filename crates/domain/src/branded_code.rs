//! The endings of links on a branded domain, where no page of the service needs room.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::pasted::is_invisible;
use crate::{AliasError, Code, DomainName, fold_case, trim_pasted};

const MAX_CHARS: usize = 128;

/// No spelling of a code is longer, however its accents are written.
const MAX_BYTES: usize = 16 * MAX_CHARS;

#[doc(hidden)]
impl Code {
    /// [`Self::parse`] for a link on `domain`, where `None` is the instance's own.
    pub fn parse_on(domain: Option<&DomainName>, text: &str) -> Option<Self> {
        match domain {
            None => Self::parse(text),
            Some(_) => Some(Self::new(checked(text).ok()?).on(domain)),
        }
    }

    /// [`Self::parse_alias`] for a link on `domain`.
    pub fn parse_alias_on(
        domain: Option<&DomainName>,
        text: &str,
    ) -> Result<Option<Self>, AliasError> {
        match trim_pasted(text) {
            alias if domain.is_none() || alias.is_empty() => Self::parse_alias(alias),
            alias => Ok(Some(Self::new(checked(alias)?).on(domain))),
        }
    }
}

/// `text` with its accents composed, if it can be a code.
pub(crate) fn checked(text: &str) -> Result<Cow<'_, str>, AliasError> {
    if text.len() > MAX_BYTES {
        return Err(AliasError::BrandedLength);
    }
    let code: Cow<'_, str> = if text.is_ascii() { text.into() } else { text.nfc().collect() };
    if !code.chars().all(|c| is_letter(c) || matches!(c, '-' | '_' | '.' | '/'))
        || !has_one_key(&code)
    {
        Err(AliasError::BrandedCharacter)
    } else if !(1..=MAX_CHARS).contains(&code.chars().count()) {
        Err(AliasError::BrandedLength)
    } else if has_misplaced_sign(&code) {
        Err(AliasError::BrandedSeparator)
    } else if is_taken_by_host(&code) {
        Err(AliasError::BrandedPath)
    } else {
        Ok(code)
    }
}

/// Letters and digits, with the marks that many scripts need to spell a word.
pub(crate) fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_invisible(c)
}

/// A key is itself read as a code. With further marks on a dotted İ, that would give another key.
fn has_one_key(code: &str) -> bool {
    code.is_ascii() || {
        let key = fold_case(code);
        fold_case(&key) == key
    }
}

/// A browser rewrites a path with a segment of dots, and prose leaves a dot after a link.
fn has_misplaced_sign(code: &str) -> bool {
    code.starts_with('.')
        || code.ends_with('.')
        || code.split('/').any(|segment| matches!(segment, "" | "." | ".."))
}

fn is_taken_by_host(code: &str) -> bool {
    code.split('/').next() == Some("-")
        || code.rsplit_once('/').is_some_and(|(_, last)| last.eq_ignore_ascii_case("qr"))
        || code.eq_ignore_ascii_case("robots.txt")
}

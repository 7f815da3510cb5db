//! What a member may choose as a password.

use std::fmt;

use unicode_normalization::UnicodeNormalization;

use crate::Email;

/// A password in NFKC, so that every keyboard gives the same one. It does not print by accident.
#[doc(hidden)]
#[derive(Clone)]
pub struct Password(String);

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PasswordError {
    #[error("A password has {} to {} characters.", Password::MIN_CHARS, Password::MAX_CHARS)]
    Length,
    #[error("That password is too easy to guess. Try a few unrelated words.")]
    Obvious,
}

impl Password {
    pub const MIN_CHARS: usize = 12;
    const MAX_CHARS: usize = 256;
    const FEWEST_DISTINCT_CHARS: usize = 5;

    /// One that is tried. White space around it, which pasting adds, is no part of it.
    pub fn typed(text: &str) -> Self {
        Self(text.trim().nfkc().take(Self::MAX_CHARS + 1).collect())
    }

    /// One that the member with this address wants to have.
    pub fn chosen(text: &str, email: &Email) -> Result<Self, PasswordError> {
        let password = Self::typed(text);
        let mut chars = Vec::from_iter(password.0.chars());
        if !(Self::MIN_CHARS..=Self::MAX_CHARS).contains(&chars.len()) {
            return Err(PasswordError::Length);
        }
        chars.sort_unstable();
        chars.dedup();
        let is_address = password.0.eq_ignore_ascii_case(email.as_str());
        if is_address || chars.len() < Self::FEWEST_DISTINCT_CHARS {
            return Err(PasswordError::Obvious);
        }
        Ok(password)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

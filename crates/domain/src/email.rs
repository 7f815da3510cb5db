//! The address by which a member is known. No mail is ever sent to it.

use std::fmt;
use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use crate::named::kept_as_text;
use crate::trim_pasted;

/// An email address in one spelling: lower case, with its domain in punycode.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Email(String);

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Give one email address, such as name@example.org, of at most 254 characters.")]
pub struct EmailError;

impl Email {
    const MAX_BYTES: usize = 254;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// It may be pasted from a mail program, as `Name <address>` or `mailto:address`.
impl FromStr for Email {
    type Err = EmailError;

    fn from_str(text: &str) -> Result<Self, EmailError> {
        let text = trim_pasted(text);
        let bracketed = text.strip_suffix('>').and_then(|rest| rest.split_once('<'));
        let text = bracketed.map_or(text, |(_, address)| trim_pasted(address));
        let text = text.strip_prefix("mailto:").unwrap_or(text);
        let split = text.split_once('@').filter(|_| text.len() <= 4 * Self::MAX_BYTES);
        let (local, domain) = split.ok_or(EmailError)?;

        // Only ASCII is folded. Unicode would make the Kelvin sign a k, and so one person's
        // verified address another's.
        let fits = |c: char| c.is_alphanumeric() || ".!#$%&'*+-/=?^_`{|}~".contains(c);
        let is_normal = local.nfc().eq(local.chars());
        let domain = idna::domain_to_ascii_strict(domain).map_err(|_| EmailError)?;
        let email = format!("{}@{domain}", local.to_ascii_lowercase());
        let is_valid = !local.is_empty() && local.chars().all(fits) && is_normal;
        (is_valid && email.len() <= Self::MAX_BYTES).then_some(Self(email)).ok_or(EmailError)
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

kept_as_text!(Email);

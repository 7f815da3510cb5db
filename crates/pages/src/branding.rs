//! Whose instance this is.

use std::fmt;
use std::str::FromStr;

use shorthop_domain::{parse_web_url, trim_pasted};

const DEFAULT_NAME: &str = "Shorthop";
const MAX_NAME_CHARS: usize = 60;

/// The name, the contact and the legal links on every page. They are flags too, for a program that flattens them
/// into its own.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Branding {
    /// The name on every page
    #[arg(long, env = "SHORTHOP_SITE_NAME", value_name = "NAME")]
    #[arg(default_value = DEFAULT_NAME, value_parser = parse_name)]
    pub site_name: String,
    /// An email address or a URL for abuse complaints, shown on every page
    #[arg(long, env = "SHORTHOP_ABUSE_CONTACT", value_name = "EMAIL-OR-URL")]
    pub abuse_contact: Option<Contact>,
    /// Your terms of use, linked from every page
    #[arg(long, env = "SHORTHOP_TERMS_URL", value_name = "URL", value_parser = parse_url)]
    pub terms_url: Option<String>,
    /// Your privacy policy, linked from every page in place of /privacy
    #[arg(long, env = "SHORTHOP_PRIVACY_URL", value_name = "URL", value_parser = parse_url)]
    pub privacy_url: Option<String>,
}

/// An email address, or an http or https URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contact(String);

/// Why a value cannot be part of the [`Branding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum BrandingError {
    #[error("a name has 1 to {MAX_NAME_CHARS} characters, and no control characters")]
    Name,
    #[error("expected an email address, or an http or https URL")]
    Contact,
    #[error("expected an http or https URL")]
    Url,
}

impl Default for Branding {
    fn default() -> Self {
        Self {
            site_name: DEFAULT_NAME.to_owned(),
            abuse_contact: None,
            terms_url: None,
            privacy_url: None,
        }
    }
}

impl Contact {
    /// What a link to it points at.
    pub fn href(&self) -> &str {
        &self.0
    }
}

impl FromStr for Contact {
    type Err = BrandingError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = trim_pasted(text);
        let address = text.strip_prefix("mailto:").unwrap_or(text);
        if is_email(address) {
            return Ok(Self(format!("mailto:{address}")));
        }
        parse_url(text).map(Self).map_err(|_| BrandingError::Contact)
    }
}

impl fmt::Display for Contact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.strip_prefix("mailto:").unwrap_or(&self.0))
    }
}

fn is_email(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || ".-_+'".contains(c))
    };
    text.split_once('@').is_some_and(|(user, domain)| is_part(user) && is_part(domain))
}

fn parse_url(text: &str) -> Result<String, BrandingError> {
    // Any single word, or a path alone, would otherwise pass for a host.
    let is_whole =
        text.contains(['.', '/']) && (text.contains("//") || !trim_pasted(text).starts_with('/'));
    parse_web_url(text).ok().filter(|_| is_whole).map(String::from).ok_or(BrandingError::Url)
}

fn parse_name(text: &str) -> Result<String, BrandingError> {
    let name = trim_pasted(text);
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    (fits && !name.contains(char::is_control)).then(|| name.to_owned()).ok_or(BrandingError::Name)
}

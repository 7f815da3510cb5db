//! Reading an http or https URL the way people type and paste one.

use url::{Host, Url};

use crate::{DestinationError, trim_pasted};

/// The most characters a URL may have as sent, after trimming.
pub(crate) const MAX_URL_CHARS: usize = 4096;

/// Parses `text` as a browser would, taking a missing scheme for `https://`.
///
/// The host may be private: [`Destination`](crate::Destination) adds that rule.
pub fn parse_web_url(text: &str) -> Result<Url, DestinationError> {
    let text = trim_pasted(text);
    if text.is_empty() {
        return Err(DestinationError::Missing);
    }
    if text.chars().nth(MAX_URL_CHARS).is_some() {
        return Err(DestinationError::TooLong);
    }
    if text.chars().any(char::is_whitespace) {
        return Err(DestinationError::WhiteSpace);
    }
    if text.chars().any(char::is_control) {
        return Err(DestinationError::ControlCharacter);
    }
    let is_web = |scheme: &str| ["http", "https"].iter().any(|s| s.eq_ignore_ascii_case(scheme));
    let url = match scheme_of(text) {
        Some(scheme) if is_web(scheme) => Url::parse(text),
        Some(_) => return Err(DestinationError::Scheme),
        None if text.split_once("//").is_some_and(|(start, _)| is_web(start)) => {
            return Err(DestinationError::MissingColon);
        }
        None => match text.strip_prefix("//").unwrap_or(text) {
            path if path.starts_with(['/', '\\']) => Err(url::ParseError::EmptyHost),
            rest => Url::parse(&format!("https://{rest}")),
        },
    }?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(DestinationError::Credentials);
    }
    match url.host() {
        Some(Host::Domain(name)) if is_web(name) && url.path().starts_with("//") => {
            Err(DestinationError::SchemeTwice)
        }
        // A browser would take a price such as 19.99 for the address 19.0.0.99.
        Some(Host::Ipv4(_)) if is_number(text) => Err(DestinationError::Number),
        _ => Ok(url),
    }
}

fn is_number(text: &str) -> bool {
    text.replacen('.', "", 1).bytes().all(|b| b.is_ascii_digit())
}

/// What stands before the first colon, unless that is a host followed by its port.
fn scheme_of(text: &str) -> Option<&str> {
    let (start, rest) = text.split_once(':')?;
    let could_be_scheme = start.starts_with(|c: char| c.is_ascii_alphabetic())
        && start.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b));
    let port = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let is_host = !rest.starts_with("//") && (start.contains('.') || port.parse::<u16>().is_ok());
    (could_be_scheme && !is_host).then_some(start)
}

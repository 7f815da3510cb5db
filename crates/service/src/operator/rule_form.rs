//! Reading what a block or an allow is to cover.

use std::collections::HashSet;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use shorthop_domain::{Coverage, RuleKind, Subject, parse_web_url, trim_pasted};

use crate::error::{Error, Result};

/// The most subjects in one change of the rules.
pub const MAX_SUBJECTS: usize = 1000;

/// What a rule does, and how its subject is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleForm {
    pub(super) kind: RuleKind,
    is_prefix: bool,
}

impl RuleForm {
    /// A block: of every URL that begins with its subject, or not; for those without a key, or all.
    pub fn block(is_prefix: bool, is_anonymous: bool) -> Self {
        Self {
            kind: if is_anonymous { RuleKind::BlockAnonymous } else { RuleKind::Block },
            is_prefix,
        }
    }

    /// `block` or `allow`.
    pub(super) fn verb(self) -> &'static str {
        if self.kind == RuleKind::Allow { "allow" } else { "block" }
    }

    /// Each once, in order, with its text. One that is unusable fails them all.
    pub(super) fn read_all(self, texts: &[impl AsRef<str>]) -> Result<Vec<(&str, Coverage)>> {
        if !(1..=MAX_SUBJECTS).contains(&texts.len()) {
            let message = format!("Name 1 to {MAX_SUBJECTS} domains or URLs at a time.");
            return Err(Error::invalid("subject", message));
        }
        let (mut all, mut keys) = (Vec::new(), HashSet::new());
        for text in texts.iter().map(AsRef::as_ref) {
            let subject = self.read(text)?;
            if keys.insert(subject.key()) {
                all.push((text, subject));
            }
        }
        Ok(all)
    }

    pub(super) fn read(self, text: &str) -> Result<Coverage> {
        let refuse = |message: &str| Err(Error::invalid("subject", message));
        let is_range = |(start, bits): (&str, &str)| {
            start.parse::<IpAddr>().is_ok() && bits.parse::<u8>().is_ok()
        };
        if trim_pasted(text).split_once('/').is_some_and(is_range) {
            return refuse(
                "A rule takes a domain, one address or a URL, not a range of addresses.",
            );
        }
        let read = match self.is_prefix {
            true => Coverage::prefix(text),
            false => text.parse::<Subject>().map(|subject| Coverage::from(&subject)),
        };
        match (read, Coverage::top_level_domain(text).filter(|_| !self.is_prefix)) {
            // An allow is for a whole domain, which people also paste as its home page.
            (Ok(Coverage::Page(page)), _) if self.kind == RuleKind::Allow => {
                if parse_web_url(text).is_ok_and(|url| url.path() == "/" && url.query().is_none()) {
                    Ok(Coverage::Domain(page.host().to_owned()))
                } else {
                    refuse("An allow takes a domain, not one of its pages.")
                }
            }
            (Ok(subject), _) if subject.key().len() > Coverage::MAX_KEY_BYTES => refuse(&format!(
                "A prefix has at most about {} characters.",
                Coverage::MAX_KEY_BYTES
            )),
            (Ok(subject), _) => Ok(subject),
            (Err(_), Some(domain)) if self.kind == RuleKind::BlockAnonymous => Ok(domain),
            (Err(error), domain) => {
                let hint = match domain.filter(|_| self.kind == RuleKind::Block) {
                    Some(_) => " A top-level domain can be blocked only for links without a key.",
                    None => "",
                };
                refuse(&format!("Cannot {} {text:?}. {error}{hint}", self.verb()))
            }
        }
    }
}

impl From<RuleKind> for RuleForm {
    fn from(kind: RuleKind) -> Self {
        Self { kind, is_prefix: false }
    }
}

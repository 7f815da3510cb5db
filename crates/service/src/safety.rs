//! The one policy on where links may lead: the feeds and the operator's rules together.
//!
//! Creating, editing, importing, expanding, checking a report and sweeping all apply it, to every
//! URL of a link. A create reads the rules inside its own transaction.

use std::sync::Arc;

use shorthop_domain::{Cause, Destination, ErrorCode, Objection, Refusal, Rules};
use shorthop_storage::Hold;

use crate::Shortener;
use crate::error::{Error, Result};
use crate::lists::Lists;
use crate::safety_check::SafetyCheck;

/// A hold's subject is part of an index entry, which PostgreSQL limits to about 2,700 bytes.
const MAX_SUBJECT_BYTES: usize = 2000;
/// With its host, the subject for a listed page whose URL is longer than that.
const LONG_PAGE: &str = "a long URL on ";

pub(crate) struct SafetyPolicy {
    pub(crate) lists: Arc<Lists>,
    pub(crate) rules: Rules,
}

impl Shortener {
    /// Which of these destinations the feeds, the operator's rules or your own
    /// [check](crate::Builder::safety_check) refuse.
    pub async fn unsafe_among(&self, destinations: &[&Destination]) -> Result<Vec<bool>> {
        self.refusals(destinations, self.0.safety_check.as_ref()).await
    }

    async fn refusals(
        &self,
        destinations: &[&Destination],
        safety_check: Option<&SafetyCheck>,
    ) -> Result<Vec<bool>> {
        let policy = self.policy_for(destinations.iter().copied()).await?;
        let mut refused = match safety_check {
            Some(check) => check.refusals(destinations.iter().copied().cloned().collect()).await?,
            None => vec![false; destinations.len()],
        };
        for (is_refused, page) in refused.iter_mut().zip(destinations) {
            *is_refused |= policy.refuses(page);
        }
        Ok(refused)
    }

    /// The policy as far as it bears on `pages`.
    pub(crate) async fn policy_for<'a>(
        &self,
        pages: impl IntoIterator<Item = &'a Destination>,
    ) -> Result<SafetyPolicy> {
        let rules = self.store().rules_for(pages).await?;
        Ok(SafetyPolicy { lists: self.0.blocklist.current(), rules })
    }

    /// The same with only what is listed or blocked, and not what disabled links refuse.
    pub(crate) async fn listings_for(&self, pages: &[Destination]) -> Result<SafetyPolicy> {
        let rules = self.store().own_rules_for(pages).await?;
        Ok(SafetyPolicy { lists: self.0.blocklist.current(), rules })
    }

    /// Refuses the first of these URLs that is unsafe, under the name of its field.
    pub(crate) async fn check_safe(
        &self,
        urls: impl Iterator<Item = (&'static str, &str)>,
    ) -> Result<()> {
        self.check_with(urls, self.0.safety_check.as_ref()).await
    }

    /// The same, with or without the embedding program's check.
    pub(crate) async fn check_with(
        &self,
        urls: impl Iterator<Item = (&'static str, &str)>,
        safety_check: Option<&SafetyCheck>,
    ) -> Result<()> {
        let (fields, pages) = parse_fields(urls)?;
        if pages.is_empty() {
            return Ok(());
        }
        let pages = Vec::from_iter(&pages);
        // Boxed, so that it does not enlarge the future of every create.
        refuse_first(&fields, &Box::pin(self.refusals(&pages, safety_check)).await?)
    }
}

impl SafetyPolicy {
    pub(crate) fn refuses(&self, page: &Destination) -> bool {
        self.rules.refuses(page, self.lists.blocklist.lists(page))
    }

    /// Whether `/expand` warns of it. A block on this one page does not count.
    pub(crate) fn flags(&self, page: &Destination) -> bool {
        self.rules.condemns(page.host(), self.lists.blocklist.lists(page))
    }

    /// The cause and subject of each hold that a link to `host` is due, or one to `page` on it.
    pub(crate) fn holds_due(&self, host: &str, page: Option<&Destination>) -> Vec<(Cause, String)> {
        let blocklist = &self.lists.blocklist;
        let listed_as = match page {
            _ if blocklist.lists_host(host) => Some(host.to_owned()),
            Some(page) => blocklist.listed_page(page).map(|url| match url.len() {
                ..=MAX_SUBJECT_BYTES => url,
                _ => format!("{LONG_PAGE}{host}"),
            }),
            None => None,
        };
        let objections = self.rules.objections(host, page, listed_as.is_some());
        let holds = objections.filter_map(|objection| match objection {
            Objection::BlockedDomain(domain) => Some((Cause::Block, domain.to_owned())),
            Objection::BlockedPage(key) => Some((Cause::Block, key)),
            Objection::Listed => Some((Cause::Feed, listed_as.clone()?)),
        });
        holds.collect()
    }

    /// Whether the reason for `hold` still stands.
    pub(crate) fn upholds(&self, hold: &Hold) -> bool {
        match hold.cause {
            Cause::Block => self.rules.blocks(&hold.subject),
            Cause::Feed | Cause::Report => {
                let (blocklist, subject) = (&self.lists.blocklist, hold.subject.as_str());
                let page = Destination::parse_stored(subject).ok();
                let (host, lists_page) = match (&page, subject.strip_prefix(LONG_PAGE)) {
                    (Some(page), _) => (page.host(), blocklist.lists(page)),
                    (None, Some(host)) => (host, blocklist.lists_pages_on(host)),
                    // Release 1.0 took a listed page for its whole host, and so named the host.
                    (None, None) if hold.cause == Cause::Report => {
                        (subject, blocklist.lists_pages_on(subject))
                    }
                    (None, None) => (subject, false),
                };
                (lists_page || self.lists.may_list(host)) && !self.rules.allows(host)
            }
            Cause::Wave => !self.rules.allows(&hold.subject),
            _ => true,
        }
    }

    pub(crate) fn refuses_anything(&self) -> bool {
        self.rules.blocks_anything() || !self.lists.blocklist.is_empty()
    }
}

/// The names of some fields, and the URL in each.
pub(crate) fn parse_fields<'a>(
    urls: impl Iterator<Item = (&'static str, &'a str)>,
) -> Result<(Vec<&'static str>, Vec<Destination>), Refusal> {
    urls.map(|(field, url)| Ok((field, Destination::parse_stored(url)?))).collect()
}

/// Blames the first of `fields` whose URL was refused, if any was.
pub(crate) fn refuse_first(fields: &[&'static str], refused: &[bool]) -> Result<()> {
    let first = refused.iter().position(|&is_refused| is_refused);
    first.map_or(Ok(()), |at| Err(unsafe_destination(fields[at])))
}

pub(crate) fn unsafe_destination(field: &'static str) -> Error {
    let message = "That destination is on the phishing and malware blocklist, or has been blocked.";
    Refusal::new(ErrorCode::UnsafeDestination, message).on(field).into()
}

//! Blocks, allows and the health of the feeds.

use std::net::IpAddr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use shorthop_domain::{ErrorCode, Host, Refusal, RuleKind, Subject, parse_web_url, trim_pasted};
use shorthop_storage::{HoldRow, RuleBook};

use super::Operator;
use crate::error::{Error, Result};
use crate::forecast::Forecast;
use crate::views::{FeedHealth, Rule, RuleEffect};

/// Adding or removing one rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RuleChange {
    pub(super) kind: RuleKind,
    subject: String,
    pub(super) is_added: bool,
    /// When the rule was first added.
    pub(super) since: Timestamp,
    /// Placed along with the change, since its sweep would not.
    pub(super) holds: Vec<HoldRow>,
}

impl RuleChange {
    pub(super) fn adding(kind: RuleKind, subject: &str, since: Timestamp) -> Result<Self> {
        parse(kind, subject)?;
        Ok(Self { kind, subject: subject.to_owned(), is_added: true, since, holds: Vec::new() })
    }
}

impl Operator<'_> {
    /// The blocks or the allows, newest first.
    pub async fn rules(&self, kind: RuleKind) -> Result<Vec<Rule>> {
        let rules =
            self.shortener.store().rules().await?.into_iter().filter(|rule| rule.kind == kind);
        Ok(rules.map(|rule| Rule { subject: rule.subject, created_at: rule.created_at }).collect())
    }

    /// How many links a block on a domain or URL would disable. Changes nothing.
    pub async fn preview_block(&self, subject: &str) -> Result<RuleEffect> {
        let subject = parse(RuleKind::Block, subject)?;
        Ok(effect(&subject, &self.shortener.forecast(RuleKind::Block, &subject, true).await?))
    }

    /// Blocks a domain with its subdomains, or one URL; or allows a domain despite the feeds.
    pub async fn add_rule(&self, kind: RuleKind, subject: &str) -> Result<RuleEffect> {
        let change = RuleChange::adding(kind, subject, self.shortener.store().now())?;
        Ok(self.change_rule(change).await?.0)
    }

    /// Removes a block or an allow, and brings the links that it covered into line.
    pub async fn remove_rule(&self, kind: RuleKind, subject: &str) -> Result<RuleEffect> {
        let name = parse(kind, subject)?;
        let absent =
            || Refusal::new(ErrorCode::NotFound, format!("There is no {kind} for {name}."));
        let change = self.removal(kind, subject).await?.ok_or_else(absent)?;
        let (effect, inverse) = self.change_rule(change).await?;
        Ok(inverse.map(|_| effect).ok_or_else(absent)?)
    }

    /// The change that removes a rule as it now is. `None` if there is no such rule.
    pub(super) async fn removal(&self, kind: RuleKind, text: &str) -> Result<Option<RuleChange>> {
        let (key, rules) = (parse(kind, text)?.key(), self.shortener.store().rules().await?);
        let rule = rules.into_iter().find(|rule| rule.kind == kind && rule.key == key);
        Ok(rule.map(|rule| RuleChange {
            kind,
            subject: text.to_owned(),
            is_added: false,
            since: rule.created_at,
            holds: Vec::new(),
        }))
    }

    /// Makes the change and sweeps. If the rules did change, also gives the change that takes it back.
    pub(super) async fn change_rule(
        &self,
        change: RuleChange,
    ) -> Result<(RuleEffect, Option<RuleChange>)> {
        let RuleChange { kind, is_added, since, .. } = change;
        let (shortener, editor) = (self.shortener, self.editor());
        let (subject, book) = (parse(kind, &change.subject)?, RuleBook::of(shortener.store()));
        let latest_event = editor.latest_event().await?;
        let mut forecast = shortener.forecast(kind, &subject, is_added).await?;
        let is_changed = if is_added {
            book.add(kind, &subject, since).await?
        } else if book.remove(kind, &subject, since).await? {
            true
        } else {
            return Ok((effect(&subject, &Forecast::default()), None));
        };
        if is_changed {
            let ids = Vec::from_iter(change.holds.iter().map(|hold| hold.link));
            let links = shortener.store().links(&ids).await?;
            forecast.disabled.extend(links.iter().filter(|link| !link.held).map(|link| link.id));
            editor.add_rows(change.holds).await?;
        }
        // Holds first, so that a link passing from one cause to another is never active.
        if !(is_added && kind == RuleKind::Allow) {
            shortener.disable_unsafe(Some(self.actor()), Some(subject.host())).await?;
        }
        if !(is_added && kind == RuleKind::Block) {
            shortener.release_cleared(Some(self.actor())).await?;
        }
        for (event, links) in &forecast.events {
            editor.sign_sweep(latest_event, *event, links).await?;
        }
        let (effect, holds) = (effect(&subject, &forecast), forecast.irreplaceable);
        let inverse = RuleChange { is_added: !is_added, holds, ..change };
        Ok((effect, is_changed.then_some(inverse)))
    }

    /// Each feed, and how its downloads have gone.
    pub async fn feeds(&self) -> Result<Vec<FeedHealth>> {
        let feeds = self.shortener.store().feeds().await?.into_iter().map(|feed| FeedHealth {
            source: feed.label,
            entries: feed.entries,
            updated_at: feed.updated_at,
            checked_at: feed.checked_at,
            error: feed.error,
        });
        Ok(feeds.collect())
    }
}

fn parse(kind: RuleKind, text: &str) -> Result<Subject> {
    let is_range =
        |(start, bits): (&str, &str)| start.parse::<IpAddr>().is_ok() && bits.parse::<u8>().is_ok();
    if trim_pasted(text).split_once('/').is_some_and(is_range) {
        let message = "A rule takes a domain, one address or a URL, not a range of addresses.";
        return Err(Error::invalid("subject", message));
    }
    let parsed = match text.parse() {
        // An allow is for a whole domain, which people also paste as its home page.
        Ok(Subject::Page(page)) if kind == RuleKind::Allow => {
            if !parse_web_url(text).is_ok_and(|url| url.path() == "/" && url.query().is_none()) {
                return Err(Error::invalid(
                    "subject",
                    "An allow takes a domain, not one of its pages.",
                ));
            }
            Host::parse(page.host()).map(Subject::Host)
        }
        other => other,
    };
    parsed.map_err(|error| Error::invalid("subject", format!("Cannot {kind} {text:?}. {error}")))
}

fn effect(subject: &Subject, forecast: &Forecast) -> RuleEffect {
    RuleEffect {
        subject: subject.to_string(),
        is_domain: matches!(subject, Subject::Host(_)),
        disabled: forecast.disabled.len() as u64,
        restored: forecast.restored,
    }
}

//! Blocks, allows and the health of the feeds.

use std::net::IpAddr;

use shorthop_domain::{ErrorCode, Host, Refusal, RuleKind, Subject, parse_web_url, trim_pasted};

use super::Operator;
use crate::error::{Error, Result};
use crate::views::{FeedHealth, Rule, RuleEffect};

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
        Ok(effect(&subject, self.shortener.count_exposed(&subject).await?, 0))
    }

    /// Blocks a domain with its subdomains, or one URL; or allows a domain despite the feeds.
    pub async fn add_rule(&self, kind: RuleKind, subject: &str) -> Result<RuleEffect> {
        let subject = parse(kind, subject)?;
        if kind == RuleKind::Allow {
            self.shortener.store().add_rule(kind, &subject).await?;
            return Ok(effect(
                &subject,
                0,
                self.shortener.release_cleared(Some(self.actor())).await?,
            ));
        }
        // Counted first, since a running server starts on the same links once the rule exists.
        let disabled = self.shortener.count_exposed(&subject).await?;
        self.shortener.store().add_rule(kind, &subject).await?;
        self.shortener.disable_unsafe(Some(self.actor()), Some(subject.host())).await?;
        Ok(effect(&subject, disabled, 0))
    }

    /// Removes a block or an allow, and brings the links that it covered into line.
    pub async fn remove_rule(&self, kind: RuleKind, subject: &str) -> Result<RuleEffect> {
        let subject = parse(kind, subject)?;
        if !self.shortener.store().remove_rule(kind, &subject).await? {
            return Err(Refusal::new(
                ErrorCode::NotFound,
                format!("There is no {kind} for {subject}."),
            )
            .into());
        }
        let disabled =
            self.shortener.disable_unsafe(Some(self.actor()), Some(subject.host())).await?;
        Ok(effect(&subject, disabled, self.shortener.release_cleared(Some(self.actor())).await?))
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

fn effect(subject: &Subject, disabled: u64, restored: u64) -> RuleEffect {
    RuleEffect {
        subject: subject.to_string(),
        is_domain: matches!(subject, Subject::Host(_)),
        disabled,
        restored,
    }
}

//! Listing and searching links, a page at a time.

use shorthop_domain::{Code, LinkState, Refusal, Scope, Search, Tag, trim_pasted};
use shorthop_shares::Holder;
use shorthop_storage::{AccountRecord, LinkQuery, LinkRecord, Position};

use crate::error::{Result, invalid};
use crate::views::Link;
use crate::{Caller, Metered, Shortener, time};

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;
const MAX_SEARCH_CHARS: usize = 200;
/// As long as a destination may be typed.
const MAX_LONG_SEARCH_CHARS: usize = 4096;

/// Which page of links to list. An empty field is no filter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkSearch {
    /// Only links whose code, title or destination contains this, in any letter case. The link with
    /// exactly this code or short URL comes first.
    pub text: String,
    /// The most links on the page: 50 unless given, and never more than 200.
    pub limit: Option<u32>,
    /// The `next_cursor` of the previous page; empty for the first.
    pub cursor: String,
    /// Only links with this tag, in any letter case.
    pub tag: String,
    /// Only links that are `active`, `scheduled`, `disabled` or `expired`.
    pub state: String,
    /// `newest` first, or for one account's links those with the most `clicks`.
    pub sort: String,
    /// Only links on this short domain.
    #[doc(hidden)]
    pub domain: String,
    /// Only links made at this time or later.
    #[doc(hidden)]
    pub since: String,
    /// For the operator: only the links of the account with this name.
    #[doc(hidden)]
    pub account: String,
    /// Lets `text` be as long as a whole URL.
    #[doc(hidden)]
    pub may_be_long: bool,
}

/// Some of an account's links, and the totals of all that a search selects.
#[doc(hidden)]
#[derive(Debug)]
pub struct NumberedLinks {
    pub links: Vec<Link>,
    pub total: u64,
    /// Known only if they are sorted by clicks.
    pub clicks: u64,
}

impl NumberedLinks {
    /// The most links at a time.
    pub const MOST: u64 = 1000;
}

impl Shortener {
    /// `count` of the caller's links after the first `skipped`. The state in `search` is not read.
    #[doc(hidden)]
    pub async fn own_links_numbered(
        &self,
        caller: &Caller,
        search: &LinkSearch,
        skipped: u64,
        count: u64,
    ) -> Result<Metered<NumberedLinks>> {
        self.as_owner(caller, Scope::Read, |account| async move {
            if count > NumberedLinks::MOST {
                let message = format!("A page holds at most {} links.", NumberedLinks::MOST);
                return Err(invalid("limit", message).into());
            }
            let query = self.narrow(own_links(account), search)?;
            let _turn = self.0.queues.scans.take(caller.holder()).await?;
            let list = query.numbered(self.store(), skipped..skipped.saturating_add(count)).await?;
            let links = list.links.into_iter().map(|record| self.view(caller, record)).collect();
            Ok(NumberedLinks { links, total: list.total, clicks: list.clicks })
        })
        .await
    }

    /// One page of those links of `among` that `search` selects, and the cursor of the next.
    pub(crate) async fn list(
        &self,
        caller: &Caller,
        among: LinkQuery,
        search: &LinkSearch,
    ) -> Result<(Vec<LinkRecord>, Option<String>)> {
        let limit = search.limit.unwrap_or(DEFAULT_PAGE).min(MAX_PAGE);
        if limit == 0 {
            return Err(invalid("limit", "The limit must be at least 1.").into());
        }
        let query = self.narrow(among, search)?;
        let (by_clicks, after) = (query.by_clicks, read_cursor(&search.cursor, query.by_clicks)?);
        let may_read_all = query.search.is_some()
            || query.domain.is_some()
            || query.state.is_some()
            || query.since.is_some()
            || (query.tag.is_some() && (by_clicks || query.account.is_none()));
        let queue = if may_read_all { &self.0.queues.scans } else { &self.0.queues.lists };
        let _turn =
            queue.take(query.account.map_or(Holder::OPERATOR, |it| Holder::account(it.0))).await?;

        let mut found = query.run(self.store(), after, limit + 1).await?;
        if found.is_empty() {
            // An account may have links on a domain where it can make none, so only now is that asked.
            self.domain_for(caller, &search.domain).await?;
        }
        let has_more = found.len() > limit as usize;
        found.truncate(limit as usize);
        let next = found.last().filter(|_| has_more).map(|(at, _)| write_cursor(*at, by_clicks));
        Ok((found.into_iter().map(|(_, link)| link).collect(), next))
    }

    fn narrow(&self, mut query: LinkQuery, search: &LinkSearch) -> Result<LinkQuery, Refusal> {
        let given = |text| Some(trim_pasted(text)).filter(|text: &&str| !text.is_empty());
        if let Some(text) = given(&search.text) {
            let most = if search.may_be_long { MAX_LONG_SEARCH_CHARS } else { MAX_SEARCH_CHARS };
            if text.chars().count() > most {
                let message = format!("A search has at most {most} characters.");
                return Err(invalid("q", message));
            }
            query.first = self.code_named_by(text);
            query.search = Some(Search::new(query.first.as_ref().map_or(text, Code::as_str)));
        }
        query.domain = given(&search.domain).map(|it| self.named_domain(it)).transpose()?;
        query.tag = given(&search.tag).map(Tag::parse).transpose().map_err(|it| it.on("tag"))?;
        query.state =
            (given(&search.state).map(str::parse::<LinkState>).transpose()).map_err(|_| {
                invalid("state", "The state must be active, scheduled, disabled or expired.")
            })?;
        query.since = time::parse_since(&search.since, self.store().now())?;
        query.by_clicks = match &*trim_pasted(&search.sort).to_ascii_lowercase() {
            "" | "newest" => false,
            "clicks" if query.account.is_some() => true,
            "clicks" => {
                return Err(invalid("sort", "Only one account's links are sorted by clicks."));
            }
            _ => return Err(invalid("sort", "The sort must be newest or clicks.")),
        };
        Ok(query)
    }

    /// The code that `text` is, with or without its slash, or that it is the short URL of.
    fn code_named_by(&self, text: &str) -> Option<Code> {
        Code::parse(text.strip_prefix('/').unwrap_or(text)).or_else(|| self.code_in_url(text))
    }
}

/// The links of `account`, without those that it deleted.
pub(crate) fn own_links(account: &AccountRecord) -> LinkQuery {
    LinkQuery { account: Some(account.id), without_deleted: true, ..Default::default() }
}

/// A link's id, and in the order of clicks `<clicks>.<id>`.
fn write_cursor(at: Position, by_clicks: bool) -> String {
    if by_clicks { format!("{}.{}", at.clicks, at.id) } else { at.id.to_string() }
}

fn read_cursor(text: &str, by_clicks: bool) -> Result<Option<Position>, Refusal> {
    let text = trim_pasted(text);
    if text.is_empty() {
        return Ok(None);
    }
    let read = || {
        let (clicks, id) = if by_clicks { text.split_once('.')? } else { ("0", text) };
        Some(Position { clicks: clicks.parse().ok()?, id: id.parse().ok()? })
    };
    read().map(Some).ok_or_else(bad_cursor)
}

pub(crate) fn bad_cursor() -> Refusal {
    invalid("cursor", "The cursor must be the next_cursor of an earlier page.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_cursor_reads_back_in_its_own_order_alone(clicks: i64, id: i64) {
            let at = Position { clicks, id };
            prop_assert_eq!(read_cursor(&write_cursor(at, true), true), Ok(Some(at)));
            prop_assert_eq!(read_cursor(&write_cursor(at, false), false), Ok(Some(Position { clicks: 0, id })));
            for by_clicks in [true, false] {
                prop_assert!(read_cursor(&write_cursor(at, by_clicks), !by_clicks).is_err());
            }
        }
    }
}

//! Finding links.

use shorthop_domain::{
    Code, Host, Resolution, ShortPath, View, Visitor, parse_web_url, resolve, trim_pasted,
};
use shorthop_storage::{AccountId, LinkId, LinkRecord};

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::views::{Link, LinkPage, Standing};
use crate::{Caller, Metered, Shortener};

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;
const MAX_SEARCH_CHARS: usize = 200;

/// Which page of links to list.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkSearch {
    /// Only links whose code or destination contains this, in any letter case.
    pub text: String,
    /// The most links on the page: 50 unless given, and never more than 200.
    pub limit: Option<u32>,
    /// The `next_cursor` of the previous page; empty for the first.
    pub cursor: String,
}

impl Shortener {
    /// An active link, by its code or any spelling of its short URL. This is never a click.
    pub async fn lookup(&self, caller: &Caller, link: &str) -> Result<Metered<Link>> {
        let spent = self.spend(caller, Activity::Lookup).await?;
        let found = self.find_active(link).await;
        spent.on(found.map(|record| self.view(caller, record)))
    }

    /// The code in a bare code or in one of our short URLs.
    pub(crate) fn code_in(&self, text: &str) -> Option<Code> {
        let text = trim_pasted(text);
        let as_url = || Some(self.short_base().short_path(&parse_web_url(text).ok()?)?.code());
        let as_path =
            || Some(ShortPath::parse(&format!("/{}", text.trim_start_matches('/')))?.code());
        Code::parse(text).or_else(as_url).or_else(as_path)
    }

    pub(crate) async fn find(&self, link: &str) -> Result<Option<LinkRecord>> {
        let Some(code) = self.code_in(link) else { return Ok(None) };
        Ok(self.store().link(&code).await?)
    }

    /// A link that strangers may see.
    pub(crate) async fn find_active(&self, link: &str) -> Result<LinkRecord> {
        let found = self.find(link).await?;
        let (visitor, now) = (Visitor::asking_for(View::Preview), self.store().now());
        let shown = found.filter(|link| resolve(link.as_link(), visitor, now) == Resolution::Show);
        shown.ok_or_else(Error::no_such_link)
    }

    /// One account's links, or everyone's, newest first.
    pub(crate) async fn list(
        &self,
        caller: &Caller,
        account: Option<AccountId>,
        search: &LinkSearch,
    ) -> Result<LinkPage> {
        let limit = search.limit.unwrap_or(DEFAULT_PAGE).min(MAX_PAGE);
        if limit == 0 {
            return Err(Error::invalid("limit", "The limit must be at least 1."));
        }
        let before = match trim_pasted(&search.cursor) {
            "" => None,
            cursor => Some(LinkId(cursor.parse().map_err(|_| {
                Error::invalid("cursor", "The cursor must be the next_cursor of an earlier page.")
            })?)),
        };
        let text = trim_pasted(&search.text);
        if text.chars().count() > MAX_SEARCH_CHARS {
            return Err(Error::invalid(
                "q",
                format!("A search has at most {MAX_SEARCH_CHARS} characters."),
            ));
        }
        let _turn = if text.is_empty() { None } else { self.0.searches.acquire().await.ok() };

        let mut records = Vec::new();
        for text in self.spellings(text) {
            records = self.store().list_links(account, &text, before, limit + 1).await?;
            if !records.is_empty() {
                break;
            }
        }
        let has_more = records.len() > limit as usize;
        records.truncate(limit as usize);
        let next_cursor = records.last().filter(|_| has_more).map(|last| last.id.0.to_string());
        let links = records.into_iter().map(|record| self.view(caller, record)).collect();
        Ok(LinkPage { links, next_cursor })
    }

    /// How `text` may stand in a stored link, the likeliest first. A pasted short URL means its
    /// code, and each part of a destination has an encoding of its own.
    fn spellings(&self, text: &str) -> Vec<String> {
        let url = parse_web_url(text).ok();
        if let Some(path) = url.as_ref().and_then(|url| self.short_base().short_path(url)) {
            return vec![path.key().to_owned()];
        }
        let text = text.strip_prefix('/').filter(|it| Code::parse(it).is_some()).unwrap_or(text);
        let in_path = percent_encoding::utf8_percent_encode(text, AS_STORED).to_string();
        let in_query = in_path.replace('\'', "%27");
        let whole = match url {
            Some(url) if text.contains("://") => {
                Some(url.as_str().trim_end_matches('/').to_owned())
            }
            _ if text.is_ascii() => None,
            _ => Host::parse(text).ok().map(|host| host.to_string()),
        };
        let mut spellings: Vec<String> = [in_path, in_query].into_iter().chain(whole).collect();
        spellings.dedup();
        spellings
    }

    pub(crate) fn view(&self, caller: &Caller, record: LinkRecord) -> Link {
        let is_owner = caller.account().is_some_and(|account| record.account == Some(account.id));
        let standing = (is_owner || caller.is_admin()).then(|| Standing {
            state: record.state(self.store().now()),
            expires_at: record.expires_at,
        });
        let short_url = format!("{}/{}", self.short_base(), record.code);
        Link {
            id: format!("lnk_{}", record.code),
            qr_url: format!("{short_url}/qr"),
            preview_url: format!("{short_url}+"),
            short_url,
            code: record.code,
            url: record.url,
            clicks: record.clicks,
            created_at: record.created_at,
            standing,
        }
    }
}

const AS_STORED: &percent_encoding::AsciiSet =
    &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

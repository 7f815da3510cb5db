//! Finding one link, and showing it to a caller.

use std::collections::BTreeSet;

use shorthop_domain::{
    Cause, Code, Resolution, ShortPath, View, Visitor, parse_web_url, resolve, trim_pasted,
};
use shorthop_storage::LinkRecord;

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::views::{Labels, Link, Standing};
use crate::{Caller, Metered, Shortener};

impl Shortener {
    /// An active link, by its code or any spelling of its short URL. This is never a click.
    pub async fn lookup(&self, caller: &Caller, link: &str) -> Result<Metered<Link>> {
        let spent = self.spend(caller, Activity::Lookup).await?;
        let found = self.find_active(caller, link).await;
        spent.on(found.map(|record| self.view(caller, record)))
    }

    /// The code in a bare code or in one of our short URLs.
    pub(crate) fn code_in(&self, text: &str) -> Option<Code> {
        let text = trim_pasted(text);
        let as_path =
            || Some(ShortPath::parse(&format!("/{}", text.trim_start_matches('/')))?.code());
        Code::parse(text).or_else(|| self.code_in_url(text)).or_else(as_path)
    }

    /// The code in one of our short URLs.
    pub(crate) fn code_in_url(&self, text: &str) -> Option<Code> {
        self.own_code(&parse_web_url(text).ok()?)
    }

    pub(crate) async fn find(&self, link: &str) -> Result<Option<LinkRecord>> {
        let Some(code) = self.code_in(link) else { return Ok(None) };
        Ok(self.store().link(&code).await?)
    }

    /// A link that strangers may see.
    pub(crate) async fn find_active(&self, caller: &Caller, link: &str) -> Result<LinkRecord> {
        let _turn = self.0.queues.lookups.take(caller.holder()).await?;
        let found = self.find(link).await?;
        let (visitor, now) = (Visitor::asking_for(View::Preview), self.store().now());
        let shown = found.filter(|link| resolve(link.as_link(), visitor, now) == Resolution::Show);
        shown.ok_or_else(Error::no_such_link)
    }

    pub(crate) async fn held_by(&self, link: &LinkRecord) -> Result<Vec<Cause>> {
        let holds = self.store().holds(link.id).await?;
        Ok(Vec::from_iter(BTreeSet::from_iter(holds.iter().map(|hold| hold.cause))))
    }

    pub(crate) fn view(&self, caller: &Caller, record: LinkRecord) -> Link {
        let is_owner = caller.account().is_some_and(|account| record.account == Some(account.id));
        let sees_all = is_owner || caller.is_admin();
        let standing = sees_all.then(|| Standing {
            state: record.state(self.store().now()),
            expires_at: record.expires_at,
        });
        let short_url = record.full_code().short_url(self.short_base());
        let domain = record.domain.map(|domain| domain.to_string());
        let at_domain = domain.as_ref().map(|domain| format!("@{domain}")).unwrap_or_default();
        Link {
            id: format!("lnk_{}{at_domain}", record.code),
            qr_url: format!("{short_url}/qr"),
            preview_url: format!("{short_url}+"),
            short_url,
            code: record.code,
            domain,
            url: record.url,
            clicks: record.clicks,
            created_at: record.created_at,
            standing,
            labels: sees_all.then(|| Labels::new(record.labels)),
            owner: None,
        }
    }
}

//! Bringing existing links into line with the feeds and the operator's rules, in bounded steps.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use shorthop_domain::{Cause, Destination, RuleKind, Rules, Subject, host_and_parents};
use shorthop_storage::{Hold, HostScan, LinkId};

use crate::Shortener;
use crate::error::Result;
use crate::lists::Lists;

/// The rest between two writes, in which another process gets SQLite's lock.
const PAUSE: Duration = Duration::from_millis(15);

/// A hold's subject is part of an index entry, which PostgreSQL limits to about 2,700 bytes.
const MAX_SUBJECT_BYTES: usize = 2000;

/// The feeds and rules as of one version, and what follows from them.
pub(crate) struct Judge {
    version: i64,
    lists: Arc<Lists>,
    rules: Rules,
    blocks: HashSet<String>,
    hosts_with_blocked_pages: HashSet<String>,
}

impl Shortener {
    pub(crate) async fn judge(&self) -> Result<Judge> {
        let version = self.store().safety_version().await?;
        let lists = self.0.lists.refresh(self.store()).await?;
        let records = self.store().rules().await?;
        let rules = records.iter().map(|rule| (rule.kind, rule.key.clone())).collect();
        let blocks = records.iter().filter(|rule| rule.kind == RuleKind::Block);
        let pages = blocks.clone().filter_map(|rule| Destination::parse_stored(&rule.subject).ok());
        Ok(Judge {
            version,
            lists,
            rules,
            hosts_with_blocked_pages: pages.map(|page| page.host().to_owned()).collect(),
            blocks: blocks.map(|rule| rule.key.clone()).collect(),
        })
    }

    /// Holds the links to `domain`, or to anywhere, that are listed or blocked. Says how many that
    /// disabled.
    pub(crate) async fn hold_condemned(&self, domain: Option<&str>) -> Result<u64> {
        let (mut judge, mut scan) = (self.judge().await?, self.store().scan_hosts(domain));
        let mut disabled = 0;
        while judge.condemns_anything()
            && let Some(holds) = self.next_holds(&judge, &mut scan).await?
        {
            if !holds.is_empty() {
                disabled += self.store().hold_all(holds).await?;
                tokio::time::sleep(PAUSE).await;
            }
            self.keep_current(&mut judge).await?;
        }
        Ok(disabled)
    }

    /// Lifts the holds whose cause has gone away. Says how many links that restored.
    pub(crate) async fn release_cleared(&self) -> Result<u64> {
        let mut judge = self.judge().await?;
        let (mut after, mut restored) = (None, 0);
        loop {
            let mut holds = self.store().holds_after(after).await?;
            let Some(last) = holds.last() else { return Ok(restored) };
            after = Some(last.link);
            self.keep_current(&mut judge).await?;
            holds.retain(|hold| !judge.upholds(hold));
            if !holds.is_empty() {
                restored += self.store().release_all(holds).await?;
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    /// How many links that no cause holds would be disabled by blocking `subject`.
    pub(crate) async fn count_exposed(&self, subject: &Subject) -> Result<u64> {
        let mut scan = self.store().scan_hosts(Some(subject.host()));
        let (key, mut exposed) = (subject.key(), 0);
        while let Some(groups) = scan.next().await? {
            let ids: Vec<LinkId> = groups.into_iter().flat_map(|(_, ids)| ids).collect();
            let links = self.store().links(&ids).await?;
            let covered = |url: &str| {
                matches!(subject, Subject::Host(_)) || page_key(url).as_ref() == Some(&key)
            };
            exposed += links.iter().filter(|link| !link.held && covered(&link.url)).count() as u64;
        }
        Ok(exposed)
    }

    async fn next_holds(&self, judge: &Judge, scan: &mut HostScan) -> Result<Option<Vec<Hold>>> {
        let Some(groups) = scan.next().await? else { return Ok(None) };
        let (mut holds, mut last_is_clean) = (Vec::new(), true);
        for (host, ids) in groups {
            let causes = judge.causes_against(&host);
            for (cause, subject) in &causes {
                holds.extend(ids.iter().map(|&id| Hold::new(id, *cause, *subject)));
            }
            let has_blocked_pages = judge.hosts_with_blocked_pages.contains(&host);
            if has_blocked_pages {
                for link in self.store().links(&ids).await? {
                    let blocked = page_key(&link.url).filter(|key| judge.blocks.contains(key));
                    holds.extend(blocked.map(|key| Hold::new(link.id, Cause::Block, key)));
                }
            }
            last_is_clean = causes.is_empty() && !has_blocked_pages;
        }
        if last_is_clean {
            scan.skip_rest_of_host();
        }
        Ok(Some(holds))
    }

    /// A long sweep must not undo what the operator decided while it ran.
    async fn keep_current(&self, judge: &mut Judge) -> Result<()> {
        if self.store().safety_version().await? != judge.version {
            *judge = self.judge().await?;
        }
        Ok(())
    }
}

impl Judge {
    /// Each cause that holds every link to `host`, with its subject.
    fn causes_against<'h>(&self, host: &'h str) -> Vec<(Cause, &'h str)> {
        let listed = self.lists.blocklist.lists_host(host) && !self.rules.allows(host);
        let blocks = host_and_parents(host).filter(|zone| self.blocks.contains(*zone));
        blocks
            .map(|zone| (Cause::Block, zone))
            .chain(listed.then_some((Cause::Feed, host)))
            .collect()
    }

    /// The causes against its host, or else those against this one page of it.
    pub(crate) fn causes_against_page(&self, page: &Destination) -> Vec<(Cause, String)> {
        let of_host = self.causes_against(page.host());
        if !of_host.is_empty() {
            return of_host.into_iter().map(|(cause, host)| (cause, host.to_owned())).collect();
        }
        let blocked =
            Some(Subject::Page(page.clone()).key()).filter(|key| self.blocks.contains(key));
        let listed = (self.lists.blocklist.lists(page) && !self.rules.allows(page.host()))
            .then(|| [page.to_string(), page.page()])
            .and_then(|urls| urls.into_iter().find(|url| url.len() <= MAX_SUBJECT_BYTES));
        let causes = [blocked.map(|key| (Cause::Block, key)), listed.map(|url| (Cause::Feed, url))];
        causes.into_iter().flatten().collect()
    }

    fn condemns_anything(&self) -> bool {
        !(self.blocks.is_empty() && self.lists.blocklist.is_empty())
    }

    fn upholds(&self, hold: &Hold) -> bool {
        match hold.cause {
            Cause::Block => self.blocks.contains(&hold.subject),
            Cause::Feed | Cause::Report => {
                let page = Destination::parse_stored(&hold.subject).ok();
                let host = page.as_ref().map_or(hold.subject.as_str(), Destination::host);
                let lists_page = page.as_ref().is_some_and(|it| self.lists.blocklist.lists(it));
                (lists_page || self.lists.may_list(host)) && !self.rules.allows(host)
            }
            _ => true,
        }
    }
}

fn page_key(url: &str) -> Option<String> {
    Destination::parse_stored(url).ok().map(|page| Subject::Page(page).key())
}

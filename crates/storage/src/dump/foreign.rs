//! Adding links that come from another shortener, or from a list.

use std::collections::{BTreeSet, HashMap};

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Code, Destination, DomainName, LinkLabels, LinkOptions, Quota};

use super::link_rows::{self, Digest, Totals};
use super::occupants::{Occupants, make_room_for};
use super::{Loader, Occupant, Place};
use crate::accounts::Usage;
use crate::create::insert::MAX_ROUNDS;
use crate::database::{Connection, LIST_LENGTH};
use crate::error::{Error, Result};
use crate::links::{NewLink, StoredLink, stored_links};
use crate::schema::links;
use crate::{AccountId, AccountRecord, LinkRecord, changes, domains};

/// A link to add. It has no owner.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are the columns")]
pub struct ForeignLink {
    /// With a code, it is never given to someone who shortens the same destination. Without one,
    /// it gets a random code, and is found again by its destination.
    pub code: Option<Code>,
    pub destination: Destination,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub clicks: u64,
}

/// A [`ForeignLink`] with all that a link can have.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct ImportedLink {
    pub code: Option<Code>,
    /// Where a random code goes.
    pub domain: Option<DomainName>,
    pub destination: Destination,
    pub created_at: Timestamp,
    pub options: LinkOptions,
    pub labels: LinkLabels,
    pub clicks: u64,
    pub bots: u64,
}

/// The indices of the links that a transaction left out.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct LeftOut {
    /// Their place was taken.
    pub displaced: Vec<usize>,
    /// Those at the end for which the quota did not last.
    pub withheld: usize,
}

impl Loader {
    /// For each link, the destination of the stored one that has its place, if any has.
    pub async fn occupants(&mut self, links: &[&ForeignLink]) -> Result<Vec<Option<String>>> {
        let links = Vec::from_iter(links.iter().map(|&link| ImportedLink::from(link.clone())));
        let urls = self.places(&links, None).await?.into_iter().map(|place| match place {
            Place::Taken(link) => Some(link.url),
            Place::Free | Place::FreeIfExact => None,
        });
        Ok(urls.collect())
    }

    /// Adds links in one transaction, and gives the indices of those whose place was taken.
    pub async fn add(&mut self, links: Vec<ForeignLink>) -> Result<Vec<usize>> {
        let links = Vec::from_iter(links.into_iter().map(ImportedLink::from));
        Ok(self.add_for(&links, None, None).await?.displaced)
    }
}

#[doc(hidden)]
impl Loader {
    /// What each of these links of `owner` finds in its place.
    pub async fn places(
        &mut self,
        links: &[impl AsRef<ImportedLink>],
        owner: Option<&AccountRecord>,
    ) -> Result<Vec<Place>> {
        let links = || links.iter().map(AsRef::as_ref);
        let codes = Vec::from_iter(links().filter_map(|link| link.code.clone()));
        let digests = links().filter_map(|link| link.digest(owner)).collect();
        let found = self.run(false, move |db| {
            Box::pin(async move {
                Ok((Occupants::load(db, &codes).await?, link_rows::in_use(db, digests).await?))
            })
        });
        let (occupants, digests) = found.await?;
        let place = |link: &ImportedLink| match &link.code {
            Some(code) => occupants.place(code),
            None if link.digest(owner).is_some_and(|digest| digests.contains(&digest)) => {
                let (url, account) = (link.destination.to_string(), owner.map(|it| it.id));
                Place::Taken(Occupant { code: String::new(), url, account, is_exact: false })
            }
            None => Place::Free,
        };
        Ok(links().map(place).collect())
    }

    /// The link that each of `codes` names.
    pub async fn links(&mut self, codes: &[&Code]) -> Result<Vec<Option<LinkRecord>>> {
        let branded = codes.iter().filter(|code| code.domain().is_some());
        let keys = codes.iter().map(|code| code.key()).chain(branded.map(|code| code.exact_key()));
        let keys = Vec::from_iter(keys);
        let found = self.run(false, move |db| {
            Box::pin(async move {
                let mut found = HashMap::new();
                for chunk in keys.chunks(LIST_LENGTH) {
                    let query = stored_links().filter(links::code_key.eq_any(chunk));
                    let rows = db.load::<_, StoredLink>(query).await?.into_iter();
                    found.extend(rows.map(|it| (it.row.code_key.clone(), LinkRecord::from(it))));
                }
                Ok(found)
            })
        });
        let found = found.await?;
        let link = |code: &&Code| match found.get(&code.key())? {
            link if link.options.answers_to(code) => Some(link.clone()),
            _ => found.get(&code.exact_key()).cloned(),
        };
        Ok(codes.iter().map(link).collect())
    }

    /// Adds links in one transaction, as many as `quota` of their owner lasts for.
    pub async fn add_for(
        &mut self,
        links: &[impl AsRef<ImportedLink>],
        owner: Option<&AccountRecord>,
        quota: Option<Quota>,
    ) -> Result<LeftOut> {
        if links.is_empty() {
            return Ok(LeftOut::default());
        }
        let links = || links.iter().map(AsRef::as_ref);
        let rows = Rows {
            links: links().map(|link| link.to_new(owner)).collect(),
            totals: links().map(|link| [link.clicks, link.bots]).collect(),
            domains: links().filter_map(|link| link.domain.clone()).collect(),
            has_exact: links().any(|link| link.options.only_spelling.is_some()),
        };
        let (charge, now) = (owner.map(|it| it.id).zip(quota), self.store.now());
        self.run(true, move |db| Box::pin(rows.add(db, charge, now))).await
    }
}

struct Rows {
    links: Vec<NewLink>,
    totals: Vec<Totals>,
    domains: BTreeSet<DomainName>,
    has_exact: bool,
}

impl Rows {
    async fn add(
        mut self,
        db: &mut Connection,
        charge: Option<(AccountId, Quota)>,
        now: Timestamp,
    ) -> Result<LeftOut> {
        if self.has_exact {
            changes::lock(db).await?;
        }
        if domains::keep(db, self.domains.iter().collect()).await?.len() < self.domains.len() {
            return Err(Error::query("a branded domain was removed during the import"));
        }
        let Some((account, quota)) = charge else {
            return Ok(LeftOut { displaced: self.insert(db).await?, withheld: 0 });
        };
        let ((mut usage, _), wanted) = (Usage::lock(db, account, now).await?, self.links.len());
        self.links.retain(|_| usage.spend(quota, 1));
        let withheld = wanted - self.links.len();
        let displaced = self.insert(db).await?;
        displaced.iter().for_each(|_| usage.refund_one());
        usage.save(db, account).await?;
        Ok(LeftOut { displaced, withheld })
    }

    /// A link goes round again with another random code, or with its exact key.
    async fn insert(self, db: &mut Connection) -> Result<Vec<usize>> {
        let Self { mut links, mut totals, .. } = self;
        let (mut indices, mut displaced) = (Vec::from_iter(0..links.len()), Vec::new());
        for collisions in 1..MAX_ROUNDS {
            let ids = link_rows::insert(db, &mut links, &totals).await?;
            let tried = itertools::izip!(ids, indices.drain(..), links.drain(..), totals.drain(..));
            let left: Vec<_> = tried.filter(|(id, ..)| id.is_none()).collect();
            let digests = left.iter().filter_map(|(_, _, link, _)| link.row.reuse_digest.clone());
            let in_use = link_rows::in_use(db, digests.collect()).await?;
            for (_, index, mut link, total) in left {
                let (code, row) = (link.row.full_code(), &mut link.row);
                if row.reuse_digest.as_ref().is_some_and(|digest| !in_use.contains(digest)) {
                    row.set_code(&Code::random(&mut rand::rng(), collisions).on(code.domain()));
                } else if row.is_exact() && collisions == 1 && make_room_for(db, &code).await? {
                    row.code_key = code.exact_key();
                } else {
                    displaced.push(index);
                    continue;
                }
                indices.push(index);
                links.push(link);
                totals.push(total);
            }
            if links.is_empty() {
                return Ok(displaced);
            }
        }
        Err(Error::query("no free random code was found"))
    }
}

impl ImportedLink {
    fn digest(&self, owner: Option<&AccountRecord>) -> Option<Digest> {
        let (owner, domain) = (owner.map(|it| it.name.as_str()), self.domain.as_ref());
        let digest = || self.options.reuse_digest(owner, domain, &self.destination).into();
        self.code.is_none().then(digest)
    }

    fn to_new(&self, owner: Option<&AccountRecord>) -> NewLink {
        let random = || Code::random(&mut rand::rng(), 0).on(self.domain.as_ref());
        let code = self.code.clone().unwrap_or_else(random);
        let mut link = NewLink::new(&code, &self.destination, &self.options, self.created_at);
        (link.row.reuse_digest, link.row.account_id) =
            (self.digest(owner), owner.map(|it| it.id.0));
        link.set_labels(self.labels.clone());
        link
    }
}

impl AsRef<Self> for ImportedLink {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl From<ForeignLink> for ImportedLink {
    fn from(
        ForeignLink { code, destination, created_at, expires_at, clicks }: ForeignLink,
    ) -> Self {
        let (options, labels) = (LinkOptions::NONE.expiring(expires_at), LinkLabels::default());
        let domain = code.as_ref().and_then(Code::domain).cloned();
        Self { code, domain, destination, created_at, options, labels, clicks, bots: 0 }
    }
}

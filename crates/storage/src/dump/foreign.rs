//! Adding links that come from another shortener, or from a list.

use jiff::Timestamp;
use shorthop_domain::{Code, Destination, LinkOptions};

use super::Loader;
use super::link_rows::{self, Digest, Totals};
use crate::create::insert::MAX_ROUNDS;
use crate::database::Connection;
use crate::error::{Error, Result};
use crate::links::NewLink;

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

impl Loader {
    /// For each link, the destination of the stored one that has its place, if any has.
    pub async fn occupants(&mut self, links: &[&ForeignLink]) -> Result<Vec<Option<String>>> {
        let keys = links.iter().filter_map(|link| link.code.as_ref()).map(Code::key).collect();
        let digests = links.iter().filter_map(|link| link.digest()).collect();
        let found = self.run(false, move |db| {
            Box::pin(async move {
                Ok((link_rows::urls(db, keys).await?, link_rows::in_use(db, digests).await?))
            })
        });
        let (urls, digests) = found.await?;
        let occupant = |link: &ForeignLink| match &link.code {
            Some(code) => urls.get(&code.key()).cloned(),
            None => digests.contains(&link.digest()?).then(|| link.destination.to_string()),
        };
        Ok(links.iter().copied().map(occupant).collect())
    }

    /// Adds links in one transaction, and gives the indices of those whose place was taken.
    pub async fn add(&mut self, links: Vec<ForeignLink>) -> Result<Vec<usize>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let totals = links.iter().map(|link| [link.clicks, 0]).collect();
        let links = links.into_iter().map(ForeignLink::into_new).collect();
        self.run(true, move |db| Box::pin(insert(db, links, totals))).await
    }
}

/// A link whose random code is taken goes round again with another.
async fn insert(
    db: &mut Connection,
    mut links: Vec<NewLink>,
    mut totals: Vec<Totals>,
) -> Result<Vec<usize>> {
    let (mut indices, mut displaced) = (Vec::from_iter(0..links.len()), Vec::new());
    for collisions in 1..MAX_ROUNDS {
        let ids = link_rows::insert(db, &mut links, &totals).await?;
        let tried = itertools::izip!(ids, indices.drain(..), links.drain(..), totals.drain(..));
        let left: Vec<_> = tried.filter(|(id, ..)| id.is_none()).collect();
        let digests = left.iter().filter_map(|(_, _, link, _)| link.row.reuse_digest.clone());
        let in_use = link_rows::in_use(db, digests.collect()).await?;
        for (_, index, mut link, total) in left {
            if link.row.reuse_digest.as_ref().is_none_or(|digest| in_use.contains(digest)) {
                displaced.push(index);
            } else {
                link.row.set_code(&Code::random(&mut rand::rng(), collisions));
                indices.push(index);
                links.push(link);
                totals.push(total);
            }
        }
        if links.is_empty() {
            return Ok(displaced);
        }
    }
    Err(Error::query("no free random code was found"))
}

impl ForeignLink {
    fn options(&self) -> LinkOptions {
        LinkOptions::NONE.expiring(self.expires_at)
    }

    fn digest(&self) -> Option<Digest> {
        self.code
            .is_none()
            .then(|| self.options().reuse_digest(None, None, &self.destination).into())
    }

    fn into_new(self) -> NewLink {
        let (options, digest) = (self.options(), self.digest());
        let code = self.code.unwrap_or_else(|| Code::random(&mut rand::rng(), 0));
        let mut link = NewLink::new(&code, &self.destination, &options, self.created_at);
        link.row.reuse_digest = digest;
        link
    }
}

//! Adding links that come from another shortener, or from a list.

use jiff::Timestamp;
use shorthop_domain::{Code, Destination};

use super::Loader;
use super::link_rows::{self, Digest, LinkRow};
use crate::create::placing::MAX_ROUNDS;
use crate::database::Connection;
use crate::error::{Error, Result};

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
        let rows = links.into_iter().map(ForeignLink::into_row).collect();
        self.run(true, move |db| Box::pin(place(db, rows))).await
    }
}

async fn place(db: &mut Connection, mut rows: Vec<LinkRow>) -> Result<Vec<usize>> {
    let (mut indices, mut displaced) = (Vec::from_iter(0..rows.len()), Vec::new());
    for collisions in 1..MAX_ROUNDS {
        let ids = link_rows::insert(db, &rows).await?;
        let left = indices.drain(..).zip(rows.drain(..)).zip(ids).filter(|(_, id)| id.is_none());
        let left: Vec<(usize, LinkRow)> = left.map(|(row, _)| row).collect();
        let digests = left.iter().filter_map(|(_, row)| row.digest).collect();
        let in_use = link_rows::in_use(db, digests).await?;
        for (index, row) in left {
            if row.digest.is_none_or(|digest| in_use.contains(&digest)) {
                displaced.push(index);
            } else {
                let code = Code::random(&mut rand::rng(), collisions);
                indices.push(index);
                rows.push(LinkRow { key: code.key(), code, ..row });
            }
        }
        if rows.is_empty() {
            return Ok(displaced);
        }
    }
    Err(Error::query("no free random code was found"))
}

impl ForeignLink {
    fn digest(&self) -> Option<Digest> {
        self.code.is_none().then(|| self.destination.reuse_digest(None, self.expires_at))
    }

    fn into_row(self) -> LinkRow {
        let digest = self.digest();
        let Self { code, destination, created_at, expires_at, clicks } = self;
        let code = code.unwrap_or_else(|| Code::random(&mut rand::rng(), 0));
        let (key, totals) = (code.key(), [clicks, 0]);
        LinkRow { code, key, destination, digest, account: None, created_at, expires_at, totals }
    }
}

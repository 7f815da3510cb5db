//! Disabling and restoring links. Each cause has its own hold, so lifting one lifts no other.

use std::collections::HashSet;

use diesel::prelude::*;
use shorthop_domain::{Action, Cause, Coverage, Destination, Subject};

use crate::database::{Connection, Insert, LIST_LENGTH, Value};
use crate::editor::{Author, Editor, Event};
use crate::error::Result;
use crate::links::{end_reuse, is_erased};
use crate::schema::{holds, named};
use crate::{LinkId, Store};

/// One reason why one link is disabled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hold {
    /// The link.
    pub link: LinkId,
    /// Who or what holds it.
    pub cause: Cause,
    /// The listed host or URL, or the block's key; empty for a person's decision.
    pub subject: String,
}

impl Hold {
    /// A hold on `link`.
    pub fn new(link: LinkId, cause: Cause, subject: impl Into<String>) -> Self {
        Self { link, cause, subject: subject.into() }
    }

    pub(crate) fn event(&self, action: Action) -> Event {
        let detail = detail_of(&self.subject).to_owned();
        Event { link: self.link, action, cause: self.cause, detail }
    }
}

/// What the history says of a hold's subject. A page's key is a digest, which would tell nothing.
pub(crate) fn detail_of(subject: &str) -> &str {
    if Coverage::is_of_page(subject) {
        "this URL"
    } else {
        Coverage::prefix_in(subject).unwrap_or(subject)
    }
}

impl Store {
    /// Holds one link. While the hold lasts, new links may not lead to `refused`.
    ///
    /// With nothing refused, the destination can be shortened again, and gets a new link.
    pub async fn hold(&self, hold: Hold, refused: Option<Destination>) -> Result<()> {
        self.editor(None).hold(hold, refused).await
    }

    /// Adds those of `wanted` that are not in place, and says how many links had no hold before.
    pub async fn hold_all(&self, wanted: Vec<Hold>) -> Result<u64> {
        self.editor(None).hold_all(wanted).await
    }

    /// Lifts these holds, and says how many of their links now have none.
    pub async fn release_all(&self, lifted: Vec<Hold>) -> Result<u64> {
        self.editor(None).release_all(lifted).await
    }

    /// The holds on one link.
    pub async fn holds(&self, link: LinkId) -> Result<Vec<Hold>> {
        self.database.read(move |db| Box::pin(of_links(db, vec![link.0]))).await
    }

    /// All holds of the next 500 held links after `after`, by link. Empty at the end.
    pub async fn holds_after(&self, after: Option<LinkId>) -> Result<Vec<Hold>> {
        let later = holds::table.filter(holds::link_id.gt(after.map_or(0, |id| id.0)));
        let query = later.select(holds::link_id).distinct().order(holds::link_id).limit(500);
        self.database
            .read(move |db| {
                Box::pin(async move {
                    let links = db.load(query).await?;
                    of_links(db, links).await
                })
            })
            .await
    }
}

/// The same as on [`Store`], with the actor in the history.
impl Editor<'_> {
    pub async fn hold(&self, hold: Hold, refused: Option<Destination>) -> Result<()> {
        let refuses = refused.map(|page| Subject::Page(page).key());
        self.write(move |db, author| {
            Box::pin(async move {
                if hold.cause != Cause::Owner && is_erased(db, hold.link).await? {
                    return Ok(());
                }
                if refuses.is_none() {
                    db.execute(end_reuse(hold.link)).await?;
                }
                let row =
                    holds::table.find((hold.link.0, hold.cause.as_str(), hold.subject.clone()));
                let update = diesel::update(row).set(holds::refuses.eq(refuses.clone()));
                if db.execute(update).await? == 0 {
                    insert(db, author, &[hold], refuses.as_deref()).await?;
                }
                Ok(())
            })
        })
        .await
    }

    pub async fn hold_all(&self, wanted: Vec<Hold>) -> Result<u64> {
        // A sweep mostly finds its holds in place, and then takes no write lock.
        let missing = self.store.database.read(move |db| Box::pin(not_in_place(db, wanted)));
        let (wanted, _) = missing.await?;
        if wanted.is_empty() {
            return Ok(0);
        }
        self.write(move |db, author| {
            Box::pin(async move { Ok(add_missing(db, author, wanted).await?.1) })
        })
        .await
    }

    pub async fn release_all(&self, lifted: Vec<Hold>) -> Result<u64> {
        if lifted.is_empty() {
            return Ok(0);
        }
        self.write(move |db, author| {
            Box::pin(async move {
                let mut events = Vec::new();
                for hold in lifted.into_iter().filter(|hold| hold.cause != Cause::Erasure) {
                    let event = hold.event(Action::Released);
                    let row = holds::table.find((hold.link.0, hold.cause.as_str(), hold.subject));
                    if db.execute(diesel::delete(row)).await? > 0 {
                        events.push(event);
                    }
                }
                author.record(db, &events).await?;
                let mut freed: HashSet<LinkId> = events.iter().map(|event| event.link).collect();
                for remaining in of_links(db, freed.iter().map(|id| id.0).collect()).await? {
                    freed.remove(&remaining.link);
                }
                Ok(freed.len() as u64)
            })
        })
        .await
    }
}

pub(crate) async fn of_links(db: &mut Connection, links: Vec<i64>) -> Result<Vec<Hold>> {
    let mut found = Vec::new();
    for chunk in links.chunks(LIST_LENGTH) {
        let query = holds::table
            .filter(holds::link_id.eq_any(chunk.to_vec()))
            .order(holds::link_id)
            .select((holds::link_id, holds::cause, holds::subject));
        for (link, cause, subject) in db.load::<_, (i64, String, String)>(query).await? {
            found.push(Hold::new(LinkId(link), named(&cause)?, subject));
        }
    }
    Ok(found)
}

/// Says how many holds it added, and how many of their links had none.
pub(crate) async fn add_missing(
    db: &mut Connection,
    author: &Author,
    wanted: Vec<Hold>,
) -> Result<(usize, u64)> {
    let (new, newly_disabled) = not_in_place(db, wanted).await?;
    insert(db, author, &new, None).await?;
    Ok((new.len(), newly_disabled))
}

/// Those of `wanted` that are missing, and how many of their links have no hold at all. An erased
/// link misses none: a hold's subject would tell where it led.
async fn not_in_place(db: &mut Connection, mut wanted: Vec<Hold>) -> Result<(Vec<Hold>, u64)> {
    let existing = of_links(db, wanted.iter().map(|hold| hold.link.0).collect()).await?;
    let mut held: HashSet<LinkId> = existing.iter().map(|hold| hold.link).collect();
    let mut in_place: HashSet<Hold> = existing.into_iter().collect();
    wanted.retain(|hold| !in_place.contains(&Hold::new(hold.link, Cause::Erasure, "")));
    wanted.retain(|hold| in_place.insert(hold.clone()));
    let unheld = wanted.iter().filter(|hold| held.insert(hold.link)).count();
    Ok((wanted, unheld as u64))
}

async fn insert(
    db: &mut Connection,
    author: &Author,
    new: &[Hold],
    refuses: Option<&str>,
) -> Result<()> {
    Insert { into: "holds (link_id, cause, subject, refuses, created_at)", then: "" }
        .run(db, new, |hold| {
            let [cause, subject] = [hold.cause.as_str(), &hold.subject].map(Value::from);
            [hold.link.0.into(), cause, subject, Value::Text(refuses), author.now.into()]
        })
        .await?;
    let events: Vec<Event> = new.iter().map(|hold| hold.event(Action::Held)).collect();
    author.record(db, &events).await
}

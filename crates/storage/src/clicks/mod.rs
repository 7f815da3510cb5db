//! Clicks. A row update per click would cost more than the redirect, so a server appends a quarter
//! second of counts as one record, and records are folded into the totals later, many at a time.

mod apply;
mod breakdown;
mod caps;
mod encoding;
mod fold;
mod referrers;
mod retention;
pub(crate) mod rollup;
mod selection;
pub(crate) mod software;
mod sums;

use std::borrow::Borrow;
use std::sync::Arc;

use diesel::prelude::*;
use diesel::query_dsl::methods::FilterDsl;
use serde::{Deserialize, Serialize};
use shorthop_domain::{Agent, Browser, Country, Day, Referrer, System, UrlDigest};

pub use self::breakdown::ClickBreakdown;
pub use self::caps::CapClaim;
use self::encoding::FORMAT;
pub use self::retention::Retention;
pub use self::rollup::Rollup;
pub use self::selection::ClickSelection;
use crate::database::Connection;
use crate::error::Result;
use crate::links::erased_between;
use crate::schema::{click_records, click_writers};
use crate::{LinkId, Store, Timeline};

type Counts = Vec<(Click, u64)>;

/// What a fold adds to each row of the daily detail.
type Details<'a> = Vec<(&'a ClickKey, &'a ClickDetail, i64)>;

/// All that a record says about a click.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Click {
    pub key: ClickKey,
    /// Only for a person, on a link that has an owner. It is dropped with the key's detail.
    pub software: Option<ClickSoftware>,
    /// Whether a [`CapClaim`] has added it to its link's total.
    pub is_in_total: bool,
}

/// What a person used, and where they were sent.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClickSoftware {
    pub destination: UrlDigest,
    pub system: System,
    pub browser: Browser,
}

/// What clicks are counted by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClickKey {
    /// The link that was followed.
    pub link: LinkId,
    /// By whom.
    pub agent: Agent,
    /// `None` if there was no room for it. The click then counts in the total alone.
    pub detail: Option<ClickDetail>,
}

/// When a click was made, and from where.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each field's type says it all")]
pub struct ClickDetail {
    pub day: Day,
    pub referrer: Referrer,
    pub country: Option<Country>,
}

/// Counts on their way to the database.
#[derive(Clone, Debug)]
pub struct ClickRecord {
    writer: i64,
    seq: i64,
    counts: Arc<Vec<u8>>,
    /// The lowest and the highest link in it.
    span: (LinkId, LinkId),
}

impl Click {
    /// Leaves it to count in its link's total alone. Says whether it had any detail.
    pub fn drop_detail(&mut self) -> bool {
        self.software = None;
        self.key.detail.take().is_some()
    }
}

impl From<ClickKey> for Click {
    fn from(key: ClickKey) -> Self {
        Self { key, software: None, is_in_total: false }
    }
}

impl ClickRecord {
    /// The `seq`th record, from 1, of the process that drew the random number `writer`.
    ///
    /// The counts may be in any order, and a key may repeat.
    pub fn new(writer: i64, seq: i64, counts: &mut Vec<(ClickKey, u64)>) -> Self {
        let mut clicks: Counts = counts.drain(..).map(|(key, count)| (key.into(), count)).collect();
        let record = Self::of_clicks(writer, seq, &mut clicks);
        counts.extend(clicks.into_iter().map(|(click, count)| (click.key, count)));
        record
    }

    /// [`Self::new`], with all that is known of each click.
    #[doc(hidden)]
    pub fn of_clicks<C>(writer: i64, seq: i64, counts: &mut Vec<(C, u64)>) -> Self
    where
        C: Borrow<Click> + Ord + Serialize,
    {
        encoding::combine(counts);
        let link =
            |count: Option<&(C, u64)>| count.map_or(LinkId(0), |(it, _)| it.borrow().key.link);
        let span = (link(counts.first()), link(counts.last()));
        Self { writer, seq, counts: Arc::new(encoding::encode(counts)), span }
    }
}

impl Store {
    /// Stores a record. Repeating it after a lost acknowledgement counts it once, even if it has
    /// been folded meanwhile, provided that its writer has not gone on to the next.
    pub async fn append_clicks(&self, record: ClickRecord) -> Result<()> {
        record.append(self, None).await.map(drop)
    }
}

impl ClickRecord {
    /// [`Store::append_clicks`] for ids that were read on `timeline`. `false` if the database is on
    /// another, where they may be other links'.
    #[doc(hidden)]
    pub async fn append(self, store: &Store, timeline: Option<Timeline>) -> Result<bool> {
        let progress = (
            click_writers::last_seq.eq(self.seq),
            click_writers::seen_at.eq(store.now().as_millisecond()),
        );
        let upsert = diesel::insert_into(click_writers::table)
            .values((click_writers::id.eq(self.writer), progress))
            .on_conflict(click_writers::id)
            .do_update()
            .set(progress);
        let advance = FilterDsl::filter(upsert, click_writers::last_seq.lt(self.seq));
        let write = store.database.write(move |db| {
            Box::pin(async move {
                // A restore that is under way holds this table, so the timeline is read after it.
                db.script(db.dialect("", "LOCK TABLE click_writers IN ROW EXCLUSIVE MODE")).await?;
                if timeline.is_some() && timeline != Some(Timeline::read(db).await?) {
                    return Ok(false);
                }
                if db.execute(advance).await? > 0 {
                    let counts = self.without_erased_detail(db).await?;
                    let row =
                        (click_records::format.eq(FORMAT), click_records::counts.eq(&*counts));
                    db.execute(diesel::insert_into(click_records::table).values(row)).await?;
                }
                Ok(true)
            })
        });
        write.await
    }

    async fn without_erased_detail(&self, db: &mut Connection) -> Result<Arc<Vec<u8>>> {
        let erased = erased_between(db, self.span.0, self.span.1).await?;
        let is_erased = |(click, _): (Click, u64)| erased.binary_search(&click.key.link).is_ok();
        if erased.is_empty() || !encoding::decode(&self.counts).any(is_erased) {
            return Ok(Arc::clone(&self.counts));
        }
        let mut counts = encoding::decode(&self.counts).collect();
        drop_detail(&mut counts, &erased);
        Ok(Arc::new(encoding::encode(&counts)))
    }
}

/// Leaves the clicks of the `erased` links, which are in order, to count in their totals alone.
fn drop_detail(counts: &mut Counts, erased: &[LinkId]) {
    for (click, _) in counts.iter_mut().filter(|(it, _)| erased.binary_search(&it.key.link).is_ok())
    {
        click.drop_detail();
    }
}

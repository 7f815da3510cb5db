//! The outbox as its sender sees it: what is due, and what came of each attempt.

use diesel::dsl::exists;
use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::{Retries, Subscription, SwitchedOff, WebhookEvent};

use super::row::{self, WebhookRow};
use super::{AT_ONCE, Payload, RECENT};
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{accounts, deliveries, time, webhooks};
use crate::{AccountId, Store};

/// How far one node's clock may be ahead of another's.
const CLOCK_SKEW_MS: i64 = 60_000;

/// A webhook that has failed for less than this keeps its place among those that work.
const BRIEF_FAILURE_MS: i64 = 600_000;

/// Of the deliveries that no longer wait and are larger than this, fewer are kept.
const LARGE_BYTES: i64 = 64 << 10;
const RECENT_LARGE: i64 = 10;

/// The deliveries of all accounts.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Outbox<'a>(pub(super) &'a Store);

/// A webhook for which something is due.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Recipient {
    pub webhook: i64,
    pub account: AccountId,
    /// Whether its last attempt failed.
    pub is_failing: bool,
}

/// A delivery to attempt.
#[doc(hidden)]
#[derive(Debug, Queryable)]
pub struct Due {
    number: i64,
    pub message: String,
    pub event: String,
    created_at: i64,
    payload: String,
}

/// What came of one.
#[doc(hidden)]
#[derive(Debug)]
pub enum Attempt {
    Delivered,
    Failed(String),
    /// The receiver wants no more.
    Gone(String),
}

impl Due {
    pub fn created_at(&self) -> Timestamp {
        time(self.created_at)
    }

    /// `None` if only a newer version can read it.
    pub fn payload(&self) -> Option<Payload> {
        serde_json::from_str(&self.payload).ok()
    }
}

impl Attempt {
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Delivered => None,
            Self::Failed(why) | Self::Gone(why) => Some(why),
        }
    }
}

impl<'a> Outbox<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// The one that was tried longest ago comes first, but those that have long been failing come
    /// last. A suspended account's are left to wait.
    pub async fn recipients(self) -> Result<Vec<Recipient>> {
        let due = deliveries::table
            .filter(deliveries::webhook_id.eq(webhooks::id))
            .filter(deliveries::due_at.le(self.0.now().as_millisecond()));
        let query = webhooks::table
            .inner_join(accounts::table)
            .filter(webhooks::queued_bytes.gt(0).and(webhooks::switched_off.is_null()))
            .filter(accounts::suspended_at.is_null())
            .filter(exists(due.select(deliveries::number)))
            .order((webhooks::failing_ms.ge(BRIEF_FAILURE_MS), webhooks::tried_at))
            .select((webhooks::id, webhooks::account_id, webhooks::error.is_not_null()));
        let rows: Vec<(i64, i64, bool)> = self.0.database.read(move |db| db.load(query)).await?;
        let recipient = |(webhook, account, is_failing)| Recipient {
            webhook,
            account: AccountId(account),
            is_failing,
        };
        Ok(rows.into_iter().map(recipient).collect())
    }

    /// Up to `limit` deliveries, those that have not failed first. `None` if the webhook has none
    /// due, or is no longer on.
    pub async fn due(self, webhook: i64, limit: i64) -> Result<Option<(Subscription, Vec<Due>)>> {
        use deliveries::*;
        let query = table
            .filter(webhook_id.eq(webhook).and(due_at.le(self.0.now().as_millisecond())))
            .order((due_at, number))
            .limit(limit)
            .select((number, message, event, created_at, payload));
        let on = webhooks::table.find(webhook).filter(webhooks::switched_off.is_null());
        let read = self.0.database.snapshot(move |db| {
            Box::pin(async move {
                let Some(row) = db.first::<_, WebhookRow>(on).await? else { return Ok(None) };
                let due: Vec<Due> = db.load(query).await?;
                Ok((!due.is_empty()).then_some((row.subscription()?, due)))
            })
        });
        read.await
    }

    /// Stores what came of some attempts. Says why it switched the webhook off, if it did.
    pub async fn record(
        self,
        webhook: i64,
        attempts: Vec<(Due, Attempt)>,
    ) -> Result<Option<SwitchedOff>> {
        let now = self.0.now().as_millisecond();
        self.0.database.write(move |db| Box::pin(record(db, webhook, attempts, now))).await
    }

    /// Makes those retries due that a clock which was ahead has put off.
    pub async fn mend_times(self) -> Result<()> {
        let future = self.0.now().as_millisecond() + CLOCK_SKEW_MS;
        let put_off = deliveries::table
            .filter(deliveries::due_at.gt(future).and(deliveries::tried_at.gt(future)));
        let own =
            put_off.filter(deliveries::webhook_id.eq(webhooks::id)).select(deliveries::number);
        let query = webhooks::table
            .filter(webhooks::queued_bytes.gt(0).and(exists(own)))
            .select(webhooks::id);
        for webhook in self.0.database.read(move |db| db.load::<_, i64>(query)).await? {
            let own = put_off.filter(deliveries::webhook_id.eq(webhook));
            let mended = self.0.database.write(move |db| {
                Box::pin(async move {
                    row::lock(db, webhook).await?;
                    db.execute(diesel::update(own).set(deliveries::due_at.eq(AT_ONCE))).await
                })
            });
            mended.await?;
        }
        Ok(())
    }
}

async fn record(
    db: &mut Connection,
    webhook: i64,
    attempts: Vec<(Due, Attempt)>,
    now: i64,
) -> Result<Option<SwitchedOff>> {
    let Some(mut row) = row::lock(db, webhook).await? else { return Ok(None) };
    for (due, attempt) in &attempts {
        record_one(db, &mut row, due, attempt, now).await?;
    }
    let is_large = deliveries::bytes
        .gt(LARGE_BYTES)
        .and(deliveries::number.le(row.last_number - RECENT_LARGE));
    let old = deliveries::table
        .filter(deliveries::webhook_id.eq(webhook).and(deliveries::due_at.is_null()))
        .filter(deliveries::number.le(row.last_number - RECENT).or(is_large));
    db.execute(diesel::delete(old)).await?;

    // One success shows that the receiver is alive, whatever it makes of the other messages.
    let error = attempts.iter().map(|(_, attempt)| attempt.error()).min().flatten();
    row.failing_ms = match row.error.as_ref().and(error) {
        // Neither a wrong clock nor a long quiet counts for more than one wait.
        Some(_) => {
            row.failing_ms + (now - row.tried_at).clamp(0, Retries::LONGEST_WAIT.as_millis() as i64)
        }
        None => 0,
    };
    (row.error, row.tried_at) = (error.map(str::to_owned), now);
    let is_gone = attempts.iter().any(|(_, attempt)| matches!(attempt, Attempt::Gone(_)));
    let is_dead = i128::from(row.failing_ms) >= Retries::IN_ALL.as_millis();
    let why = is_gone.then_some(SwitchedOff::Gone).or(is_dead.then_some(SwitchedOff::Failing));
    if let Some(why) = why {
        row.switch_off(why);
    }
    row.save(db).await.map(|()| why)
}

async fn record_one(
    db: &mut Connection,
    row: &mut WebhookRow,
    due: &Due,
    attempt: &Attempt,
    now: i64,
) -> Result<()> {
    // Its link may have been erased meanwhile, and after a failover its number may be another's.
    let one = deliveries::table
        .find((row.id, due.number))
        .filter(deliveries::message.eq(due.message.clone()).and(deliveries::due_at.is_not_null()));
    let query = one.clone().select((deliveries::step, deliveries::bytes));
    let Some((step, bytes)) = db.first::<_, (i64, i64)>(query).await? else { return Ok(()) };

    let is_owed = attempt.error().is_some() && due.event != WebhookEvent::Test.as_str();
    let wait = Retries::wait_after(step as usize).filter(|_| is_owed);
    if wait.is_none() {
        row.queued_bytes -= bytes;
        row.missed += i64::from(is_owed);
    }
    let columns = (
        deliveries::due_at.eq(wait.map(|wait| now + wait.as_millis() as i64)),
        deliveries::step.eq(step + 1),
        deliveries::attempts.eq(deliveries::attempts + 1),
        deliveries::tried_at.eq(now),
        deliveries::error.eq(attempt.error().map(str::to_owned)),
    );
    db.execute(diesel::update(one).set(columns)).await.map(drop)
}

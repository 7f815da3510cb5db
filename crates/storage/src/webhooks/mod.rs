//! Accounts' webhooks, and the outbox of what they are to be told.
//!
//! A delivery is written in the transaction of the change that it tells of. A webhook's row is the
//! last lock that such a transaction takes.

mod clicks;
mod events;
mod outbox;
mod payload;
mod queue;
mod row;

use diesel::prelude::*;
use itertools::Itertools;
use jiff::Timestamp;
use shorthop_domain::{Subscription, SwitchedOff, WebhookEvent};

pub(crate) use self::clicks::count_clicks;
pub(crate) use self::events::{forget_link, tell_of_changes, tell_of_new};
pub use self::outbox::{Attempt, Due, Outbox, Recipient};
pub use self::payload::Payload;
use self::queue::Message;
use self::row::WebhookRow;
pub(crate) use self::row::{insert, of_all_accounts};
use crate::database::Connection;
use crate::error::Result;
use crate::schema::{count, deliveries, named, time, webhooks};
use crate::{AccountId, Credential, Store, teams};

/// How many of a webhook's latest deliveries are kept once they no longer wait.
const RECENT: i64 = 100;

/// The `due_at` of a new delivery, which no clock can put off.
const AT_ONCE: i64 = 0;

/// That of one which a person is waiting for, so that it passes any backlog.
const FIRST: i64 = -1;

/// One account's webhooks.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Webhooks<'a>(&'a Store, AccountId);

/// A webhook, and how it is doing.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct WebhookRecord {
    pub row_id: i64,
    pub subscription: Subscription,
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
    pub waiting: u64,
    pub missed: u64,
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct DeliveryRecord {
    pub message: String,
    pub event: WebhookEvent,
    /// The [name](shorthop_domain::Code::name) of the link that it is about.
    pub link: Option<String>,
    pub created_at: Timestamp,
    /// `None` once it has been delivered or given up.
    pub due_at: Option<Timestamp>,
    pub attempts: u64,
    pub tried_at: Option<Timestamp>,
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
}

#[derive(Queryable)]
struct DeliveryRow {
    message: String,
    event: String,
    link_name: Option<String>,
    created_at: i64,
    due_at: Option<i64>,
    attempts: i64,
    tried_at: Option<i64>,
    error: Option<String>,
}

impl<'a> Webhooks<'a> {
    pub fn of(store: &'a Store, account: AccountId) -> Self {
        Self(store, account)
    }

    /// Oldest first.
    pub async fn list(self) -> Result<Vec<WebhookRecord>> {
        let waiting = deliveries::table
            .filter(deliveries::webhook_id.eq(webhooks::id))
            .filter(deliveries::due_at.is_not_null());
        let query = webhooks::table
            .filter(webhooks::account_id.eq(self.1.0))
            .order(webhooks::id)
            .select((webhooks::all_columns, waiting.count().single_value().assume_not_null()));
        let rows: Vec<(WebhookRow, i64)> = self.0.database.read(move |db| db.load(query)).await?;
        let record = |(row, waiting): (WebhookRow, i64)| {
            Ok(WebhookRecord {
                row_id: row.id,
                subscription: row.subscription()?,
                waiting: count(waiting),
                missed: count(row.missed),
                error: row.error,
            })
        };
        rows.into_iter().map(record).collect()
    }

    /// Adds one unless `check` refuses, which is told under the account's lock how many there are,
    /// and whether `by` is still valid.
    pub async fn add<E: Send + 'static>(
        self,
        subscription: Subscription,
        by: Option<Credential>,
        check: impl FnOnce(usize, bool) -> Result<(), E> + Send + 'static,
    ) -> Result<Result<(), E>> {
        let (account, now) = (self.1, self.0.now());
        let added = self.0.database.write(move |db| {
            Box::pin(async move {
                let is_current = teams::lock(db, account, by, now).await?;
                match check(row::ids_of_accounts(db, vec![account.0]).await?.len(), is_current) {
                    Ok(()) => insert(db, account, &subscription).await.map(Ok),
                    refused => Ok(refused),
                }
            })
        });
        added.await
    }

    /// With all its deliveries.
    pub async fn remove(self, webhook: i64) -> Result<()> {
        let delete = diesel::delete(webhooks::table.find(webhook));
        self.0.database.write(move |db| db.execute(delete)).await?;
        clicks::forget_if_unwanted(self.0, self.1).await
    }

    /// One that is off already keeps its reason. Switched on, it tries at once all that waits.
    /// `false` if `by` is no longer valid, as when it has just been revoked.
    pub async fn switch(self, webhook: i64, is_on: bool, by: Option<Credential>) -> Result<bool> {
        let (account, now) = (self.1, self.0.now());
        let otherwise = webhooks::switched_off.is_not_null().eq(is_on);
        let update = diesel::update(webhooks::table.find(webhook).filter(otherwise)).set((
            webhooks::switched_off.eq((!is_on).then_some(SwitchedOff::Requested.as_str())),
            webhooks::failing_ms.eq(0),
            webhooks::tried_at.eq(now.as_millisecond()),
        ));
        let put_off = deliveries::webhook_id.eq(webhook).and(deliveries::due_at.gt(AT_ONCE));
        let switched = self.0.database.write(move |db| {
            Box::pin(async move {
                let is_current = teams::lock(db, account, by, now).await?;
                if is_current && db.execute(update).await? > 0 && is_on {
                    db.execute(
                        diesel::update(deliveries::table.filter(put_off)).set(begin_anew(AT_ONCE)),
                    )
                    .await?;
                }
                Ok(is_current)
            })
        });
        switched.await
    }

    /// The latest 100, newest first.
    pub async fn deliveries(self, webhook: i64) -> Result<Vec<DeliveryRecord>> {
        let query = deliveries_of(webhook).order(deliveries::number.desc()).limit(RECENT);
        let rows: Vec<DeliveryRow> = self.0.database.read(move |db| db.load(query)).await?;
        rows.into_iter().map(DeliveryRow::record).try_collect()
    }

    /// The one with this message, if it is still kept. The id holds no NUL.
    pub async fn delivery(self, webhook: i64, message: &str) -> Result<Option<DeliveryRecord>> {
        let query = deliveries_of(webhook).filter(deliveries::message.eq(message.to_owned()));
        let query = query.order(deliveries::number.desc()).limit(1);
        let row: Option<DeliveryRow> = self.0.database.read(move |db| db.first(query)).await?;
        row.map(DeliveryRow::record).transpose()
    }

    /// Queues a test and gives its message's id, unless the webhook is off or its queue is full.
    pub async fn queue_test(self, webhook: i64) -> Result<Option<String>> {
        let (test, now) =
            ([Message::new(self.1.0, WebhookEvent::Test, &Payload::Test)], self.0.now());
        let queued = self.0.database.write(move |db| {
            Box::pin(async move {
                let Some(row) = row::lock(db, webhook).await? else { return Ok(None) };
                Ok(queue::add_to(db, row, &test, false, now).await?.pop())
            })
        });
        queued.await
    }

    /// Has a delivery in any state sent now, and begins its retries anew. `false` if there is none.
    pub async fn retry(self, webhook: i64, message: String) -> Result<bool> {
        self.0.database.write(move |db| Box::pin(retry(db, webhook, message))).await
    }
}

async fn retry(db: &mut Connection, webhook: i64, message: String) -> Result<bool> {
    let Some(mut row) = row::lock(db, webhook).await? else { return Ok(false) };
    let one = deliveries::table
        .filter(deliveries::webhook_id.eq(webhook).and(deliveries::message.eq(message)));
    let query = one.clone().select((deliveries::due_at, deliveries::bytes));
    let Some((due_at, bytes)) = db.first::<_, (Option<i64>, i64)>(query).await? else {
        return Ok(false);
    };
    db.execute(diesel::update(one).set(begin_anew(FIRST))).await?;
    row.queued_bytes += if due_at.is_none() { bytes } else { 0 };
    row.save(db).await.map(|()| true)
}

/// As [`DeliveryRow`]s.
#[diesel::dsl::auto_type(no_type_alias)]
fn deliveries_of(webhook: i64) -> _ {
    deliveries::table.filter(deliveries::webhook_id.eq(webhook)).select((
        deliveries::message,
        deliveries::event,
        deliveries::link_name,
        deliveries::created_at,
        deliveries::due_at,
        deliveries::attempts,
        deliveries::tried_at,
        deliveries::error,
    ))
}

#[diesel::dsl::auto_type(no_type_alias)]
fn begin_anew(due_at: i64) -> _ {
    let step: i64 = 0;
    (deliveries::due_at.eq(due_at), deliveries::step.eq(step))
}

/// Whoever held a key that is revoked may have added a webhook to go on listening.
pub(crate) async fn revoke_all(db: &mut Connection, account: AccountId) -> Result<()> {
    for mut row in row::lock_of_accounts(db, vec![account.0]).await? {
        row.switch_off(SwitchedOff::Revoked);
        row.save(db).await?;
    }
    Ok(())
}

impl DeliveryRow {
    fn record(self) -> Result<DeliveryRecord> {
        Ok(DeliveryRecord {
            message: self.message,
            event: named(&self.event)?,
            link: self.link_name,
            created_at: time(self.created_at),
            due_at: self.due_at.map(time),
            attempts: count(self.attempts),
            tried_at: self.tried_at.map(time),
            error: self.error,
        })
    }
}

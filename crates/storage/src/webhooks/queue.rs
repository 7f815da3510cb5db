//! Putting messages into the outbox, within each webhook's bounds.

use itertools::Itertools;
use jiff::Timestamp;
use shorthop_domain::WebhookEvent;

use super::row::WebhookRow;
use super::{AT_ONCE, FIRST, Payload};
use crate::database::{Connection, Insert, Value};
use crate::error::Result;
use crate::{AccountId, LinkRecord};

/// What may wait for one webhook: about 40,000 events of ordinary links.
const MOST_BYTES: i64 = 16 << 20;

/// What a row takes besides its payload.
const ROW_BYTES: i64 = 200;

/// How many changes by the operator or by a sweep a webhook is told of in an hour. The account's own
/// are bounded by its limits.
const RATION: i64 = 1000;

const INSERT: Insert<10> = Insert {
    into: "deliveries (webhook_id, number, message, event, link_id, link_name, created_at, bytes, \
        due_at, payload)",
    then: "",
};

/// An event, for each of an account's webhooks that wants it.
pub(super) struct Message {
    account: i64,
    event: WebhookEvent,
    link: Option<(i64, String)>,
    payload: String,
}

impl Message {
    pub(super) fn new(account: i64, event: WebhookEvent, payload: &Payload) -> Self {
        let payload = serde_json::to_string(payload).expect("a payload is plain data");
        Self { account, event, link: None, payload }
    }

    /// `None` for a link without an owner.
    fn about(link: LinkRecord, event: WebhookEvent) -> Option<Self> {
        let (account, named) = (link.account?.0, (link.id.0, link.full_code().name()));
        let payload = Payload::Link(Box::new(link.into()));
        Some(Self { link: Some(named), ..Self::new(account, event, &payload) })
    }

    fn bytes(&self) -> i64 {
        ROW_BYTES + self.payload.len() as i64
    }
}

/// Queues for each of the locked `webhooks` those of `events` that are about its account's links.
pub(super) async fn add(
    db: &mut Connection,
    webhooks: Vec<WebhookRow>,
    events: &[(&LinkRecord, WebhookEvent)],
    is_rationed: bool,
    now: Timestamp,
) -> Result<()> {
    for row in webhooks {
        let account = Some(AccountId(row.account_id));
        let own = events.iter().filter(|(link, _)| link.account == account);
        let messages = own.filter_map(|&(link, event)| Message::about(link.clone(), event));
        let messages = messages.collect_vec();
        add_to(db, row, &messages, is_rationed, now).await?;
    }
    Ok(())
}

/// Gives the ids of those that it queued. One that is wanted and has no room counts as missed.
pub(super) async fn add_to(
    db: &mut Connection,
    mut row: WebhookRow,
    messages: &[Message],
    is_rationed: bool,
    now: Timestamp,
) -> Result<Vec<String>> {
    let (webhook, account, subscription) = (row.id, row.account_id, row.subscription()?);
    let hour = now.as_second().div_euclid(3600);
    if row.ration_hour != hour {
        (row.ration_hour, row.ration_used) = (hour, 0);
    }
    let mut queued = Vec::new();
    for message in
        messages.iter().filter(|it| it.account == account && subscription.wants(it.event))
    {
        if subscription.switched_off.is_some()
            || row.queued_bytes + message.bytes() > MOST_BYTES
            || (is_rationed && row.ration_used >= RATION)
        {
            row.missed += i64::from(message.event != WebhookEvent::Test);
            continue;
        }
        row.last_number += 1;
        row.queued_bytes += message.bytes();
        row.ration_used += i64::from(is_rationed);
        queued.push((row.last_number, format!("msg_{:032x}", rand::random::<u128>()), message));
    }
    let inserted = INSERT.run(db, &queued, |(number, id, message)| {
        [
            webhook.into(),
            (*number).into(),
            id.as_str().into(),
            message.event.as_str().into(),
            Value::Integer(message.link.as_ref().map(|(id, _)| *id)),
            Value::Text(message.link.as_ref().map(|(_, name)| name.as_str())),
            now.into(),
            message.bytes().into(),
            if message.event == WebhookEvent::Test { FIRST } else { AT_ONCE }.into(),
            message.payload.as_str().into(),
        ]
    });
    inserted.await?;
    row.save(db).await?;
    Ok(queued.into_iter().map(|(_, id, _)| id).collect())
}

//! Adding, listing, testing and deleting an account's webhooks. A job sends their messages.

use std::time::Duration;

use shorthop_domain::{
    Destination, ErrorCode, Refusal, Scope, Subscription, WebhookEvent, WebhookSecret, trim_pasted,
};
use shorthop_expander::Courier;
use shorthop_storage::{AccountRecord, WebhookRecord, Webhooks};
use tokio::time::{Instant, sleep};

use crate::error::{Error, Result};
use crate::limits::Activity;
use crate::teams::credential_ended;
use crate::views::{Delivery, DeliveryList, NewWebhook, Webhook, WebhookList};
use crate::{Caller, Metered, Shortener};

/// How long a test or a retry waits to say what came of it, and how often it looks.
const OUTCOME_WAIT: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(200);

#[doc(hidden)]
impl Shortener {
    pub async fn webhooks(&self, caller: &Caller) -> Result<Metered<WebhookList>> {
        self.as_owner(caller, Scope::Manage, |account| async move {
            let all = self.webhook_records(caller, account).await?;
            Ok(WebhookList { webhooks: all.into_iter().map(Webhook::from).collect() })
        })
        .await
    }

    pub async fn webhook(&self, caller: &Caller, id: &str) -> Result<Metered<Webhook>> {
        self.with_webhook(caller, id, |_, webhook| async move { Ok(webhook.into()) }).await
    }

    /// It also needs the scope to read, since the receiver gets to see the links.
    pub async fn add_webhook(
        &self,
        caller: &Caller,
        url: &str,
        events: &[impl AsRef<str> + Sync],
    ) -> Result<Metered<NewWebhook>> {
        self.as_owner(caller, Scope::Manage, |account| async move {
            caller.require(Scope::Read)?;
            let subscription = Subscription {
                url: checked_url(url)?,
                events: checked_events(events)?,
                secret: WebhookSecret::random(&mut rand::rng()),
                created_at: self.store().now(),
                switched_off: None,
            };
            self.pay_for_addition(caller).await?;
            let _turn = self.0.queues.edits.take(caller.holder()).await?;
            let (webhooks, by) =
                (Webhooks::of(self.store(), account.id), caller.credential().cloned());
            webhooks.add(subscription.clone(), by, check_room).await??;
            let secret = subscription.secret.reveal();
            Ok(NewWebhook { listed: Webhook::new(subscription), secret })
        })
        .await
    }

    pub async fn delete_webhook(&self, caller: &Caller, id: &str) -> Result<Metered<()>> {
        self.with_webhook(caller, id, |webhooks, webhook| async move {
            let _turn = self.0.queues.edits.take(caller.holder()).await?;
            Ok(webhooks.remove(webhook.row_id).await?)
        })
        .await
    }

    pub async fn switch_webhook(
        &self,
        caller: &Caller,
        id: &str,
        is_on: bool,
    ) -> Result<Metered<Webhook>> {
        let switched = self.with_webhook(caller, id, |webhooks, webhook| async move {
            if is_on {
                self.spend(caller, Activity::WebhookCall).await?;
            }
            let _turn = self.0.queues.edits.take(caller.holder()).await?;
            if !webhooks.switch(webhook.row_id, is_on, caller.credential().cloned()).await? {
                return Err(credential_ended());
            }
            Ok(find(webhooks.list().await?, id)?.into())
        });
        switched.await
    }

    /// They name links, so this also needs the scope to read.
    pub async fn deliveries(&self, caller: &Caller, id: &str) -> Result<Metered<DeliveryList>> {
        caller.require(Scope::Read)?;
        self.with_webhook(caller, id, |webhooks, webhook| async move {
            let _turn = self.0.queues.lists.take(caller.holder()).await?;
            let (records, now) = (webhooks.deliveries(webhook.row_id).await?, self.store().now());
            Ok(DeliveryList {
                deliveries: records.into_iter().map(|it| Delivery::new(it, now)).collect(),
            })
        })
        .await
    }

    /// Queues a message of the type `webhook.test`, which is tried once.
    pub async fn test_webhook(&self, caller: &Caller, id: &str) -> Result<Metered<Delivery>> {
        self.with_webhook(caller, id, |webhooks, webhook| async move {
            self.pay_for_call(caller, &webhook).await?;
            let turn = self.0.queues.edits.take(caller.holder()).await?;
            let full = || Error::forbidden("The webhook's queue is full. Retry a delivery in it.");
            let message = webhooks.queue_test(webhook.row_id).await?.ok_or_else(full)?;
            drop(turn);
            self.outcome(caller, webhooks, &webhook, &message).await
        })
        .await
    }

    /// Sends a delivery now, whatever its state.
    pub async fn retry_delivery(
        &self,
        caller: &Caller,
        id: &str,
        delivery: &str,
    ) -> Result<Metered<Delivery>> {
        caller.require(Scope::Read)?;
        self.with_webhook(caller, id, |webhooks, webhook| async move {
            self.pay_for_call(caller, &webhook).await?;
            let (turn, message) =
                (self.0.queues.edits.take(caller.holder()).await?, trim_pasted(delivery));
            if message.contains('\0') || !webhooks.retry(webhook.row_id, message.to_owned()).await?
            {
                return Err(no_such_delivery());
            }
            drop(turn);
            self.outcome(caller, webhooks, &webhook, message).await
        })
        .await
    }
}

impl Shortener {
    async fn with_webhook<'a, T, F: Future<Output = Result<T>>>(
        &'a self,
        caller: &'a Caller,
        id: &str,
        work: impl FnOnce(Webhooks<'a>, WebhookRecord) -> F,
    ) -> Result<Metered<T>> {
        self.as_owner(caller, Scope::Manage, |account| async move {
            let webhook = find(self.webhook_records(caller, account).await?, id)?;
            work(Webhooks::of(self.store(), account.id), webhook).await
        })
        .await
    }

    async fn webhook_records(
        &self,
        caller: &Caller,
        account: &AccountRecord,
    ) -> Result<Vec<WebhookRecord>> {
        let _turn = self.0.queues.lists.take(caller.holder()).await?;
        Ok(Webhooks::of(self.store(), account.id).list().await?)
    }

    /// A delivery after its attempt, or as it is if that takes long.
    async fn outcome(
        &self,
        caller: &Caller,
        webhooks: Webhooks<'_>,
        webhook: &WebhookRecord,
        message: &str,
    ) -> Result<Delivery> {
        let (deadline, mut latest) = (Instant::now() + OUTCOME_WAIT, None);
        loop {
            let turn = self.0.queues.lists.take(caller.holder()).await?;
            let found = webhooks.delivery(webhook.row_id, message).await?;
            drop(turn);
            match found.map(|record| Delivery::new(record, self.store().now())) {
                Some(delivery) if delivery.is_due() && Instant::now() < deadline => {
                    latest = Some(delivery)
                }
                // An old one is forgotten as soon as it is delivered.
                found => return found.or(latest).ok_or_else(no_such_delivery),
            }
            sleep(LOOK_EVERY).await;
        }
    }

    async fn pay_for_call(&self, caller: &Caller, webhook: &WebhookRecord) -> Result<()> {
        if webhook.subscription.switched_off.is_some() {
            return Err(Error::invalid("id", "That webhook is switched off. Switch it on first."));
        }
        self.spend(caller, Activity::WebhookCall).await.map(drop)
    }
}

fn find(all: Vec<WebhookRecord>, id: &str) -> Result<WebhookRecord> {
    let found =
        all.into_iter().find(|it| it.subscription.id().eq_ignore_ascii_case(trim_pasted(id)));
    found.ok_or_else(|| Error::not_found("The account has no such webhook."))
}

fn no_such_delivery() -> Error {
    Error::not_found("The webhook has no such delivery. It keeps its latest 100.")
}

fn check_room(present: usize, is_current: bool) -> Result<()> {
    let most = Subscription::MOST_PER_ACCOUNT;
    if !is_current {
        Err(credential_ended())
    } else if present >= most {
        Err(Error::forbidden(format!("An account has at most {most} webhooks. Delete one first.")))
    } else {
        Ok(())
    }
}

fn checked_url(text: &str) -> Result<String, Refusal> {
    let url = Destination::parse(text)?.into();
    let refusal = |error| Refusal::new(ErrorCode::InvalidUrl, format!("{error}")).on("url");
    Courier::check_port(&url).map_err(refusal)?;
    Ok(url.into())
}

fn checked_events(names: &[impl AsRef<str>]) -> Result<Vec<WebhookEvent>> {
    let offered = |name: &str| name.parse().ok().filter(|it| WebhookEvent::OFFERED.contains(it));
    let events: Option<Vec<_>> =
        names.iter().map(|name| offered(trim_pasted(name.as_ref()))).collect();
    let Some(mut events) = events.filter(|events| !events.is_empty()) else {
        let all = WebhookEvent::OFFERED.map(WebhookEvent::as_str).join(", ");
        return Err(Error::invalid("events", format!("Choose one or more of: {all}.")));
    };
    events.sort_unstable();
    events.dedup();
    Ok(events)
}

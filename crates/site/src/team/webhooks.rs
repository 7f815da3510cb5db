//! Adding the account's webhooks, and seeing, testing and retrying their deliveries.

use askama::Template;
use shorthop_domain::WebhookEvent;
use shorthop_service::views::{Delivery, DeliveryState, Webhook};
use shorthop_service::{ErrorCode, Scope};

use crate::problem::Problem;
use crate::receipt::Done;
use crate::request::{Outcome, PageRequest};
use crate::{place, wording};

pub(crate) const LIST: &str = "/account/webhooks";
pub(crate) const ONE: &str = "/account/webhook";

#[derive(Template)]
#[template(path = "team/webhooks.html")]
struct List<'a> {
    req: &'a PageRequest<'a>,
    webhooks: Vec<Webhook>,
}

#[derive(Template)]
#[template(path = "team/webhook.html")]
struct One<'a> {
    req: &'a PageRequest<'a>,
    webhook: Webhook,
    /// If the form that led here made it.
    secret: Option<String>,
    /// `None` for a key that may not read.
    deliveries: Option<Vec<Delivery>>,
}

pub(crate) async fn list(req: &PageRequest<'_>) -> Outcome {
    let webhooks = req.shortener().webhooks(&req.caller).await?.value.webhooks;
    Ok(req.page("Webhooks", &List { req, webhooks }))
}

pub(crate) async fn add(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let events = Vec::from_iter(req.form.all("event"));
    let made = req.shortener().add_webhook(&req.caller, req.form.get("url"), &events).await?.value;
    let next = Done::to(place::with(ONE, "id", &made.listed.id));
    Ok(next.saying("The webhook was added.").with((made.listed.id, made.secret)))
}

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    let (shortener, id) = (req.shortener(), req.query.get("id"));
    let webhook = shortener.webhook(&req.caller, id).await?.value;
    let deliveries = match req.caller.scopes().has(Scope::Read) {
        true => Some(shortener.deliveries(&req.caller, id).await?.value.deliveries),
        false => None,
    };
    let made = req.result::<(String, String)>().filter(|(id, _)| *id == webhook.id);
    let secret = made.map(|(_, secret)| secret);
    Ok(req.page("Webhook", &One { req, webhook, secret, deliveries }))
}

pub(crate) async fn act(req: &PageRequest<'_>) -> Result<Done, Problem> {
    let (shortener, caller, id) = (req.shortener(), &req.caller, req.query.get("id"));
    let here = Done::to(req.here());
    if let Some(delivery) = req.form.find("retry") {
        return Ok(outcome(here, &shortener.retry_delivery(caller, id, delivery).await?.value));
    }
    match req.form.get("action") {
        "test" => Ok(outcome(here, &shortener.test_webhook(caller, id).await?.value)),
        state @ ("on" | "off") => {
            shortener.switch_webhook(caller, id, state == "on").await?;
            Ok(here.saying(format!("The webhook is switched {state}.")))
        }
        "delete" => {
            match shortener.delete_webhook(caller, id).await {
                Err(error) if error.code() == ErrorCode::NotFound => Ok(Done::to(LIST)
                    .warning("Nothing changed: that webhook had been deleted already.")),
                deleted => Ok(deleted.map(|_| Done::to(LIST).saying("The webhook was deleted."))?),
            }
        }
        _ => Err(Problem::invalid("That is not something that this page does.")),
    }
}

fn outcome(done: Done, delivery: &Delivery) -> Done {
    match &delivery.error {
        _ if delivery.is_due() => done.saying(
            "The message is queued. Reload to see what comes of it. If it stays at 0 attempts, \
                 ask whoever runs this site whether sending is on.",
        ),
        None => done.saying("The message was delivered."),
        Some(error) => done.warning(format!("The message was not delivered. {error}")),
    }
}

impl List<'_> {
    fn is_ticked(&self, event: &WebhookEvent) -> bool {
        self.req.form.all("event").any(|name| name == event.as_str())
    }
}

/// The colour of its badge.
fn class_of(delivery: &Delivery) -> &'static str {
    match delivery.state {
        DeliveryState::Delivered => "active",
        DeliveryState::Waiting if delivery.error.is_none() => "",
        DeliveryState::Waiting => "expired",
        DeliveryState::Failed => "disabled",
    }
}
